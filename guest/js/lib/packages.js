// Loads the npm packages that are built in. deps.toml pins them, and guest.mk makes their files assets under npm/.
'use strict';

// Returns the exports of npm/NAME.js. `substitutes` maps a specifier to a function that gives what stands for it.
// A package's files need each other in cycles, so each call has a cache of its own, which a stopped run just drops.
exports.load = (name, substitutes = {}) => {
  const modules = new Map();
  const loadAsset = (asset) => {
    if (modules.has(asset)) return modules.get(asset).exports;
    const module = { exports: {} };
    modules.set(asset, module);
    const inner = (specifier) =>
      Object.hasOwn(substitutes, specifier) ? substitutes[specifier]() : loadAsset(require('node/path').join(asset, '..', specifier.replace(/\.js$/, '')));
    const body = native.load(asset);
    if (!body) throw new Error(`no built-in module "${asset}"`);
    body.call(module.exports, module, module.exports, inner);
    return module.exports;
  };
  return loadAsset(`npm/${name}`);
};
