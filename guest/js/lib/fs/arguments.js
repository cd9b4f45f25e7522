// Reading the arguments that fs functions share.
'use strict';

const abi = require('abi');

const constants = {
  F_OK: 0, R_OK: 4, W_OK: 2, X_OK: 1, COPYFILE_EXCL: 1, COPYFILE_FICLONE: 2,
  O_RDONLY: 0, O_WRONLY: 1, O_RDWR: 2, O_CREAT: 0o100, O_EXCL: 0o200, O_TRUNC: 0o1000, O_APPEND: 0o2000,
  O_NONBLOCK: 0o4000, O_DIRECTORY: 0o200000, O_NOFOLLOW: 0o400000, O_SYNC: 0o4010000,
  S_IFMT: 0o170000, S_IFREG: 0o100000, S_IFDIR: 0o40000, S_IFCHR: 0o20000, S_IFBLK: 0o60000, S_IFIFO: 0o10000,
  S_IFLNK: 0o120000, S_IFSOCK: 0o140000,
  S_IRWXU: 0o700, S_IRUSR: 0o400, S_IWUSR: 0o200, S_IXUSR: 0o100, S_IRWXG: 0o70, S_IRGRP: 0o40, S_IWGRP: 0o20,
  S_IXGRP: 0o10, S_IRWXO: 0o7, S_IROTH: 0o4, S_IWOTH: 0o2, S_IXOTH: 0o1,
};

function toPath(path, name = 'path') {
  if (path instanceof Uint8Array) path = native.decode(path);
  else if (path?.href && path.protocol) path = require('node/url').fileURLToPath(path);
  if (typeof path !== 'string') throw require('errors').badType(name, 'of type string or an instance of Buffer or URL', path);
  if (path.includes('\0')) throw require('errors').badValue(name, path, 'must be a string, Uint8Array, or URL without null bytes');
  return path;
}

function toOptions(options) {
  if (options === undefined || options === null) return {};
  if (typeof options === 'string') options = { encoding: options };
  else if (typeof options !== 'object') throw require('errors').badType('options', 'one of type string or object', options);
  const { encoding, signal } = options;
  if (encoding && encoding !== 'utf8' && encoding !== 'buffer' && !require('encodings').lookUp(encoding)) {
    throw require('errors').badValue('encoding', encoding, 'is invalid encoding');
  }
  if (signal?.aborted) throw new (require('errors').AbortError)(signal);
  return options;
}

const OPENINGS = { r: abi.O_READ, w: abi.O_WRITE | abi.O_CREATE | abi.O_TRUNCATE, a: abi.O_WRITE | abi.O_CREATE | abi.O_APPEND };
const BITS = { O_CREAT: 'O_CREATE', O_EXCL: 'O_EXCLUSIVE', O_TRUNC: 'O_TRUNCATE', O_APPEND: 'O_APPEND', O_DIRECTORY: 'O_DIRECTORY', O_NOFOLLOW: 'O_NOFOLLOW' };

function toFlags(flags) {
  if (typeof flags === 'number') {
    const access = [abi.O_READ, abi.O_WRITE, abi.O_READ | abi.O_WRITE][flags & 3];
    return Object.keys(BITS).reduce((all, name) => all | (flags & constants[name] ? abi[BITS[name]] : 0), access);
  }
  const [, letter] = /^[xs]?([rwa])[xs]?\+?$/.exec(flags) ?? [];
  if (!letter) throw require('errors').badValue('flags', flags);
  return OPENINGS[letter] | (flags.endsWith('+') ? abi.O_READ | abi.O_WRITE : 0) | (flags.includes('x') ? abi.O_EXCLUSIVE : 0);
}

function toMode(mode, fallback) {
  mode ??= fallback;
  if (typeof mode !== 'string') return (mode >>> 0 === mode ? mode : require('errors').checkInteger(mode, 'mode', 0, 2 ** 32 - 1)) & 0o7777;
  if (!/^[0-7]+$/.test(mode)) throw require('errors').badValue('mode', mode, 'must be a 32-bit unsigned integer or an octal string');
  return parseInt(mode, 8) & 0o7777;
}

const toDescriptor = (fd) => (fd >>> 0 === fd ? fd : require('errors').checkInteger(fd, 'fd', 0, 2 ** 31 - 1));

function toNanoseconds(time) {
  const ms = time instanceof Date ? time.getTime() : time * 1000;
  if (!Number.isFinite(ms)) throw require('errors').badType('time', 'an instance of Date or an Time in seconds', time);
  return BigInt(Math.round(ms * 1000)) * 1000n;
}

module.exports = { constants, toPath, toOptions, toFlags, toMode, toDescriptor, toNanoseconds };
