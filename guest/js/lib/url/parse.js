// The URL Standard's parser. A record has scheme, username, password, host, port, path, query and fragment, of which
// the host, query and fragment may be null. The path is a list of segments, or a string if it is opaque.
'use strict';

const { encode } = require('url/percent');
const { parseHost } = require('url/host');

const DEFAULT_PORTS = { __proto__: null, ftp: '21', file: '', http: '80', https: '443', ws: '80', wss: '443' };

const isSpecial = (url) => url.scheme in DEFAULT_PORTS;
const isDrive = (segment) => /^[a-z][:|]$/i.test(segment);
const stripWhitespace = (text) => text.replace(/[\t\n\r]/g, '');

// Returns the text before the mark, and that after it or null.
function cut(text, mark) {
  const at = text.indexOf(mark);
  return at < 0 ? [text, null] : [text.slice(0, at), text.slice(at + 1)];
}

function shorten(url) {
  if (url.scheme !== 'file' || url.path.length !== 1 || !isDrive(url.path[0])) url.path.pop();
}

function addSegments(url, text) {
  text.split('/').forEach((segment, i, { length }) => {
    const dots = segment.length > 6 ? '' : segment.replace(/%2e/gi, '.');
    if (dots === '..') shorten(url);
    if (url.scheme === 'file' && !url.path.length && isDrive(segment)) url.path.push(`${segment[0]}:`);
    else if (dots !== '.' && dots !== '..') url.path.push(encode(segment, 'path'));
    else if (i === length - 1) url.path.push('');
  });
}

function setPath(url, text) {
  url.path = [];
  if (text || isSpecial(url)) addSegments(url, text.replace(/^\//, ''));
}

const splitPort = (text) => /^(\[.*\](?=:|$)|[^:]*)(?::(.*))?$/s.exec(text).slice(1);

// These return false, and change nothing, if the text is not valid.
function setPort(url, digits) {
  if (!/^\d*$/.test(digits) || digits > 65535) return false;
  const port = digits && String(Number(digits));
  url.port = port === DEFAULT_PORTS[url.scheme] ? '' : port;
  return true;
}

function setHost(url, text) {
  const host = url.scheme === 'file' && !text ? '' : parseHost(text, isSpecial(url));
  if (host !== null) url.host = url.scheme === 'file' && host === 'localhost' ? '' : host;
  return host !== null;
}

function setAuthorityAndPath(url, text) {
  const [authority, path] = cut(text, '/');
  if (url.scheme === 'file') {
    setPath(url, isDrive(authority) ? text : text.slice(authority.length));
    return setHost(url, isDrive(authority) ? '' : authority);
  }
  const at = authority.lastIndexOf('@');
  [url.username, url.password] = cut(authority.slice(0, Math.max(at, 0)), ':').map((part) => encode(part ?? '', 'userinfo'));
  const [host, port] = splitPort(authority.slice(at + 1));
  setPath(url, path === null ? '' : `/${path}`);
  return (host !== '' || authority === '') && setHost(url, host) && setPort(url, port ?? '');
}

function resolveAgainst(url, base, text) {
  const { username, password, host, port } = base;
  Object.assign(url, { username, password, host, port, path: [...base.path] });
  if (text.startsWith('/') || (url.scheme === 'file' && isDrive(cut(text, '/')[0]))) {
    setPath(url, text);
  } else if (text) {
    shorten(url);
    addSegments(url, text);
  } else {
    url.query ??= base.query;
  }
}

const encodeQuery = (url, text) => encode(text, isSpecial(url) ? 'specialQuery' : 'query');

// Returns null if the text is no URL.
function parse(input, base) {
  const [beforeFragment, fragment] = cut(stripWhitespace(input.replace(/^[\0- ]+|[\0- ]+$/g, '')), '#');
  const [beforeQuery, query] = cut(beforeFragment, '?');
  const scheme = /^[a-z][a-z\d+.-]*(?=:)/i.exec(beforeQuery)?.[0].toLowerCase();
  if (!scheme && !base) return null;
  const url = { scheme: scheme ?? base.scheme, username: '', password: '', host: null, port: '', path: [], query: null, fragment: null };
  if (query !== null) url.query = encodeQuery(url, query);
  if (fragment !== null) url.fragment = encode(fragment, 'fragment');
  if (!scheme && typeof base.path === 'string') return !beforeFragment && fragment !== null ? { ...base, fragment: url.fragment } : null;
  let rest = beforeQuery.slice(scheme ? scheme.length + 1 : 0);
  if (isSpecial(url)) rest = rest.replaceAll('\\', '/');
  const needsHost = isSpecial(url) && url.scheme !== 'file';
  const isRelative = !scheme || (isSpecial(url) && base?.scheme === scheme);
  if (rest.startsWith('//') || (needsHost && !isRelative)) {
    return setAuthorityAndPath(url, needsHost ? rest.replace(/^\/+/, '') : rest.slice(2)) ? url : null;
  }
  if (scheme === 'file') url.host = '';
  if (isRelative) resolveAgainst(url, base, rest);
  else if (scheme === 'file' || rest.startsWith('/')) setPath(url, rest);
  else url.path = encode(rest, 'control');
  return url;
}

const pathOf = ({ path }) => (typeof path === 'string' ? path : path.map((segment) => `/${segment}`).join(''));
const hostOf = ({ host, port }) => (host ?? '') + (port && `:${port}`);

function serialize(url) {
  const { scheme, username, password, host, query, fragment } = url;
  const credentials = username || password ? `${username}${password && `:${password}`}@` : '';
  const path = pathOf(url);
  const authority = host === null ? (path.startsWith('//') ? '/.' : '') : `//${credentials}${hostOf(url)}`;
  return `${scheme}:${authority}${path}${query === null ? '' : `?${query}`}${fragment === null ? '' : `#${fragment}`}`;
}

module.exports = { parse, serialize, pathOf, hostOf, isSpecial, stripWhitespace, splitPort, encodeQuery, setHost, setPort, setPath };
