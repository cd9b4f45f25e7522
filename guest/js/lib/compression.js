// Runs zlib over input that comes in pieces.
'use strict';

const { checkInteger } = require('errors');

const constants = {
  Z_NO_FLUSH: 0, Z_PARTIAL_FLUSH: 1, Z_SYNC_FLUSH: 2, Z_FULL_FLUSH: 3, Z_FINISH: 4, Z_BLOCK: 5,
  Z_OK: 0, Z_STREAM_END: 1, Z_NEED_DICT: 2, Z_ERRNO: -1, Z_STREAM_ERROR: -2, Z_DATA_ERROR: -3, Z_MEM_ERROR: -4, Z_BUF_ERROR: -5,
  Z_NO_COMPRESSION: 0, Z_BEST_SPEED: 1, Z_BEST_COMPRESSION: 9, Z_DEFAULT_COMPRESSION: -1,
  Z_FILTERED: 1, Z_HUFFMAN_ONLY: 2, Z_RLE: 3, Z_FIXED: 4, Z_DEFAULT_STRATEGY: 0,
};

// Whether each format compresses, and how zlib's windowBits says which header it has.
const FORMATS = {
  Deflate: [true, (bits) => bits], DeflateRaw: [true, (bits) => -bits], Gzip: [true, (bits) => bits + 16],
  Inflate: [false, (bits) => bits], InflateRaw: [false, (bits) => -bits], Gunzip: [false, (bits) => bits + 16],
  Unzip: [false, (bits) => bits + 32],
};

const scratch = new Uint8Array(1 << 16);

function failure(errno, message) {
  const code = ['Z_NEED_DICT', 'Z_STREAM_ERROR', 'Z_DATA_ERROR', 'Z_MEM_ERROR', 'Z_BUF_ERROR'].find((name) => constants[name] === errno);
  return Object.assign(new Error(message), { errno, code });
}

class Coder {
  #open;
  #zlib;
  #hasMembers;
  #hasEnded = false;

  constructor(format, { level = -1, windowBits = 15, memLevel = 8, strategy = 0, dictionary } = {}) {
    if (dictionary) throw require('errors').unavailable('The dictionary option of zlib', 'compress without one');
    const [deflates, withHeader] = FORMATS[format];
    const settings = [
      checkInteger(level, 'options.level', -1, 9),
      withHeader(Math.max(checkInteger(windowBits || 15, 'options.windowBits', 8, 15), 9)),
      checkInteger(memLevel, 'options.memLevel', 1, 9),
      checkInteger(strategy, 'options.strategy', 0, 4),
    ];
    this.#open = () => (this.#zlib = native.zlibOpen(+deflates, ...settings));
    this.#hasMembers = format === 'Gunzip' || format === 'Unzip';
    this.#open();
  }

  // Yields the output that the input makes ready.
  *push(input, flush) {
    for (let isFull = true; isFull || input.length; ) {
      if (this.#hasEnded) {
        // Another gzip member may follow. Padding and anything after other formats is dropped.
        if (!this.#hasMembers || !input[0]) return;
        this.#open();
      }
      const [status, read, written, message] = native.zlibStep(this.#zlib, input, scratch, flush);
      if (status === constants.Z_NEED_DICT || (status < 0 && status !== constants.Z_BUF_ERROR)) throw failure(status, message);
      input = input.subarray(read);
      isFull = written === scratch.length;
      this.#hasEnded = status === constants.Z_STREAM_END;
      if (written) yield scratch.slice(0, written);
    }
    if (flush === constants.Z_FINISH && !this.#hasEnded) throw failure(constants.Z_BUF_ERROR, 'unexpected end of file');
  }
}

module.exports = { constants, FORMATS, Coder };
