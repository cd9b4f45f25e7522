// process.stdout and process.stderr. Writes are synchronous, as in Node for files and pipes, so they can do without
// the stream module, which takes far longer to load than most scripts take to run.
'use strict';

const EventEmitter = require('node/events');
const { toBytes, writeAll } = require('io');
const { nextTick } = require('ticks');

class WriteStream extends EventEmitter {
  writable = true;
  writableEnded = false;
  writableFinished = false;
  writableLength = 0;
  writableNeedDrain = false;
  destroyed = false;
  _isStdio = true;
  #encoding;

  constructor(fd) {
    super();
    this.fd = fd;
  }

  write(chunk, encoding, callback) {
    if (typeof encoding === 'function') [encoding, callback] = [undefined, encoding];
    writeAll(this.fd, toBytes(chunk, encoding ?? this.#encoding, 'chunk'));
    if (callback) nextTick(callback, null);
    return true;
  }

  // The descriptor stays open.
  end(...args) {
    if (typeof args.at(-1) === 'function') this.once('finish', args.pop());
    if (args[0] !== undefined && args[0] !== null) this.write(...args);
    nextTick(() => {
      this.emit('finish');
      this.emit('close');
    });
    return this;
  }

  setDefaultEncoding(encoding) {
    this.#encoding = encoding;
    return this;
  }

  destroy() {
    return this;
  }

  cork() {}
  uncork() {}
  toJSON() {}
}

exports.open = (fd) => (require('output').state().streams[fd] = new WriteStream(fd));
