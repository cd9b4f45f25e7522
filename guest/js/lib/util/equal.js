// Deep equality, as assert.deepStrictEqual and assert.deepEqual define it.
'use strict';

const { toBytes } = require('io');

const isObject = (value) => value !== null && typeof value === 'object';
const isEnumerable = (object, key) => Object.prototype.propertyIsEnumerable.call(object, key);
const tagOf = (value) => Object.prototype.toString.call(value);

class Comparison {
  #path = new Map(); // each left object being compared, to those on the right

  constructor(isStrict) {
    this.isStrict = isStrict;
  }

  equal(a, b) {
    if (Object.is(a, b)) return true;
    // Loose equality is what assert.deepEqual means.
    if (!isObject(a) || !isObject(b)) return !this.isStrict && !isObject(a) && !isObject(b) && a == b;
    if (tagOf(a) !== tagOf(b) || (this.isStrict && Object.getPrototypeOf(a) !== Object.getPrototypeOf(b))) return false;
    const partners = this.#path.get(a) ?? [];
    if (partners.includes(b)) return true;
    this.#path.set(a, [...partners, b]);
    const result = this.#sameInside(a, b) && this.#sameProperties(a, b);
    this.#path.set(a, partners);
    return result;
  }

  #keysOf(object) {
    const keys = ArrayBuffer.isView(object) ? native.namedKeys(object, false) : Object.keys(object);
    return this.isStrict ? [...keys, ...Object.getOwnPropertySymbols(object).filter((key) => isEnumerable(object, key))] : keys;
  }

  #sameProperties(a, b) {
    const keys = this.#keysOf(a);
    return keys.length === this.#keysOf(b).length && keys.every((key) => isEnumerable(b, key) && this.equal(a[key], b[key]));
  }

  #sameInside(a, b) {
    const kind = native.kind(a);
    const same = (...names) => names.every((name) => this.equal(a[name], b[name]));
    if (Array.isArray(a)) return a.length === b.length;
    if (a instanceof Error) return same('name', 'message', 'cause', 'errors');
    if (kind === 'Object') return tagOf(a) !== '[object URL]' || same('href');
    if (kind === 'RegExp') return same('source', 'flags', 'lastIndex');
    if (kind === 'Map' || kind === 'Set') return a.size === b.size && this.#sameEntries(a, b, kind === 'Map');
    if (kind.endsWith('ArrayBuffer')) return native.compare(new Uint8Array(a), new Uint8Array(b)) === 0;
    if (ArrayBuffer.isView(a)) return native.compare(toBytes(a), toBytes(b)) === 0;
    return !['Date', 'Number', 'String', 'Boolean', 'BigInt', 'Symbol'].includes(kind) || Object.is(a.valueOf(), b.valueOf());
  }

  // Entries with the very same key pair up at once. The rest are searched.
  #sameEntries(a, b, isMap) {
    const isUnpaired = (other) => ([key, value]) => !other.has(key) || (isMap && !this.equal(value, other.get(key)));
    const candidates = [...b.entries()].filter(isUnpaired(a));
    return [...a.entries()].filter(isUnpaired(b)).every(([key, value]) => {
      const at = candidates.findIndex((entry) => this.equal(key, entry[0]) && (!isMap || this.equal(value, entry[1])));
      return at >= 0 && candidates.splice(at, 1);
    });
  }
}

exports.isDeepEqual = (a, b, isStrict) => new Comparison(isStrict).equal(a, b);
