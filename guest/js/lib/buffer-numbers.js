// Buffer's readUInt32BE, writeDoubleLE and the like, made from their names.
'use strict';

const errors = require('errors');

const scratch = new DataView(new ArrayBuffer(8));
const scratchBytes = new Uint8Array(scratch.buffer);

function checkOffset(buffer, offset, size) {
  if (offset >>> 0 === offset && offset + size <= buffer.length) return;
  if (!Number.isInteger(errors.check(offset, 'number', 'offset'))) throw errors.outOfRange('offset', 'an integer', offset);
  if (buffer.length < size) throw errors.coded(RangeError, 'ERR_BUFFER_OUT_OF_BOUNDS', 'Attempt to access memory outside buffer bounds');
  throw errors.outOfRange('offset', `>= 0 and <= ${buffer.length - size}`, offset);
}

function checkRange(value, bits, isSigned) {
  const limit = 2 ** (bits - isSigned);
  const least = isSigned ? -limit : 0;
  if (!(value < least || value >= limit)) return;
  const n = typeof value === 'bigint' ? 'n' : '';
  const power = `2${n} ** ${bits - isSigned}${n}`;
  const range = bits > 32 ? `>= ${isSigned ? `-(${power})` : `0${n}`} and < ${power}` : `>= ${least} and <= ${limit - 1}`;
  throw errors.outOfRange('value', range, value);
}

function integerMethods(fixedSize, isSigned, isLittle) {
  const sizeOf = (size) => fixedSize || errors.checkInteger(size, 'byteLength', 1, 6);
  return {
    read(offset = 0, byteLength) {
      const size = sizeOf(byteLength);
      checkOffset(this, offset, size);
      let value = 0;
      for (let i = 0; i < size; i++) value = value * 256 + this[offset + (isLittle ? size - 1 - i : i)];
      return isSigned && value >= 2 ** (size * 8 - 1) ? value - 2 ** (size * 8) : value;
    },
    write(value, offset = 0, byteLength) {
      const size = sizeOf(byteLength);
      checkRange(+value, size * 8, isSigned);
      checkOffset(this, offset, size);
      for (let i = 0, rest = Math.trunc(value); i < size; i++, rest = Math.floor(rest / 256)) {
        this[offset + (isLittle ? i : size - 1 - i)] = rest;
      }
      return offset + size;
    },
  };
}

// `type` is as DataView names it.
function viewMethods(type, isLittle) {
  const size = type === 'Float32' ? 4 : 8;
  const [get, set] = [scratch[`get${type}`].bind(scratch), scratch[`set${type}`].bind(scratch)];
  return {
    read(offset = 0) {
      checkOffset(this, offset, size);
      for (let i = 0; i < size; i++) scratchBytes[i] = this[offset + i];
      return get(0, isLittle);
    },
    write(value, offset = 0) {
      if (type.startsWith('Big')) checkRange(value, 64, type === 'BigInt64');
      checkOffset(this, offset, size);
      set(0, value, isLittle);
      for (let i = 0; i < size; i++) this[offset + i] = scratchBytes[i];
      return offset + size;
    },
  };
}

exports.methodFor = (name) => {
  const [, verb, type, bits, order] = /^(read|write)(\D+?)(\d*)([LB]E)?$/.exec(name);
  const viewType = { Float: 'Float32', Double: 'Float64', BigInt: 'BigInt64', BigUInt: 'BigUint64', BigUint: 'BigUint64' }[type];
  return (viewType ? viewMethods(viewType, order === 'LE') : integerMethods(bits / 8, type === 'Int', order === 'LE'))[verb];
};
