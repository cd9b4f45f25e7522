// Loads the npm packages that are built in. deps.toml pins them, and guest.mk makes their files assets under npm/.
'use strict';

function locate(from, specifier) {
  let folder = from.lastIndexOf('/');
  let start = specifier.startsWith('./') ? 2 : 0;
  for (; specifier.startsWith('../', start); start += 3) folder = from.lastIndexOf('/', folder - 1);
  return from.slice(0, folder + 1) + specifier.slice(start, specifier.endsWith('.js') ? -3 : undefined);
}

// Returns a function from NAME to the exports of npm/NAME.js. `substitute` gives what stands for a specifier, if anything.
// A package's files need each other in cycles, so each call has a cache of its own, which a stopped run just drops.
exports.open = (substitute) => {
  const modules = new Map();
  const load = (asset) => {
    if (modules.has(asset)) return modules.get(asset).exports;
    const body = native.load(asset);
    if (!body && asset.endsWith('/index')) throw new Error(`no built-in module "${asset}"`);
    const module = { exports: body ? {} : load(`${asset}/index`) };
    modules.set(asset, module);
    body?.call(module.exports, module, module.exports, (specifier) => substitute(specifier) ?? load(locate(asset, specifier)));
    return module.exports;
  };
  return (name) => load(`npm/${name}`);
};
