'use strict';

const { calls } = require('fs/calls');
const { promiseOf } = require('fs/later');

const NAMES =
  'access appendFile chmod copyFile cp link lstat lutimes mkdir mkdtemp opendir readFile readdir readlink realpath ' +
  'rename rm rmdir stat symlink truncate unlink utimes';

for (const name of NAMES.split(' ')) exports[name] = (...args) => promiseOf(() => calls[name](...args));

async function collect(source, options) {
  const { concat, toBytes } = require('io');
  const { encoding } = require('fs/arguments').toOptions(options);
  const chunks = [];
  for await (const chunk of source) chunks.push(toBytes(chunk, encoding));
  return concat(chunks);
}

exports.writeFile = (file, data, options) => {
  const isIterable = typeof data === 'object' && !ArrayBuffer.isView(data) && (data?.[Symbol.iterator] || data?.[Symbol.asyncIterator]);
  if (isIterable) return collect(data, options).then((bytes) => calls.writeFile(file, bytes, options));
  return promiseOf(() => calls.writeFile(file, data, options));
};

exports.open = (...args) => promiseOf(() => new (require('fs/handles').FileHandle)(calls.open(...args)));

exports.glob = async function* glob(pattern, options) {
  yield* calls.glob(pattern, options);
};

exports.constants = require('fs/arguments').constants;
native.defineLazily(exports, 'watch chown lchown statfs', (name) => require('fs/absent')[name], true);
