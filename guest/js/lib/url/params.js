// URLSearchParams.
'use strict';

const percent = require('url/percent');

const text = (value) => `${value}`.toWellFormed();
const decode = (part) => percent.decode(part.replaceAll('+', ' '));
const encode = (part) => percent.encode(part, 'form').replaceAll(' ', '+');

const parse = (query) => query.split('&').filter(Boolean).map((pair) => /^([^=]*)=?(.*)$/s.exec(pair).slice(1).map(decode));

function pairsOf(init) {
  if (Object(init) !== init) return parse(text(init ?? '').replace(/^\?/, ''));
  return Array.from(init[Symbol.iterator] ? init : Object.entries(init), (pair) => {
    const parts = Object(pair) === pair ? Array.from(pair, text) : [];
    if (parts.length === 2) return parts;
    throw require('errors').coded(TypeError, 'ERR_INVALID_TUPLE', 'Each query pair must be an iterable [name, value] tuple');
  });
}

const matcher = (name, value) => (pair) => pair[0] === text(name) && (value === undefined || pair[1] === text(value));

// Sees changes that are made while it runs.
class ParamsIterator extends Iterator {
  #pairs;
  #pick;
  #at = 0;

  constructor(pairs, pick) {
    super();
    [this.#pairs, this.#pick] = [pairs, pick];
  }

  next() {
    const pair = this.#pairs()[this.#at];
    if (pair) this.#at++;
    return { value: pair && this.#pick(pair), done: !pair };
  }

  [Symbol.for('nodejs.util.inspect.custom')](depth, options, inspect) {
    return `URLSearchParams Iterator { ${this.#pairs().slice(this.#at).map((pair) => inspect(this.#pick(pair), options)).join(', ')} }`;
  }
}

class URLSearchParams {
  #pairs;
  #onChange;

  constructor(init) {
    this.#pairs = pairsOf(init);
  }

  #change(pairs) {
    this.#pairs = pairs;
    this.#onChange?.(this.toString());
  }

  get size() {
    return this.#pairs.length;
  }

  append(name, value) {
    this.#pairs.push([text(name), text(value)]);
    this.#change(this.#pairs);
  }

  delete(name, value) {
    const matches = matcher(name, value);
    this.#change(this.#pairs.filter((pair) => !matches(pair)));
  }

  get(name) {
    return this.#pairs.find(matcher(name))?.[1] ?? null;
  }

  getAll(name) {
    return this.#pairs.filter(matcher(name)).map((pair) => pair[1]);
  }

  has(name, value) {
    return this.#pairs.some(matcher(name, value));
  }

  set(name, value) {
    const matches = matcher(name);
    const first = this.#pairs.find(matches);
    if (!first) return this.append(name, value);
    first[1] = text(value);
    return this.#change(this.#pairs.filter((pair) => pair === first || !matches(pair)));
  }

  sort() {
    this.#change(this.#pairs.sort(([a], [b]) => (a > b) - (a < b)));
  }

  forEach(callback, self) {
    for (const [name, value] of this) callback.call(self, value, name, this);
  }

  entries() {
    return new ParamsIterator(() => this.#pairs, (pair) => [...pair]);
  }

  keys() {
    return new ParamsIterator(() => this.#pairs, ([name]) => name);
  }

  values() {
    return new ParamsIterator(() => this.#pairs, ([, value]) => value);
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  toString() {
    return this.#pairs.map((pair) => pair.map(encode).join('=')).join('&');
  }

  get [Symbol.toStringTag]() {
    return 'URLSearchParams';
  }

  [Symbol.for('nodejs.util.inspect.custom')](depth, options, inspect) {
    if (depth < 0 && depth !== null) return options.stylize('[Object]', 'special');
    const entries = this.#pairs.map((pair) => pair.map((part) => inspect(part, options)).join(' => '));
    if (entries.join(', ').length > options.breakLength) return `${this.constructor.name} {\n  ${entries.join(',\n  ')} }`;
    return `${this.constructor.name} {${entries.length ? ` ${entries.join(', ')} ` : ''}}`;
  }

  static {
    // Makes the parameters follow a URL's query, and tell it of their changes.
    exports.attach = (params, query, onChange) => {
      params.#pairs = parse(query ?? '');
      params.#onChange = onChange;
      return params;
    };
  }
}

exports.URLSearchParams = URLSearchParams;
