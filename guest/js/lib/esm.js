// `import`: finds and links ES modules, and gives other modules the look of one.
'use strict';

const builtins = require('builtins');

// By file name: {filename, handle, values?, isLinked}. Only a real ES module has no `values`, which are its exports.
const records = new Map();
const metas = new Map();
let unfinished = 0;

native.onEndRun(() => {
  for (const filename of records.keys()) {
    if (unfinished || !filename.includes('/node_modules/')) records.delete(filename);
  }
  metas.clear();
  unfinished = 0;
});

// The library's and the scripts' code has a name that is no file.
const filenameOf = (name) => (records.has(name) || name in require('commonjs').cache ? name : require('require').mainModule().filename);
const folderOf = (name) => require('node/path').dirname(filenameOf(name));

// Lazy properties are read here, so a module's rarer parts load only for `import *` or if they are named.
function valuesOf(exports, names) {
  const values = { __proto__: null };
  if (Object(exports) === exports) for (const name of names ?? Object.keys(exports)) if (name in exports) values[name] = exports[name];
  values.default = exports;
  return values;
}

function remember(filename, record) {
  native.needEndRun();
  records.set(filename, Object.assign(record, { filename }));
  return record;
}

const wrap = (filename, exports) => remember(filename, { values: valuesOf(exports) });
const handleOf = (record) => (record.handle ??= native.moduleFrom(record.filename, record.values));

// CommonJS that a module imports runs here, before the module's other imports do, since only then are its names known.
function loadFile(filename, added, code) {
  if (records.has(filename)) return records.get(filename);
  const commonjs = require('commonjs');
  if (!filename.endsWith('.json') && (code || !(filename in commonjs.cache))) code ??= commonjs.compile(filename);
  if (!code?.esm) return wrap(filename, commonjs.loadFile(filename, undefined, code));
  const [handle, ...specifiers] = code.esm;
  const record = remember(filename, { handle, dependencies: undefined });
  added.push(filename);
  record.dependencies = specifiers.map((specifier) => load(specifier, filename, added));
  native.linkModule(handle, record.dependencies.map(handleOf));
  return record;
}

function load(specifier, importer, added) {
  if (!builtins.has(specifier)) return loadFile(require('resolve').resolve(specifier, folderOf(importer), 'import'), added);
  const name = specifier.replace(/^(node:)?/, 'node:');
  return records.get(name) ?? wrap(name, builtins.find(specifier));
}

// Keeps all of a graph or none of it.
function loadGraph(loadRoot) {
  const added = [];
  native.needEndRun();
  unfinished++;
  try {
    return loadRoot(added);
  } catch (error) {
    for (const filename of added) records.delete(filename);
    throw error;
  } finally {
    unfinished--;
  }
}

function checkLinked(record, seen = new Set()) {
  if (record.values || record.hasRun || seen.has(record)) return;
  if (!record.dependencies) throw new Error(`Cannot require() ES module ${record.filename} in a cycle; use import() instead`);
  seen.add(record);
  for (const dependency of record.dependencies) checkLinked(dependency, seen);
}

// A module that fails or is stopped leaves `unfinished` above zero, so that the next run starts afresh.
function evaluate(record) {
  checkLinked(record);
  native.needEndRun();
  unfinished++;
  const promise = native.runModule(handleOf(record));
  record.hasRun = true;
  promise.then(() => unfinished--, () => {});
  return promise;
}

async function importFrom(importer, specifier) {
  const text = `${specifier}`;
  await undefined;
  const record = loadGraph((added) => load(text, importer, added));
  await evaluate(record);
  return native.namespaceOf(record.handle);
}

function requireFile(filename, code) {
  const record = loadGraph((added) => loadFile(filename, added, code));
  const [state, result] = native.peek(evaluate(record));
  if (state === 2) throw result;
  if (state === 1) return native.namespaceOf(record.handle);
  const message = `require() cannot be used on ${filename}, which has a top-level await. Use import() instead.`;
  throw require('errors').coded(Error, 'ERR_REQUIRE_ASYNC_MODULE', message);
}

function bindAll(source, specifier, pairs, isLive) {
  for (let i = 0; i < pairs.length; i += 2) {
    const [name, local] = [pairs[i], pairs[i + 1]];
    if (name !== '*' && !(name in source)) throw new SyntaxError(`The requested module '${specifier}' does not provide an export named '${name}'`);
    if (name === '*') native.bind(local, source, false);
    else native.bind(local, isLive ? () => source[name] : source[name], isLive);
  }
}

// An error of the loader's own has no frames, so it gets the line of the statement.
function blame(error, line) {
  if (error instanceof Error && !String(error.stack).includes(`${native.scriptName()}:`)) error.stack += `\n    at ${native.scriptName()}:${line}`;
  return error;
}

// Binds what a script imports, and then starts it. guest/js/engine.h describes `imports`.
async function runScript(script, imports) {
  for (const [line, specifier, ...pairs] of imports) {
    try {
      const names = pairs.filter((_, i) => i % 2 === 0);
      const isSimple = builtins.has(specifier) && !names.includes('*');
      const source = isSimple ? valuesOf(builtins.find(specifier), names) : await importFrom(native.scriptName(), specifier);
      bindAll(source, specifier, pairs, !isSimple);
    } catch (error) {
      throw blame(error, line);
    }
  }
  return script.call(globalThis);
}

function metaOf(name) {
  native.needEndRun();
  if (!metas.has(name)) {
    const { pathToFileURL } = require('node/url');
    const [filename, dirname] = [filenameOf(name), folderOf(name)];
    const resolve = (specifier) =>
      builtins.has(specifier) ? specifier.replace(/^(node:)?/, 'node:') : pathToFileURL(require('resolve').resolve(specifier, dirname, 'import')).href;
    metas.set(name, { __proto__: null, dirname, filename, main: !records.has(name) || name === require('require').main().filename, resolve, url: pathToFileURL(filename).href });
  }
  return metas.get(name);
}

const has = (filename) => records.has(filename) && !records.get(filename).values;

module.exports = { has, importFrom, requireFile, runScript, metaOf };
