// What fs tells about a file.
'use strict';

const abi = require('abi');

const FORMATS = {
  [abi.TYPE_FILE]: 0o100000,
  [abi.TYPE_DIRECTORY]: 0o040000,
  [abi.TYPE_SYMLINK]: 0o120000,
  [abi.TYPE_PIPE]: 0o010000,
  [abi.TYPE_DEVICE]: 0o020000,
};
const TESTS = { isFile: 0o100000, isDirectory: 0o040000, isSymbolicLink: 0o120000, isFIFO: 0o010000, isCharacterDevice: 0o020000, isBlockDevice: 0o060000, isSocket: 0o140000 };
const TYPE = Symbol('type');
const OWNER = 1000;

// The kernel fills this.
const raw = new Uint8Array(abi.stat.SIZE);
const view = new DataView(raw.buffer);
const small = (field) => view.getUint32(abi.stat[field], true);
const large = (field) => view.getBigInt64(abi.stat[field], true);

class Stats {
  constructor(asBigInt) {
    const size = Number(large('size'));
    const fields = {
      dev: small('device'), mode: FORMATS[small('type')] | small('mode'), nlink: small('links'), uid: OWNER, gid: OWNER,
      rdev: 0, blksize: 4096, ino: large('inode'), size, blocks: Math.ceil(size / 4096) * 8,
    };
    for (const name in fields) this[name] = (asBigInt ? BigInt : Number)(fields[name]);
    const times = Object.entries({ atime: large('atime'), mtime: large('mtime'), ctime: large('ctime'), birthtime: large('ctime') });
    for (const [name, ns] of times) this[`${name}Ms`] = asBigInt ? ns / 1000000n : Number(ns / 1000n) / 1000;
    if (asBigInt) for (const [name, ns] of times) this[`${name}Ns`] = ns;
    for (const [name] of times) this[name] = new Date(Math.round(Number(this[`${name}Ms`])));
  }
}

class Dirent {
  constructor(name, type, parentPath) {
    Object.assign(this, { name, parentPath, path: parentPath, [TYPE]: type === abi.TYPE_PIPE ? 4 : type === abi.TYPE_DEVICE ? 6 : type });
  }
}

for (const [name, format] of Object.entries(TESTS)) {
  // A directory entry has libuv's number for its type.
  const direntType = { isFile: 1, isDirectory: 2, isSymbolicLink: 3, isFIFO: 4, isCharacterDevice: 6 }[name];
  native.define(Stats.prototype, name, function () {
    return (Number(this.mode) & 0o170000) === format;
  });
  native.define(Dirent.prototype, name, function () {
    return this[TYPE] === direntType;
  });
}

// Returns the abi.TYPE_* of what is at the path, or minus an error.
function typeAt(path, flags = 0) {
  const result = native.sys(abi.SYS_STAT, path, flags, raw);
  return result < 0 ? result : small('type');
}

module.exports = { Stats, Dirent, raw, typeAt, lastSize: () => Number(large('size')), lastMode: () => small('mode') };
