'use strict';

const { find, lookUp } = require('encodings');
const errors = require('errors');

const MAX_LENGTH = 2 ** 31 - 1;

function Buffer(value, encodingOrOffset, length) {
  return typeof value === 'number' ? Buffer.alloc(value) : Buffer.from(value, encodingOrOffset, length);
}
Object.setPrototypeOf(Buffer, Uint8Array);
Object.setPrototypeOf(Buffer.prototype, Uint8Array.prototype);

const adopt = (bytes) => Object.setPrototypeOf(bytes, Buffer.prototype);
const isArrayBuffer = (value) => native.kind(value)?.endsWith('ArrayBuffer');

function checkBytes(value, name) {
  if (!(value instanceof Uint8Array)) throw errors.badType(name, 'an instance of Buffer or Uint8Array', value);
  return value;
}

const outOfBounds = (what) => errors.coded(RangeError, 'ERR_BUFFER_OUT_OF_BOUNDS', `${what} outside of buffer bounds`);

function viewOf(memory, offset, length) {
  offset = +offset || 0;
  if (offset > memory.byteLength) throw outOfBounds('"offset" is');
  if (length > memory.byteLength - offset) throw outOfBounds('"length" is');
  return adopt(new Uint8Array(memory, offset, length));
}

function from(value, encodingOrOffset, length) {
  if (typeof value === 'string') return adopt(find(typeof encodingOrOffset === 'string' && encodingOrOffset).encode(value));
  if (isArrayBuffer(value)) return viewOf(value, encodingOrOffset, length);
  if (value !== null && typeof value === 'object') {
    const inner = value.valueOf?.();
    if (inner !== value && (typeof inner === 'string' || Object(inner) === inner)) return from(inner, encodingOrOffset, length);
    if (value.length !== undefined || ArrayBuffer.isView(value)) return adopt(new Uint8Array(typeof value.length === 'number' ? value : 0));
    if (value.type === 'Buffer' && Array.isArray(value.data)) return from(value.data);
    const text = value[Symbol.toPrimitive]?.('string');
    if (typeof text === 'string') return from(text, encodingOrOffset);
  }
  const wanted = 'of type string or an instance of Buffer, ArrayBuffer, or Array or an Array-like Object';
  throw errors.badType('first argument', wanted, value);
}

function alloc(size, fill, encoding) {
  if (!(errors.check(size, 'number', 'size') >= 0 && size <= MAX_LENGTH)) throw errors.outOfRange('size', `>= 0 && <= ${MAX_LENGTH}`, size);
  const buffer = adopt(new Uint8Array(size));
  return fill === undefined || !size ? buffer : buffer.fill(fill, 0, buffer.length, encoding);
}

Object.assign(Buffer, {
  poolSize: 8192,
  from,
  alloc,
  allocUnsafe: (size) => alloc(size),
  allocUnsafeSlow: (size) => alloc(size),
  of: (...bytes) => from(bytes),
  isBuffer: (value) => value instanceof Buffer,
  isEncoding: (name) => typeof name === 'string' && lookUp(name) !== undefined,
  compare: (a, b) => native.compare(checkBytes(a, 'buf1'), checkBytes(b, 'buf2')),

  byteLength(value, encoding) {
    if (typeof value === 'string') return (lookUp(encoding) ?? find()).encode(value).length;
    if (ArrayBuffer.isView(value) || isArrayBuffer(value)) return value.byteLength;
    throw errors.badType('string', 'of type string or an instance of Buffer or ArrayBuffer', value);
  },

  concat(list, length) {
    if (!Array.isArray(list)) throw errors.badType('list', 'an instance of Array', list);
    const total = list.reduce((sum, part, i) => sum + (part instanceof Uint8Array ? part : checkBytes(part, `list[${i}]`)).length, 0);
    const whole = alloc(length ?? total);
    let at = 0;
    for (const part of list) {
      const fits = part.length <= whole.length - at ? part : part.subarray(0, whole.length - at);
      whole.set(fits, at);
      at += fits.length;
    }
    return whole;
  },

  copyBytesFrom(view, offset = 0, length = view.length) {
    const part = view.subarray(offset, offset + length);
    return from(new Uint8Array(part.buffer, part.byteOffset, part.byteLength));
  },
});

function search(buffer, value, offset, encoding, isForward) {
  if (typeof offset === 'string') [offset, encoding] = [undefined, offset];
  let start = Math.trunc(offset);
  if (Number.isNaN(start)) start = isForward ? 0 : buffer.length;
  if (start < 0) start += buffer.length;
  let part = value;
  if (typeof value === 'number') part = Uint8Array.of(value);
  else if (typeof value === 'string') part = find(encoding).encode(value);
  else if (!(value instanceof Uint8Array)) throw errors.badType('value', 'one of type number or string or an instance of Buffer or Uint8Array', value);
  if (isForward) {
    start = Math.min(Math.max(start, 0), buffer.length);
    const found = native.find(buffer.subarray(start), part);
    return found < 0 ? -1 : start + found;
  }
  for (let at = Math.min(start, buffer.length - part.length); at >= 0; at--) {
    if (!part.length || (buffer[at] === part[0] && !native.compare(buffer.subarray(at, at + part.length), part))) return at;
  }
  return -1;
}

function swap(buffer, size) {
  if (buffer.length % size) {
    throw errors.coded(RangeError, 'ERR_INVALID_BUFFER_SIZE', `Buffer size must be a multiple of ${size * 8}-bits`);
  }
  for (let at = 0; at < buffer.length; at += size) buffer.subarray(at, at + size).reverse();
  return buffer;
}

const clampIndex = (index, length, fallback) => Math.min(Math.max(index === undefined ? fallback : Math.trunc(index) || 0, 0), length);
const resolveIndex = (index, length, fallback) => clampIndex(index < 0 ? length + Math.trunc(index) : index, length, fallback);

Object.assign(Buffer.prototype, {
  toString(encoding, start, end) {
    const isWhole = start === undefined && end === undefined;
    const part = isWhole ? this : this.subarray(clampIndex(start, this.length, 0), clampIndex(end, this.length, this.length));
    return find(encoding).decode(part);
  },

  toJSON() {
    return { type: 'Buffer', data: Array.from(this) };
  },

  subarray(start, end) {
    const first = resolveIndex(start, this.length, 0);
    const length = Math.max(resolveIndex(end, this.length, this.length) - first, 0);
    return adopt(new Uint8Array(this.buffer, this.byteOffset + first, length));
  },

  equals(other) {
    return native.compare(this, checkBytes(other, 'otherBuffer')) === 0;
  },

  compare(target, targetStart, targetEnd, start, end) {
    return native.compare(this.subarray(start, end), checkBytes(target, 'target').subarray(targetStart, targetEnd));
  },

  copy(target, targetStart = 0, start = 0, end = this.length) {
    if (targetStart < 0) throw errors.outOfRange('targetStart', '>= 0', targetStart);
    if (start < 0 || start > this.length) throw errors.outOfRange('sourceStart', `>= 0 && <= ${this.length}`, start);
    const part = this.subarray(start, Math.max(Math.min(end, start + checkBytes(target, 'target').length - targetStart), start));
    if (part.length) target.set(part, targetStart);
    return part.length;
  },

  write(text, ...rest) {
    const encoding = find(typeof rest.at(-1) === 'string' && rest.pop());
    const offset = errors.checkInteger(rest[0] ?? 0, 'offset', 0, this.length);
    const bytes = encoding.encode(errors.check(text, 'string', 'string'));
    let size = Math.min(bytes.length, this.length - offset, errors.checkInteger(rest[1] ?? this.length, 'length', 0, this.length));
    if (encoding.name === 'utf16le') size &= ~1;
    while (encoding.name === 'utf8' && bytes[size] >> 6 === 2) size--;
    this.set(bytes.subarray(0, size), offset);
    return size;
  },

  fill(value, ...rest) {
    const encoding = rest.find((item) => typeof item === 'string');
    const [start = 0, end = this.length] = rest.filter((item) => typeof item !== 'string');
    const part = this.subarray(errors.checkInteger(start, 'offset'), errors.checkInteger(end, 'end', 0, this.length));
    const pattern = typeof value === 'string' && value ? find(encoding).encode(value) : value;
    if (!(pattern instanceof Uint8Array)) {
      Uint8Array.prototype.fill.call(part, pattern);
      return this;
    }
    if (!pattern.length) throw errors.badValue('value', value);
    part.set(pattern.subarray(0, part.length));
    for (let filled = pattern.length; filled < part.length; filled *= 2) part.copyWithin(filled, 0, filled);
    return this;
  },

  indexOf(value, offset, encoding) {
    return search(this, value, offset, encoding, true);
  },

  lastIndexOf(value, offset, encoding) {
    return search(this, value, offset, encoding, false);
  },

  includes(value, offset, encoding) {
    return this.indexOf(value, offset, encoding) >= 0;
  },

  [Symbol.for('nodejs.util.inspect.custom')]() {
    const shown = this.subarray(0, exports.INSPECT_MAX_BYTES);
    const left = this.length - shown.length;
    const rest = left ? ` ... ${left} more byte${left > 1 ? 's' : ''}` : '';
    return `<Buffer ${shown.toHex().replace(/..(?!$)/g, '$& ')}${rest}>`;
  },
});
Buffer.prototype.slice = Buffer.prototype.subarray;
Buffer.prototype.toLocaleString = Buffer.prototype.toString;
for (const size of [2, 4, 8]) {
  Buffer.prototype[`swap${size * 8}`] = function () {
    return swap(this, size);
  };
}

const NUMBER_TYPES = ['Int8', 'UInt8', 'Uint8'];
for (const type of ['Int', 'UInt', 'Uint', 'Float', 'Double', 'BigInt64', 'BigUInt64', 'BigUint64']) {
  for (const bits of type.length > 4 ? [''] : ['', 16, 32]) NUMBER_TYPES.push(`${type}${bits}LE`, `${type}${bits}BE`);
}
for (const type of NUMBER_TYPES) {
  for (const name of [`read${type}`, `write${type}`]) {
    Buffer.prototype[name] = function (...args) {
      return (Buffer.prototype[name] = require('buffer-numbers').methodFor(name)).apply(this, args);
    };
  }
}

Object.assign(exports, {
  Buffer,
  SlowBuffer: Buffer.allocUnsafeSlow,
  INSPECT_MAX_BYTES: 50,
  kMaxLength: MAX_LENGTH,
  constants: { MAX_LENGTH, MAX_STRING_LENGTH: 2 ** 30 - 1 },
  atob,
  btoa,
  isUtf8: (bytes) => native.decode(from(bytes), true) !== undefined,
  isAscii: (bytes) => from(bytes).every((byte) => byte < 0x80),
  transcode: (bytes, source, target) => from(find(source).decode(bytes), target),
});
native.defineLazily(exports, 'Blob File', (name) => require('web/blobs')[name], true);
