'use strict';

const parser = require('url/parse');
const { encode } = require('url/percent');
const { isSpecial, stripWhitespace } = parser;

const SHOWN = 'href origin protocol username password host hostname port pathname search searchParams hash'.split(' ');

function parseWithBase(input, base) {
  const baseRecord = base === undefined ? undefined : parser.parse(`${base}`);
  return baseRecord === null ? null : parser.parse(`${input}`, baseRecord);
}

function mustParse(input, base) {
  const record = parseWithBase(input, base);
  if (record) return record;
  throw Object.assign(new TypeError('Invalid URL'), { code: 'ERR_INVALID_URL', input: `${input}` }, base !== undefined && { base: `${base}` });
}

const takesCredentials = (url) => url.host && url.scheme !== 'file';

function changeHost(url, value, takesPort) {
  const [host, port] = parser.splitPort(stripWhitespace(`${value}`).split(isSpecial(url) ? /[/\\?#]/ : /[/?#]/)[0]);
  if (typeof url.path === 'string' || (port !== undefined && (!takesPort || !host || url.scheme === 'file'))) return;
  if (!host && (url.username || url.password || url.port)) return;
  if (parser.setHost(url, host) && /^\d/.test(port)) parser.setPort(url, /^\d+/.exec(port)[0]);
}

class URL {
  #url;
  #params;

  constructor(input, base) {
    this.#url = mustParse(input, base);
  }

  static canParse(input, base) {
    return parseWithBase(input, base) !== null;
  }

  static parse(input, base) {
    return URL.canParse(input, base) ? new URL(input, base) : null;
  }

  #attachParams() {
    if (this.#params) require('url/params').attach(this.#params, this.#url.query, (query) => (this.#url.query = query || null));
  }

  get href() {
    return parser.serialize(this.#url);
  }

  set href(value) {
    this.#url = mustParse(value);
    this.#attachParams();
  }

  get origin() {
    const { scheme } = this.#url;
    if (scheme === 'blob' && /^https?:/.test(this.pathname)) return URL.parse(this.pathname)?.origin ?? 'null';
    return isSpecial(this.#url) && scheme !== 'file' ? `${scheme}://${this.host}` : 'null';
  }

  get protocol() {
    return `${this.#url.scheme}:`;
  }

  set protocol(value) {
    const url = this.#url;
    const scheme = /^[a-z][a-z\d+.-]*(?=:|$)/i.exec(stripWhitespace(`${value}`))?.[0].toLowerCase();
    if (!scheme || isSpecial({ scheme }) !== isSpecial(url) || (url.scheme === 'file' && !url.host)) return;
    if (scheme === 'file' && (url.username || url.password || url.port)) return;
    url.scheme = scheme;
    parser.setPort(url, url.port);
  }

  get username() {
    return this.#url.username;
  }

  set username(value) {
    if (takesCredentials(this.#url)) this.#url.username = encode(`${value}`, 'userinfo');
  }

  get password() {
    return this.#url.password;
  }

  set password(value) {
    if (takesCredentials(this.#url)) this.#url.password = encode(`${value}`, 'userinfo');
  }

  get host() {
    return parser.hostOf(this.#url);
  }

  set host(value) {
    changeHost(this.#url, value, true);
  }

  get hostname() {
    return this.#url.host ?? '';
  }

  set hostname(value) {
    changeHost(this.#url, value, false);
  }

  get port() {
    return this.#url.port;
  }

  set port(value) {
    const digits = /^(\d+|$)/.exec(stripWhitespace(`${value}`))?.[0];
    if (digits !== undefined && takesCredentials(this.#url)) parser.setPort(this.#url, digits);
  }

  get pathname() {
    return parser.pathOf(this.#url);
  }

  set pathname(value) {
    const path = stripWhitespace(`${value}`);
    if (typeof this.#url.path !== 'string') parser.setPath(this.#url, isSpecial(this.#url) ? path.replaceAll('\\', '/') : path);
  }

  get search() {
    return this.#url.query ? `?${this.#url.query}` : '';
  }

  set search(value) {
    this.#url.query = `${value}` ? parser.encodeQuery(this.#url, stripWhitespace(`${value}`.replace(/^\?/, ''))) : null;
    this.#attachParams();
  }

  get searchParams() {
    if (!this.#params) {
      this.#params = new (require('url/params').URLSearchParams)();
      this.#attachParams();
    }
    return this.#params;
  }

  get hash() {
    return this.#url.fragment ? `#${this.#url.fragment}` : '';
  }

  set hash(value) {
    this.#url.fragment = `${value}` ? encode(stripWhitespace(`${value}`.replace(/^#/, '')), 'fragment') : null;
  }

  toString() {
    return this.href;
  }

  toJSON() {
    return this.href;
  }

  get [Symbol.toStringTag]() {
    return 'URL';
  }

  [Symbol.for('nodejs.util.inspect.custom')](depth, options, inspect) {
    if (depth < 0 && depth !== null) return this;
    return `${this.constructor.name} ${inspect(Object.fromEntries(SHOWN.map((name) => [name, this[name]])), options)}`;
  }
}

module.exports = URL;
