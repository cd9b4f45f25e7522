// FileHandle and Dir.
'use strict';

const io = require('io');
const { calls, list } = require('fs/calls');
const { callLater, promiseOf } = require('fs/later');

class FileHandle {
  #fd;
  #run = io.currentRun();

  constructor(fd) {
    this.#fd = fd;
  }

  get fd() {
    return this.#run === io.currentRun() ? this.#fd : -1;
  }

  #use(syscall, work) {
    return promiseOf(() => {
      if (this.fd < 0) throw Object.assign(new Error('file closed'), { code: 'EBADF', syscall });
      return work(this.fd);
    });
  }

  static {
    const methods = { stat: 'fstat', chmod: 'fchmod', utimes: 'futimes', truncate: 'ftruncate', sync: 'fsync', datasync: 'fdatasync' };
    for (const name of ['readFile', 'writeFile', 'appendFile']) methods[name] = name;
    for (const [name, call] of Object.entries(methods)) {
      native.define(this.prototype, name, function (...args) {
        return this.#use(call, (fd) => calls[call](fd, ...args));
      });
    }
  }

  read(first, ...rest) {
    const buffer = ArrayBuffer.isView(first) ? first : (first?.buffer ?? io.fromBytes(new Uint8Array(1 << 14)));
    return this.#use('read', (fd) => ({ __proto__: null, bytesRead: calls.read(fd, buffer, ...(first === buffer ? rest : [first])), buffer }));
  }

  write(buffer, ...rest) {
    return this.#use('write', (fd) => ({ __proto__: null, bytesWritten: calls.write(fd, buffer, ...rest), buffer }));
  }

  readv(buffers, position) {
    return this.#use('readv', (fd) => ({ __proto__: null, bytesRead: calls.readv(fd, buffers, position), buffers }));
  }

  writev(buffers, position) {
    return this.#use('writev', (fd) => ({ __proto__: null, bytesWritten: calls.writev(fd, buffers, position), buffers }));
  }

  createReadStream(options) {
    return new (require('fs/streams').ReadStream)(undefined, { ...options, fd: this });
  }

  createWriteStream(options) {
    return new (require('fs/streams').WriteStream)(undefined, { ...options, fd: this });
  }

  readLines(options) {
    return require('node/readline').createInterface({ input: this.createReadStream(options), crlfDelay: Infinity });
  }

  close() {
    const { fd } = this;
    this.#fd = -1;
    return promiseOf(() => void (fd >= 0 && calls.close(fd)));
  }

  [Symbol.asyncDispose]() {
    return this.close();
  }
}

const withCallback = (work, callback) => (callback ? callLater(work, (value) => callback(null, value), callback) : promiseOf(work));

class Dir {
  #entries;

  constructor(path, entries) {
    this.path = path;
    this.#entries = entries.reverse();
  }

  readSync() {
    if (!this.#entries) throw require('errors').coded(Error, 'ERR_DIR_CLOSED', 'Directory handle was closed');
    return this.#entries.pop() ?? null;
  }

  closeSync() {
    this.readSync();
    this.#entries = undefined;
  }

  read(callback) {
    return withCallback(() => this.readSync(), callback);
  }

  close(callback) {
    return withCallback(() => this.closeSync(), callback);
  }

  async *[Symbol.asyncIterator]() {
    try {
      for (let entry; (entry = this.readSync()); ) yield entry;
    } finally {
      this.#entries = undefined;
    }
  }
}

function openFolder(path, options) {
  list(path, 'opendir');
  return new Dir(path, calls.readdir(path, { ...options, withFileTypes: true }));
}

module.exports = { FileHandle, Dir, openFolder };
