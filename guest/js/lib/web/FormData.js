'use strict';

const { Blob, File } = require('web/blobs');

function entryOf(name, value, filename) {
  if (!(value instanceof Blob)) return [`${name}`, `${value}`];
  return [`${name}`, value instanceof File && filename === undefined ? value : new File([value], filename ?? 'blob', value)];
}

class FormData {
  #entries = [];

  append(name, value, filename) {
    this.#entries.push(entryOf(name, value, filename));
  }

  set(name, value, filename) {
    const at = this.#entries.findIndex(([key]) => key === `${name}`);
    this.delete(name);
    this.#entries.splice(at < 0 ? Infinity : at, 0, entryOf(name, value, filename));
  }

  delete(name) {
    this.#entries = this.#entries.filter(([key]) => key !== `${name}`);
  }

  getAll(name) {
    return this.#entries.filter(([key]) => key === `${name}`).map(([, value]) => value);
  }

  get(name) {
    return this.getAll(name)[0] ?? null;
  }

  has(name) {
    return this.getAll(name).length > 0;
  }

  entries() {
    return this.#entries.map((entry) => [...entry]).values();
  }

  keys() {
    return this.#entries.map(([name]) => name).values();
  }

  values() {
    return this.#entries.map(([, value]) => value).values();
  }

  forEach(callback, self) {
    for (const [name, value] of this) callback.call(self, value, name, this);
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  get [Symbol.toStringTag]() {
    return 'FormData';
  }

  [Symbol.for('nodejs.util.inspect.custom')](depth, options, inspect) {
    const valueOf = (name) => (this.getAll(name).length > 1 ? this.getAll(name) : this.get(name));
    return `FormData ${inspect(Object.fromEntries(this.#entries.map(([name]) => [name, valueOf(name)])), options)}`;
  }
}

module.exports = FormData;
