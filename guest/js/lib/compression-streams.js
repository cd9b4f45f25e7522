// zlib.Gzip and the other streams.
'use strict';

const { Coder, FORMATS, constants } = require('compression');
const { Transform } = require('node/stream');

const NOTHING = new Uint8Array(0);

class Zlib extends Transform {
  #coder;
  #options;
  #pending; // output that waits for the reader, so that a small input cannot fill the memory
  bytesWritten = 0;

  constructor(format, options = {}) {
    super({ highWaterMark: options.highWaterMark, encoding: options.encoding });
    this.#coder = new Coder(format, options);
    this.#options = options;
  }

  #pump() {
    const { pieces, done } = this.#pending;
    this.#pending = undefined;
    for (;;) {
      let piece;
      try {
        piece = pieces.next();
      } catch (error) {
        return done(error);
      }
      if (piece.done) return done();
      if (!this.push(piece.value)) return void (this.#pending = { pieces, done });
    }
  }

  #start(input, flush, done) {
    this.bytesWritten += input.length;
    this.#pending = { pieces: this.#coder.push(input, flush), done };
    this.#pump();
  }

  _read(size) {
    if (this.#pending) this.#pump();
    else super._read(size);
  }

  _transform(chunk, encoding, done) {
    this.#start(chunk, chunk.flushKind ?? this.#options.flush ?? constants.Z_NO_FLUSH, done);
  }

  _flush(done) {
    this.#start(NOTHING, this.#options.finishFlush ?? constants.Z_FINISH, done);
  }

  flush(...args) {
    const flushKind = typeof args[0] === 'number' ? args.shift() : constants.Z_FULL_FLUSH;
    this.write(Object.assign(require('io').fromBytes(new Uint8Array(0)), { flushKind }), args[0]);
  }

  close(callback) {
    if (callback) this.once('close', callback);
    this.destroy();
  }
}

for (const format in FORMATS) {
  exports[format] = {
    [format]: class extends Zlib {
      constructor(options) {
        super(format, options);
      }
    },
  }[format];
}
