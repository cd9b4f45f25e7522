'use strict';

const TOKEN = /^[!#$%&'*+.^`|~\w-]+$/;

function nameOf(name, method) {
  if (!TOKEN.test(name)) throw new TypeError(`Headers.${method}: "${name}" is an invalid header name.`);
  return `${name}`.toLowerCase();
}

function valueOf(value, method) {
  const text = `${value}`.replace(/^[ \t\r\n]+|[ \t\r\n]+$/g, '');
  if (/[\0\r\n\u0100-\uffff]/.test(text)) throw new TypeError(`Headers.${method}: "${text}" is an invalid header value.`);
  return text;
}

class Headers {
  #fields = new Map(); // by lower-case name: {name as first written, values}

  constructor(init = {}) {
    if (Object(init) !== init) throw new TypeError('Headers constructor: the argument must be an object or a list of pairs.');
    if (init instanceof Headers) for (const { name, values } of init.#fields.values()) values.forEach((value) => this.append(name, value));
    else for (const pair of init[Symbol.iterator] ? init : Object.entries(init)) this.#appendPair([...pair]);
  }

  #appendPair(pair) {
    if (pair.length !== 2) throw new TypeError(`Headers constructor: expected name/value pair to be length 2, found ${pair.length}.`);
    this.append(...pair);
  }

  append(name, value) {
    const [key, text] = [nameOf(name, 'append'), valueOf(value, 'append')];
    if (this.#fields.has(key)) this.#fields.get(key).values.push(text);
    else this.#fields.set(key, { name: `${name}`, values: [text] });
  }

  set(name, value) {
    this.#fields.set(nameOf(name, 'set'), { name: `${name}`, values: [valueOf(value, 'set')] });
  }

  get(name) {
    const key = nameOf(name, 'get');
    return this.#fields.get(key)?.values.join(key === 'cookie' ? '; ' : ', ') ?? null;
  }

  has(name) {
    return this.#fields.has(nameOf(name, 'has'));
  }

  delete(name) {
    this.#fields.delete(nameOf(name, 'delete'));
  }

  getSetCookie() {
    return [...(this.#fields.get('set-cookie')?.values ?? [])];
  }

  #pairs() {
    const pairsOf = (key) => (key === 'set-cookie' ? this.getSetCookie() : [this.get(key)]).map((value) => [key, value]);
    return [...this.#fields.keys()].sort().flatMap(pairsOf);
  }

  entries() {
    return this.#pairs().values();
  }

  keys() {
    return this.#pairs().map(([name]) => name).values();
  }

  values() {
    return this.#pairs().map(([, value]) => value).values();
  }

  forEach(callback, self) {
    for (const [name, value] of this) callback.call(self, value, name, this);
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  get [Symbol.toStringTag]() {
    return 'Headers';
  }

  [Symbol.for('nodejs.util.inspect.custom')](depth, options, inspect) {
    return `Headers ${inspect(Object.fromEntries([...this.#fields.values()].map(({ name }) => [name, this.get(name)])), options)}`;
  }
}

module.exports = Headers;
