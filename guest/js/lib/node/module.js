'use strict';

const builtins = require('builtins');
const { Module } = require('require');

function createRequire(location) {
  const path = `${location}`.startsWith('file:') ? require('node/url').fileURLToPath(`${location}`) : location;
  if (typeof path !== 'string' || !path.startsWith('/')) {
    throw require('errors').badValue('filename', location, 'must be a file URL object, file URL string, or absolute path string');
  }
  return new Module(path.endsWith('/') ? `${path}index.js` : path).require;
}

module.exports = Object.assign(Module, { Module, createRequire, isBuiltin: builtins.has, builtinModules: [...builtins.NAMES] });
native.defineLazily(Module, 'register SourceMap findSourceMap', (name) => require('errors').absent(`module.${name}`, 'there are no loader hooks or source maps; TypeScript runs as it is'));
