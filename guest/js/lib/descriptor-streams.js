// Streams on pipes and standard input, which wait in the event loop and never in a system call.
'use strict';

const abi = require('abi');
const io = require('io');
const { Readable, Writable } = require('node/stream');

class ReadStream extends Readable {
  #run = io.currentRun();
  #wantsData = false;

  constructor(fd) {
    super({ highWaterMark: 1 << 16 });
    this.fd = fd;
  }

  // A paused standard input does not keep the run waiting.
  #watch(isWanted) {
    if (this.#run !== io.currentRun()) return;
    native.unwatch(this.fd);
    if (!isWanted) return;
    native.watch(this.fd, abi.O_READ, () => {
      this.#wantsData = false;
      const chunk = io.readSome(this.fd);
      this.push(chunk.length ? io.fromBytes(chunk) : null);
    });
  }

  _read() {
    this.#wantsData = true;
    this.#watch(this.fd !== 0 || !this.isPaused() || this.listenerCount('readable') > 0);
  }

  pause() {
    if (this.fd === 0 && !this.listenerCount('readable')) this.#watch(false);
    return super.pause();
  }

  resume() {
    if (this.#wantsData) this.#watch(true);
    return super.resume();
  }

  _destroy(error, done) {
    this.#wantsData = false;
    this.#watch(false);
    if (this.fd !== 0 && this.#run === io.currentRun()) native.sys(abi.SYS_CLOSE, this.fd);
    done(error);
  }

  ref() {
    return this;
  }

  unref() {
    this.#watch(false);
    return this;
  }
}

class WriteStream extends Writable {
  #run = io.currentRun();

  constructor(fd) {
    super();
    this.fd = fd;
  }

  _write(chunk, encoding, done) {
    if (this.#run !== io.currentRun()) done(io.systemError('EPIPE', 'write'));
    else require('spawn').feed(this.fd, chunk, done);
  }

  _destroy(error, done) {
    if (this.#run === io.currentRun()) {
      native.unwatch(this.fd);
      native.sys(abi.SYS_CLOSE, this.fd);
    }
    done(error);
  }
}

module.exports = { ReadStream, WriteStream, openStandardInput: () => new ReadStream(0) };
