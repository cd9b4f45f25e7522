// The work of fs, done at once. The sync, callback and promise forms are all made from this table.
'use strict';

const abi = require('abi');
const { must, systemError, readAll, writeAll, toBytes, fromBytes } = require('io');
const { constants, toPath, toOptions, toFlags, toMode, toDescriptor, toNanoseconds } = require('fs/arguments');
const { Stats, Dirent, raw, typeAt, lastSize, lastMode } = require('fs/stats');
const { sys } = native;

// The path of each descriptor that this run opened, since the kernel sets modes and times by path alone.
const openPaths = native.perRun(() => []);

const openPath = (path, flags, mode) => must(sys(abi.SYS_OPEN, path, flags | abi.O_CLOEXEC, mode), 'open', path);

// `file` is a path, a descriptor or a FileHandle.
function withFile(file, flags, mode, use) {
  if (typeof file === 'number' || typeof file?.fd === 'number') return use(toDescriptor(file.fd ?? file));
  const fd = openPath(toPath(file), toFlags(flags), toMode(mode, 0o666));
  try {
    return use(fd);
  } finally {
    sys(abi.SYS_CLOSE, fd);
  }
}

function pathOf(fd, syscall) {
  must(sys(abi.SYS_FSTAT, toDescriptor(fd), raw), syscall);
  return openPaths()[fd] ?? must(-abi.EINVAL, syscall);
}

function statWith(flags, syscall) {
  return (path, options) => {
    const result = typeAt((path = toPath(path)), flags);
    if (options?.throwIfNoEntry === false && (result === -abi.ENOENT || result === -abi.ENOTDIR)) return undefined;
    must(result, syscall, path);
    return new Stats(options?.bigint);
  };
}

// Returns [name, abi.TYPE_*] for each entry.
function list(path, syscall = 'scandir') {
  const fd = must(sys(abi.SYS_OPEN, path, abi.O_READ | abi.O_DIRECTORY | abi.O_CLOEXEC, 0), syscall, path);
  const batch = new Uint8Array(1 << 14);
  const entries = [];
  let size;
  while ((size = sys(abi.SYS_READDIR, fd, batch)) > 0) {
    for (const entry of native.decode(batch.subarray(0, size - 1)).split('\0')) entries.push([entry.slice(1), entry.charCodeAt(0)]);
  }
  sys(abi.SYS_CLOSE, fd);
  must(size, syscall, path);
  return entries;
}

function readdir(path, options) {
  const { encoding, recursive, withFileTypes } = toOptions(options);
  const encode = (name) => (encoding && encoding !== 'utf8' ? fromBytes(native.encode(name), encoding) : name);
  const found = [];
  const folders = [[toPath(path), '']];
  for (const [folder, prefix] of folders) {
    for (const [name, type] of list(folder)) {
      found.push(withFileTypes ? new Dirent(encode(name), type, folder) : encode(prefix + name));
      if (recursive && type === abi.TYPE_DIRECTORY) folders.push([require('node/path').join(folder, name), `${prefix}${name}/`]);
    }
  }
  return found;
}

// Returns the first folder that it had to make.
function makeFolders(path, mode, whole) {
  let result = sys(abi.SYS_MKDIR, path, mode);
  let first;
  const parent = require('node/path').dirname(path);
  if (result === -abi.ENOENT && parent !== path && path) {
    first = makeFolders(parent, mode, whole);
    result = sys(abi.SYS_MKDIR, path, mode);
  }
  if (result < 0 && typeAt(path) === abi.TYPE_DIRECTORY) return first;
  must(result, 'mkdir', whole);
  return first ?? path;
}

function write(fd, data, ...rest) {
  const at = (position) => (position === null || position === undefined ? -1 : Number(position));
  if (typeof data === 'string') return writeAll(toDescriptor(fd), toBytes(data, rest[1]), at(rest[0]));
  const bytes = toBytes(data, undefined, 'buffer');
  const { offset, length, position } = Object(rest[0]) === rest[0] ? rest[0] : { offset: rest[0], length: rest[1], position: rest[2] };
  return writeAll(toDescriptor(fd), span(bytes, offset, length), at(position));
}

function span(bytes, offset, length) {
  const { checkInteger } = require('errors');
  offset = checkInteger(offset ?? 0, 'offset', 0, bytes.length);
  return bytes.subarray(offset, offset + checkInteger(length ?? bytes.length - offset, 'length', 0, bytes.length - offset));
}

function read(fd, buffer, ...rest) {
  if (!ArrayBuffer.isView(buffer)) throw require('errors').badType('buffer', 'an instance of Buffer, TypedArray, or DataView', buffer);
  const { offset, length, position } = Object(rest[0]) === rest[0] ? rest[0] : { offset: rest[0], length: rest[1], position: rest[2] };
  const part = span(toBytes(buffer), offset, length);
  const start = Number(position ?? -1);
  // One call moves at most IO_MAX, where Linux would fill the buffer from a file.
  for (let done = 0; ; ) {
    const size = must(sys(abi.SYS_READ, toDescriptor(fd), part.subarray(done), start < 0 ? -1 : start + done), 'read');
    done += size;
    if (size < abi.IO_MAX) return done;
  }
}

function writeFileWith(defaultFlag) {
  return (file, data, options) => {
    const { encoding, flag = defaultFlag, mode } = toOptions(options);
    const bytes = toBytes(data, encoding);
    withFile(file, flag, mode, (fd) => writeAll(fd, bytes));
  };
}

function copyFile(source, target, mode) {
  const [from, to] = [toPath(source, 'src'), toPath(target, 'dest')];
  const attempt = (result) => must(result, 'copyfile', from, to);
  if (attempt(typeAt(from)) === abi.TYPE_DIRECTORY) attempt(-abi.EISDIR);
  const permissions = lastMode();
  try {
    // Read first, so that a file copied onto itself is not emptied.
    calls.writeFile(to, calls.readFile(from), { flag: mode & constants.COPYFILE_EXCL ? 'wx' : 'w', mode: permissions });
  } catch (error) {
    throw error.syscall ? systemError(error.code, 'copyfile', from, to) : error;
  }
  attempt(sys(abi.SYS_CHMOD, to, permissions));
}

const onPath = (number, syscall, argument = 0) => (path) => void must(sys(number, (path = toPath(path)), argument), syscall, path);

function onTwoPaths(number, syscall, firstName, secondName) {
  return (first, second) => void must(sys(number, (first = toPath(first, firstName)), (second = toPath(second, secondName))), syscall, first, second);
}

function setTimes(flags, syscall) {
  return (path, atime, mtime) => void must(sys(abi.SYS_UTIMES, (path = toPath(path)), flags, toNanoseconds(atime), toNanoseconds(mtime)), syscall, path);
}

function askPath(number, syscall) {
  return (path, options) => {
    const answer = must(native.fetch(number, (path = toPath(path))), syscall, path);
    return fromBytes(native.encode(answer), toOptions(options).encoding ?? 'utf8');
  };
}

const checkOpen = (syscall) => (fd) => void must(sys(abi.SYS_FSTAT, toDescriptor(fd), raw), syscall);

const calls = {
  read,
  write,
  readdir,
  copyFile,
  writeFile: writeFileWith('w'),
  appendFile: writeFileWith('a'),
  stat: statWith(0, 'stat'),
  lstat: statWith(abi.O_NOFOLLOW, 'lstat'),
  unlink: onPath(abi.SYS_REMOVE, 'unlink'),
  rename: onTwoPaths(abi.SYS_RENAME, 'rename', 'oldPath', 'newPath'),
  link: onTwoPaths(abi.SYS_LINK, 'link', 'existingPath', 'newPath'),
  symlink: onTwoPaths(abi.SYS_SYMLINK, 'symlink', 'target', 'path'),
  readlink: askPath(abi.SYS_READLINK, 'readlink'),
  realpath: askPath(abi.SYS_REALPATH, 'lstat'),
  utimes: setTimes(0, 'utime'),
  lutimes: setTimes(abi.O_NOFOLLOW, 'lutime'),
  futimes: (fd, atime, mtime) => calls.utimes(pathOf(fd, 'futime'), atime, mtime),
  chmod: (path, mode) => onPath(abi.SYS_CHMOD, 'chmod', toMode(mode))(path),
  fchmod: (fd, mode) => calls.chmod(pathOf(fd, 'fchmod'), mode),
  fsync: checkOpen('fsync'),
  fdatasync: checkOpen('fdatasync'),
  truncate: (path, size) => withFile(path, 'r+', 0, (fd) => calls.ftruncate(fd, size)),
  ftruncate: (fd, size = 0) => void must(sys(abi.SYS_TRUNCATE, toDescriptor(fd), Math.max(size, 0)), 'ftruncate'),
  writev: (fd, buffers, position) => write(fd, require('io').concat(buffers.map((part) => toBytes(part))), { position }),
  readv: (fd, buffers, position) => buffers.reduce((done, part) => done + read(fd, part, { position: typeof position === 'number' ? position + done : -1 }), 0),
  rm: (path, options) => require('fs/trees').remove(toPath(path), options),
  cp: (source, target, options) => require('fs/trees').copy(toPath(source, 'src'), toPath(target, 'dest'), options),
  opendir: (path, options) => require('fs/handles').openFolder(toPath(path), options),
  glob: (pattern, options) => require('fs/glob').find(pattern, options),

  open(path, flags, mode) {
    const fd = openPath((path = toPath(path)), toFlags(flags ?? 'r'), toMode(mode, 0o666));
    openPaths()[fd] = require('node/path').resolve(path);
    return fd;
  },

  close(fd) {
    must(sys(abi.SYS_CLOSE, toDescriptor(fd)), 'close');
    openPaths()[fd] = undefined;
  },

  fstat(fd, options) {
    checkOpen('fstat')(fd);
    return new Stats(options?.bigint);
  },

  readFile(file, options) {
    const { encoding, flag = 'r' } = toOptions(options);
    return fromBytes(withFile(file, flag, 0o666, (fd) => readAll(fd, sys(abi.SYS_FSTAT, fd, raw) < 0 ? 0 : lastSize())), encoding);
  },

  access(path, wanted = 0) {
    must(typeAt((path = toPath(path))), 'access', path);
    if (wanted & ~(lastMode() >> 6) & 7) must(-abi.EACCES, 'access', path);
  },

  mkdir(path, options) {
    const { recursive, mode } = Object(options) === options ? options : { mode: options };
    path = toPath(path);
    return recursive ? makeFolders(path, toMode(mode, 0o777), path) : onPath(abi.SYS_MKDIR, 'mkdir', toMode(mode, 0o777))(path);
  },

  rmdir(path, options) {
    if (options?.recursive && typeAt(toPath(path), abi.O_NOFOLLOW) === abi.TYPE_DIRECTORY) calls.rm(path, options);
    else onPath(abi.SYS_REMOVE, 'rmdir', abi.O_DIRECTORY)(path);
  },

  mkdtemp(prefix) {
    for (prefix = toPath(prefix, 'prefix'); ; ) {
      const path = prefix + Math.random().toString(36).slice(2, 8).padEnd(6, '0');
      const result = sys(abi.SYS_MKDIR, path, 0o700);
      if (result === -abi.EEXIST) continue;
      must(result, 'mkdtemp', `${prefix}XXXXXX`);
      return path;
    }
  },
};

module.exports = { calls, list };
