'use strict';

const { calls } = require('fs/calls');
const { constants, toPath } = require('fs/arguments');
const { Stats, Dirent, typeAt } = require('fs/stats');

const PROMISIFY = Symbol.for('nodejs.util.promisify.custom');

function takeCallback(args) {
  const callback = args.pop();
  if (typeof callback !== 'function') throw require('errors').badType('cb', 'of type function', callback);
  return callback;
}

function withCallback(name) {
  return (...args) => {
    const callback = name === 'close' && args.length < 2 ? () => {} : takeCallback(args);
    if (name === 'read' && !ArrayBuffer.isView(args[1])) args.splice(1, 0, args[1]?.buffer ?? require('io').fromBytes(new Uint8Array(1 << 14)));
    const succeed = (result) => {
      if (/^(read|write)v?$/.test(name)) callback(null, result, args[1]);
      else if (result === undefined) callback(null);
      else callback(null, result);
    };
    require('fs/later').callLater(() => calls[name](...args), succeed, callback);
  };
}

function existsSync(path) {
  try {
    return typeAt(toPath(path)) > 0;
  } catch {
    return false;
  }
}

for (const name in calls) {
  exports[`${name}Sync`] = calls[name];
  exports[name] = withCallback(name);
}

const { F_OK, R_OK, W_OK, X_OK } = constants;
Object.assign(exports, {
  constants, F_OK, R_OK, W_OK, X_OK, Stats, Dirent, existsSync,
  exists: (path, callback) => require('fs/later').callLater(() => existsSync(path), takeCallback([callback])),
  openAsBlob: async (path, options) => new (require('web/blobs').Blob)([calls.readFile(path)], options),
  createReadStream: (path, options) => new exports.ReadStream(path, options),
  createWriteStream: (path, options) => new exports.WriteStream(path, options),
});

exports.realpath.native = exports.realpath;
exports.realpathSync.native = exports.realpathSync;
exports.exists[PROMISIFY] = async (path) => existsSync(path);
exports.read[PROMISIFY] = async (...args) => ({ bytesRead: calls.read(...args), buffer: args[1] });
exports.write[PROMISIFY] = async (...args) => ({ bytesWritten: calls.write(...args), buffer: args[1] });

native.defineLazily(exports, 'promises', () => require('node/fs/promises'), true);
native.defineLazily(exports, 'ReadStream WriteStream', (name) => require('fs/streams')[name], true);
native.defineLazily(exports, 'Dir', (name) => require('fs/handles')[name], true);
native.defineLazily(exports, 'watch watchFile unwatchFile chown chownSync fchown fchownSync lchown lchownSync statfs statfsSync', (name) => require('fs/absent')[name], true);
