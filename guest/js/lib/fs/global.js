// The global `fs`: the fs module, except that a function that is given no callback returns a promise.
'use strict';

const fs = require('node/fs');
const { calls } = require('fs/calls');

for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(fs))) {
  if (value === undefined) native.defineLazily(exports, name, () => fs[name], true);
  else exports[name] = value;
}

for (const name of Object.keys(calls)) {
  const promised = (...args) => fs.promises[name]?.(...args) ?? require('fs/later').promiseOf(() => calls[name](...args));
  exports[name] = (...args) => (typeof args.at(-1) === 'function' ? fs[name] : promised)(...args);
}

exports.exists = (path, callback) => (callback ? fs.exists(path, callback) : Promise.resolve(fs.existsSync(path)));
