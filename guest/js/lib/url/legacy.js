// Node's older url.parse, url.format and url.resolve.
'use strict';

const errors = require('errors');
const querystring = require('node/querystring');
const URL = require('web/URL');

const FIELDS = 'protocol slashes auth host port hostname hash search query pathname path href'.split(' ');
const HAS_SLASHES = /^(https?|ftp|gopher|file|wss?):$/;

class Url {
  constructor() {
    for (const field of FIELDS) this[field] = null;
  }

  format() {
    return format(this);
  }
}

// Returns what comes after the authority.
function takeAuthority(url, text) {
  const [found, auth, host] = /^(?:([^/?#]*)@)?([^/?#]*)/.exec(text);
  const [, hostname, port = null] = /^(.*?)(?::(\d+)|:)?$/s.exec(host.toLowerCase());
  if (auth !== undefined) url.auth = decodeURIComponent(auth);
  const ascii = /[^\0-\x7f]/.test(hostname) ? require('node/punycode').toASCII(hostname) : hostname;
  Object.assign(url, { host: ascii + (port ? `:${port}` : ''), port, hostname: ascii.replace(/^\[|\]$/g, '') });
  return text.slice(found.length);
}

function parse(input, parsesQuery, slashesMeanHost) {
  if (input instanceof Url) return input;
  const url = new Url();
  let rest = errors.check(input, 'string', 'url').trim().replace(/^[^?#]*/, (head) => head.replaceAll('\\', '/'));
  url.protocol = /^[a-z\d.+-]+:/i.exec(rest)?.[0].toLowerCase() ?? null;
  rest = rest.slice(url.protocol?.length);
  if (rest.startsWith('//') && (url.protocol || slashesMeanHost || /^\/\/[^@/]+@[^@/]/.test(rest))) url.slashes = true;
  if (url.protocol !== 'javascript:') {
    if (url.slashes || (url.protocol && !HAS_SLASHES.test(url.protocol))) rest = takeAuthority(url, rest.slice(url.slashes ? 2 : 0));
    rest = rest.replace(/[\t\n\r "'<>\\^`{|}]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`);
  }
  const [, pathname, search = null, hash = null] = /^([^?#]*)(\?[^#]*)?(#.*)?$/s.exec(rest);
  Object.assign(url, { hash, search, pathname: pathname || (url.hostname && HAS_SLASHES.test(url.protocol) ? '/' : null) });
  url.query = parsesQuery ? querystring.parse(search?.slice(1)) : (search?.slice(1) ?? null);
  if (url.pathname || search) url.path = (url.pathname ?? '') + (search ?? '');
  url.href = format(url);
  return url;
}

const startWith = (mark, text) => (text && !text.startsWith(mark) ? mark + text : text || '');

function format(input) {
  const url = typeof input === 'string' ? parse(input) : errors.check(input, 'object', 'urlObject');
  const protocol = url.protocol ? url.protocol.replace(/:?$/, ':') : '';
  const hostname = url.hostname?.includes(':') && !url.hostname.startsWith('[') ? `[${url.hostname}]` : url.hostname;
  const host = url.host || (hostname ? hostname + (url.port ? `:${url.port}` : '') : '');
  const auth = url.auth && host ? `${encodeURIComponent(url.auth).replaceAll('%3A', ':')}@` : '';
  const hasSlashes = url.slashes || (HAS_SLASHES.test(protocol) && (host || protocol === 'file:'));
  const pathname = (url.pathname ?? '').replace(/[#?]/g, encodeURIComponent);
  const search = url.search || (Object(url.query) === url.query ? querystring.stringify(url.query) : '');
  const path = (hasSlashes ? startWith('/', pathname) : pathname) + startWith('?', search).replaceAll('#', '%23');
  return `${protocol}${hasSlashes ? '//' : ''}${auth}${host}${path}${startWith('#', url.hash)}`;
}

function resolve(from, to) {
  const url = new URL(to, new URL(from, 'relative:///'));
  if (url.protocol !== 'relative:') return url.href;
  const keepsRoot = from.startsWith('/') || to.startsWith('/');
  return url.href.slice(url.host ? 'relative:'.length : 'relative://'.length + !keepsRoot);
}

module.exports = { Url, parse, format, resolve };
