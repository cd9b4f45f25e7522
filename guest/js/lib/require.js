// `require`, and the `module` of the run's own script. Files are the business of commonjs.js.
'use strict';

const builtins = require('builtins');

// `getParent` gives the module that the function belongs to.
function makeRequire(getParent) {
  const commonjs = () => require('commonjs');

  function load(specifier) {
    if (typeof specifier !== 'string') throw require('errors').badType('id', 'of type string', specifier);
    return builtins.find(specifier) ?? commonjs().load(specifier, getParent());
  }

  load.resolve = (specifier, options) =>
    builtins.has(specifier) ? specifier : require('resolve').resolve(specifier, options?.paths?.[0] ?? getParent().path, 'require');
  return Object.defineProperties(load, {
    name: { value: 'require' },
    main: { get: mainModule, enumerable: true },
    cache: { get: () => commonjs().cache, enumerable: true },
  });
}

class Module {
  constructor(filename, parent) {
    const path = require('node/path').dirname(filename);
    Object.assign(this, { id: filename, path, exports: {}, filename, loaded: false, children: [] });
    native.define(this, 'parent', parent);
    native.define(this, 'require', makeRequire(() => this));
  }
}

// A run's script is no file of the sandbox's, so it counts as being in the working folder.
const main = native.perRun(() => ({ filename: undefined, module: undefined }));

function mainModule() {
  const { basename, resolve } = require('node/path');
  return (main().module ??= Object.assign(new Module(main().filename ?? resolve(basename(native.scriptName())), null), { id: '.' }));
}

const scriptGlobal = (name) => (name === 'module' ? mainModule() : mainModule()[{ __filename: 'filename', __dirname: 'path' }[name] ?? name]);

module.exports = { Module, main, mainModule, makeRequire, scriptGlobal, require: makeRequire(mainModule) };
