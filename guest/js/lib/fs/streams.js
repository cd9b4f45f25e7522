// fs.createReadStream and fs.createWriteStream.
'use strict';

const io = require('io');
const { calls } = require('fs/calls');
const { callLater } = require('fs/later');
const { toOptions, toPath } = require('fs/arguments');
const { Readable, Writable } = require('node/stream');

// What both kinds do to open and close their file.
const onFile = (Base) =>
  class extends Base {
    #run = io.currentRun();
    #handle;

    constructor(path, options, defaults) {
      const { fd = null, flags, mode = 0o666, start, autoClose = true, ...rest } = { ...defaults, ...options };
      super({ ...rest, autoDestroy: autoClose });
      this.#handle = Object(fd) === fd ? fd : undefined;
      this.fd = fd?.fd ?? fd;
      if (this.fd === null) Object.assign(this, { path: toPath(path), flags: flags ?? defaults.flags, mode });
      this.start = this.pos = start;
    }

    get pending() {
      return this.fd === null;
    }

    _descriptor() {
      if (this.#run !== io.currentRun()) throw io.systemError('EBADF', 'the run that opened this stream has ended');
      return this.fd;
    }

    _construct(done) {
      if (this.fd !== null) return done();
      const opened = (fd) => {
        this.fd = fd;
        done();
        this.emit('open', fd);
        this.emit('ready');
      };
      return callLater(() => calls.open(this.path, this.flags, this.mode), opened, done);
    }

    _destroy(error, done) {
      const { fd } = this;
      this.fd = null;
      const close = () => fd !== null && this.#run === io.currentRun() && (this.#handle ? this.#handle.close() : calls.close(fd));
      callLater(close, () => done(error), (closeError) => done(error ?? closeError));
    }

    close(callback) {
      if (callback) this.once('close', callback);
      if (this instanceof Writable) this.end();
      else this.destroy();
    }
  };

class ReadStream extends onFile(Readable) {
  bytesRead = 0;

  constructor(path, options) {
    options = toOptions(options);
    super(path, options, { flags: 'r', highWaterMark: 1 << 16 });
    this.end = options.end ?? Infinity;
  }

  _read(wanted) {
    const chunk = new Uint8Array(Math.max(Math.min(wanted, this.end + 1 - (this.pos ?? this.bytesRead)), 0));
    const deliver = (size) => {
      this.bytesRead += size;
      if (this.pos !== undefined) this.pos += size;
      this.push(size ? io.fromBytes(size < chunk.length ? chunk.slice(0, size) : chunk) : null);
    };
    callLater(() => calls.read(this._descriptor(), chunk, { position: this.pos }), deliver, (error) => this.destroy(error));
  }
}

class WriteStream extends onFile(Writable) {
  bytesWritten = 0;

  constructor(path, options) {
    options = toOptions(options);
    super(path, { ...options, defaultEncoding: options.encoding ?? 'utf8' }, { flags: 'w' });
  }

  _writev(parts, done) {
    const written = (size) => {
      this.bytesWritten += size;
      if (this.pos !== undefined) this.pos += size;
      done();
    };
    callLater(() => calls.writev(this._descriptor(), parts.map(({ chunk }) => chunk), this.pos), written, done);
  }
}

module.exports = { ReadStream, WriteStream };
