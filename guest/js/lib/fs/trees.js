// fs.rm and fs.cp.
'use strict';

const abi = require('abi');
const { must } = require('io');
const { calls, list } = require('fs/calls');
const { typeAt } = require('fs/stats');
const { dirname, join, resolve } = require('node/path');

function refusal(code, summary, syscall, cause, detail, path) {
  const message = `${summary}: ${syscall} returned ${cause} (${detail}) ${path}`;
  return require('errors').coded(Error, code, message, { name: 'SystemError', errno: require('errno')[cause][0], syscall, path });
}

function removeTree(path, type) {
  if (type !== abi.TYPE_DIRECTORY) return calls.unlink(path);
  for (const [name, innerType] of list(path)) removeTree(`${path}/${name}`, innerType);
  return calls.rmdir(path);
}

exports.remove = (path, { force, recursive } = {}) => {
  const type = typeAt(path, abi.O_NOFOLLOW);
  if (force && (type === -abi.ENOENT || type === -abi.ENOTDIR)) return;
  if (must(type, 'lstat', path) === abi.TYPE_DIRECTORY && !recursive) {
    throw refusal('ERR_FS_EISDIR', 'Path is a directory', 'rm', 'EISDIR', 'is a directory', path);
  }
  removeTree(path, type);
};

function checkKinds(from, to, type, existing, options) {
  const isFolder = type === abi.TYPE_DIRECTORY;
  if (isFolder && !options.recursive) {
    throw refusal('ERR_FS_EISDIR', 'Path is a directory', 'cp', 'EISDIR', `${from} is a directory (not copied)`, from);
  }
  if (existing < 0 || isFolder === (existing === abi.TYPE_DIRECTORY)) return;
  const [code, cause] = isFolder ? ['DIR_TO_NON_DIR', 'EISDIR'] : ['NON_DIR_TO_DIR', 'ENOTDIR'];
  const summary = `Cannot overwrite ${isFolder ? 'non-directory with directory' : 'directory with non-directory'}`;
  throw refusal(`ERR_FS_CP_${code}`, summary, 'cp', cause, `cannot overwrite ${to} with ${from}`, to);
}

function copyLeaf(from, to, type, exists, { force = true, errorOnExist, preserveTimestamps, verbatimSymlinks }) {
  if (exists && !force) {
    if (errorOnExist) throw refusal('ERR_FS_CP_EEXIST', 'Target already exists', 'cp', 'EEXIST', `${to} already exists`, to);
    return;
  }
  if (exists) calls.unlink(to);
  if (type === abi.TYPE_SYMLINK) {
    const target = calls.readlink(from);
    return void calls.symlink(verbatimSymlinks ? target : resolve(dirname(from), target), to);
  }
  const { atime, mtime } = calls.stat(from);
  calls.copyFile(from, to);
  if (preserveTimestamps) calls.utimes(to, atime, mtime);
}

// Yields what the filter returns, and is sent it back, so that the asynchronous forms can await it.
function* copyTree(from, to, options) {
  if (options.filter && !(yield options.filter(from, to))) return;
  const flags = options.dereference ? 0 : abi.O_NOFOLLOW;
  const [type, existing] = [must(typeAt(from, flags), 'lstat', from), typeAt(to, flags)];
  const stat = options.dereference ? calls.stat : calls.lstat;
  const [source, target] = [stat(from), existing > 0 && stat(to)];
  const isSame = target && source.ino === target.ino && source.dev === target.dev;
  if (isSame || (type === abi.TYPE_DIRECTORY && resolve(to).startsWith(`${resolve(from)}/`))) {
    const detail = isSame ? 'src and dest cannot be the same' : `cannot copy ${from} to a subdirectory of self ${to}`;
    throw refusal('ERR_FS_CP_EINVAL', 'Invalid src or dest', 'cp', 'EINVAL', detail, to);
  }
  checkKinds(from, to, type, existing, options);
  calls.mkdir(type === abi.TYPE_DIRECTORY ? to : dirname(to), { recursive: true });
  if (type !== abi.TYPE_DIRECTORY) return copyLeaf(from, to, type, existing > 0, options);
  for (const [name] of list(from)) yield* copyTree(join(from, name), join(to, name), options);
  if (existing < 0) calls.chmod(to, source.mode);
}

// Returns a promise only if the filter does.
exports.copy = (from, to, options = {}) => {
  const steps = copyTree(from, to, options);
  const proceed = (answer) => {
    for (let step = steps.next(answer); !step.done; step = steps.next(step.value)) {
      if (typeof step.value?.then === 'function') return step.value.then(proceed);
    }
    return undefined;
  };
  return proceed();
};
