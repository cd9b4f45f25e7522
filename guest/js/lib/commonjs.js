// Loads files for `require`, and for `import` when they are not ES modules.
'use strict';

const { calls } = require('fs/calls');
const { dirname, extname } = require('node/path');
const { Module, main, mainModule } = require('require');
const { readJson, resolve, scopeOf } = require('resolve');

const cache = { __proto__: null };

// Each run reads the script's own files afresh, since they are likely to have changed. Packages are kept.
const isKept = (filename) => filename.includes('/node_modules/');

native.onEndRun(() => {
  const wasStopped = Object.values(cache).some((module) => !module.loaded);
  for (const filename in cache) if (wasStopped || !isKept(filename)) delete cache[filename];
});

// Returns the file as {commonjs: function} or {esm: what native.compile gives}.
function compile(filename) {
  const ending = extname(filename);
  const source = calls.readFile(filename, 'utf8');
  const text = /^\.[cm]?ts$/.test(ending) ? require('typescript').strip(source, filename) : source;
  if (ending === '.node') throw require('errors').unavailable(filename, 'native add-ons cannot run; use a package in plain JavaScript');
  const isCommon = ending === '.cjs' || ending === '.cts';
  const isModule = ending === '.mjs' || ending === '.mts' || (!isCommon && scopeOf(dirname(filename))[1].type === 'module');
  if (isModule) return { esm: native.compile(native.MODULE, text, filename) };
  try {
    return { commonjs: native.compile(native.COMMONJS, text, filename) };
  } catch (error) {
    if (isCommon || !(error instanceof SyntaxError) || !/\b(import|export|await)\b/.test(text)) throw error;
    return { esm: native.compile(native.MODULE, text, filename) };
  }
}

// `code` is what compile() gave, if it has been called.
function loadFile(filename, parent, code) {
  if (filename in cache) return cache[filename].exports;
  if (filename === main().filename && !code) return mainModule().exports;
  native.needEndRun();
  const module = (cache[filename] = new Module(filename, parent));
  try {
    if (filename.endsWith('.json')) module.exports = readJson(filename);
    else if (require('esm').has(filename) || (code ??= compile(filename)).esm) module.exports = require('esm').requireFile(filename, code);
    else code.commonjs.call(module.exports, module.exports, module.require, module, filename, module.path);
  } catch (error) {
    delete cache[filename];
    throw error;
  }
  module.loaded = true;
  parent?.children.push(module);
  return module.exports;
}

const load = (specifier, parent) => loadFile(resolve(specifier, parent.path, 'require'), parent);

module.exports = { cache, isKept, compile, load, loadFile };
