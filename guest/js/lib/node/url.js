'use strict';

const errors = require('errors');
const URL = require('web/URL');
const { parseHost } = require('url/host');

function fileURLToPath(input) {
  const url = typeof input === 'string' ? new URL(input) : input;
  if (!url?.href) throw errors.badType('path', 'of type string or an instance of URL', input);
  if (url.protocol !== 'file:') throw errors.coded(TypeError, 'ERR_INVALID_URL_SCHEME', 'The URL must be of scheme file');
  if (url.hostname) throw errors.coded(TypeError, 'ERR_INVALID_FILE_URL_HOST', 'File URL host must be "localhost" or empty on linux');
  if (/%2f/i.test(url.pathname)) throw errors.coded(TypeError, 'ERR_INVALID_FILE_URL_PATH', 'File URL path must not include encoded / characters');
  return decodeURIComponent(url.pathname);
}

function pathToFileURL(path) {
  const absolute = require('node/path').resolve(path).replace(/(?<=.)$/, path.endsWith('/') ? '/' : '');
  return new URL(`file://${absolute.replace(/[%\\\n\r\t?# [\]^|]/g, encodeURIComponent)}`);
}

function format(url, { auth = true, fragment = true, search = true, unicode } = {}) {
  if (!(url instanceof URL)) return require('url/legacy').format(url);
  const copy = Object.assign(new URL(url), !auth && { username: '', password: '' }, !fragment && { hash: '' }, !search && { search: '' });
  return unicode ? copy.href.replace(copy.hostname, domainToUnicode) : copy.href;
}

function urlToHttpOptions(url) {
  const { protocol, hash, search, pathname, href, port, username, password } = url;
  const options = { __proto__: null, protocol, hostname: url.hostname.replace(/^\[|\]$/g, ''), hash, search, pathname, path: pathname + search, href };
  if (port) options.port = Number(port);
  if (username || password) options.auth = `${decodeURIComponent(username)}:${decodeURIComponent(password)}`;
  return options;
}

const domainToASCII = (domain) => parseHost(`${domain}`, true) ?? '';
const domainToUnicode = (domain) => require('node/punycode').toUnicode(domainToASCII(domain));

module.exports = { URL, fileURLToPath, pathToFileURL, format, urlToHttpOptions, domainToASCII, domainToUnicode };
native.defineLazily(module.exports, 'URLSearchParams', (name) => require('url/params')[name], true);
native.defineLazily(module.exports, 'Url parse resolve', (name) => require('url/legacy')[name], true);
