'use strict';

const { Coder, FORMATS, constants } = require('compression');
const errors = require('errors');
const { concat, fromBytes, toBytes } = require('io');

function convert(format, data, options = {}) {
  const { finishFlush = constants.Z_FINISH, maxOutputLength = Infinity } = options;
  const input = toBytes(data instanceof ArrayBuffer ? new Uint8Array(data) : data, undefined, 'buffer');
  const pieces = [];
  let size = 0;
  for (const piece of new Coder(format, options).push(input, finishFlush)) {
    pieces.push(piece);
    size += piece.length;
    if (size > maxOutputLength) throw errors.coded(RangeError, 'ERR_BUFFER_TOO_LARGE', `Cannot create a Buffer larger than ${maxOutputLength} bytes`);
  }
  return fromBytes(concat(pieces));
}

for (const format in FORMATS) {
  const name = format[0].toLowerCase() + format.slice(1);
  exports[`${name}Sync`] = (data, options) => convert(format, data, options);
  exports[name] = (...args) => {
    const callback = errors.check(args.pop(), 'function', 'callback');
    require('fs/later').callLater(() => convert(format, ...args), (result) => callback(null, result), callback);
  };
  exports[`create${format}`] = (options) => new exports[format](options);
  native.defineLazily(exports, format, () => require('compression-streams')[format], true);
}

Object.assign(exports, constants, { constants, crc32: (data, value = 0) => native.crc32(toBytes(data), value) });
errors.defineAbsent(
  exports,
  'zlib',
  'brotliCompress brotliCompressSync brotliDecompress brotliDecompressSync createBrotliCompress createBrotliDecompress',
  'use gzip or deflate',
);
