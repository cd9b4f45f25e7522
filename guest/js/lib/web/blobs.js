// Blob and File.
'use strict';

const { concat, toBytes } = require('io');

class Blob {
  #bytes;
  #type;

  constructor(parts = [], { type = '' } = {}) {
    const bytesOf = (part) => {
      if (part instanceof Blob) return part.#bytes;
      return part instanceof ArrayBuffer ? new Uint8Array(part) : toBytes(ArrayBuffer.isView(part) ? part : `${part}`);
    };
    this.#bytes = new Uint8Array(concat(Array.from(parts, bytesOf)));
    this.#type = /^[ -~]*$/.test(type) ? `${type}`.toLowerCase() : '';
  }

  get size() {
    return this.#bytes.length;
  }

  get type() {
    return this.#type;
  }

  slice(start, end, type) {
    return new Blob([this.#bytes.subarray(start, end)], { type });
  }

  async bytes() {
    return this.#bytes.slice();
  }

  async arrayBuffer() {
    return this.#bytes.slice().buffer;
  }

  async text() {
    return native.decode(this.#bytes).replace(/^\ufeff/, '');
  }

  stream() {
    return require('node/stream/web').ReadableStream.from(this.size ? [this.#bytes.slice()] : []);
  }

  get [Symbol.toStringTag]() {
    return this instanceof File ? 'File' : 'Blob';
  }

  [Symbol.for('nodejs.util.inspect.custom')](depth, options, inspect) {
    return `${this[Symbol.toStringTag]} ${inspect({ size: this.size, type: this.type, ...this }, options)}`;
  }
}

class File extends Blob {
  constructor(parts, name, options) {
    super(parts, options);
    this.name = `${name}`;
    this.lastModified = Number(options?.lastModified ?? Date.now());
  }
}

module.exports = { Blob, File };
