// Amla's `fs`: seven async functions over text.
'use strict';

const { calls } = require('fs/calls');

const REASONS = { ENOENT: 'File not found', EACCES: 'Permission denied', EEXIST: 'Path exists', EISDIR: 'Not a file', ENOTDIR: 'Not a directory' };

function reword(error, path) {
  const code = error.code === 'EROFS' ? 'EACCES' : error.code;
  if (!Object.hasOwn(REASONS, code)) return error;
  return Object.assign(new Error(`${code}: ${REASONS[code]}: ${path}${error.code === 'EROFS' ? ' is read-only' : ''}`), { code });
}

function stat(path) {
  const stats = calls.stat(path);
  const isDirectory = stats.isDirectory();
  return { isDirectory, isFile: stats.isFile(), isSymbolicLink: false, modifiedAt: 0, size: isDirectory ? 0 : stats.size };
}

const operations = {
  readFile: (path) => calls.readFile(path, 'utf8'),
  writeFile: (path, data) => calls.writeFile(path, typeof data === 'string' ? data : JSON.stringify(data)),
  exists: (path) => calls.stat(path, { throwIfNoEntry: false }) !== undefined,
  mkdir: (path, options) => void calls.mkdir(path, { recursive: Boolean(options?.recursive) }),
  readdir: (path) => calls.readdir(path),
  unlink: (path) => (calls.lstat(path).isDirectory() ? calls.rmdir(path) : calls.unlink(path)),
  stat,
};

for (const [name, operate] of Object.entries(operations)) {
  exports[name] = async (path, more) => {
    try {
      return operate(path, more) ?? null;
    } catch (error) {
      throw reword(error, path);
    }
  };
}

for (const name of Object.keys(operations)) {
  exports[`${name}Sync`] = () => {
    throw new Error(`Use: await fs.${name}(${name === 'writeFile' ? 'path, data' : 'path'})`);
  };
}
