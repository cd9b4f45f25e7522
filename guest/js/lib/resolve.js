// From a specifier to a file, by Node's rules. `import` is as lenient as `require` about endings and index files.
'use strict';

const abi = require('abi');
const builtins = require('builtins');
const { calls, list } = require('fs/calls');
const { typeAt } = require('fs/stats');
const path = require('node/path');

const ENDINGS = ['', '.js', '.json', '.mjs', '.cjs', '.ts'];

const manifests = native.perRun(() => new Map());
const fail = (code, message) => Object.assign(new Error(message), { code });
const isFile = (file) => typeAt(file) === abi.TYPE_FILE;

function readJson(file) {
  try {
    return JSON.parse(calls.readFile(file, 'utf8').replace(/^\ufeff/, ''));
  } catch (error) {
    error.message = `${file}: ${error.message}`;
    throw error;
  }
}

function manifestIn(folder) {
  const file = path.join(folder, 'package.json');
  if (!manifests().has(file) && isFile(file)) manifests().set(file, readJson(file));
  return manifests().get(file);
}

function* ancestors(folder) {
  for (; folder !== '/'; folder = path.dirname(folder)) yield folder;
  yield folder;
}

// Returns [folder, manifest] of the package that the folder is in.
function scopeOf(start) {
  for (const folder of ancestors(start)) {
    if (folder.endsWith('/node_modules')) break;
    const manifest = manifestIn(folder);
    if (manifest) return [folder, manifest];
  }
  return [start, {}];
}

// TypeScript imports a.ts as a.js.
const asFile = (base) => [...ENDINGS.map((ending) => base + ending), base.replace(/(?<=\.[cm]?)js$/, 'ts')].find(isFile);

function asFolder(folder) {
  const main = manifestIn(folder)?.main;
  const start = typeof main === 'string' && path.resolve(folder, main);
  return (start && (asFile(start) ?? asFile(`${start}/index`))) || asFile(`${folder}/index`);
}

// Returns null where the package forbids the path, and undefined where no condition holds.
function pickTarget(target, condition) {
  if (typeof target === 'string' || target === null) return target;
  const isChosen = (key) => Array.isArray(target) || ['node', 'default', condition].includes(key);
  for (const key of Object.keys(target).filter(isChosen)) {
    const picked = pickTarget(target[key], condition);
    if (picked !== undefined) return picked;
  }
  return undefined;
}

function mapThrough(table, key, condition) {
  if (Object.hasOwn(table, key)) return pickTarget(table[key], condition);
  const matches = ([head, tail]) => tail !== undefined && key.length > head.length + tail.length && key.startsWith(head) && key.endsWith(tail);
  const [best] = Object.keys(table)
    .map((pattern) => pattern.split('*'))
    .filter(matches)
    .sort((a, b) => b[0].length - a[0].length || b[1].length - a[1].length);
  return best && pickTarget(table[best.join('*')], condition)?.replaceAll('*', key.slice(best[0].length, key.length - best[1].length));
}

function exported(folder, exports, subpath, condition) {
  const hasPaths = Object(exports) === exports && Object.keys(exports)[0]?.startsWith('.');
  const target = mapThrough(hasPaths ? exports : { '.': exports }, subpath, condition);
  if (target) return asFile(path.resolve(folder, target));
  const what = subpath === '.' ? 'No "exports" main defined' : `Package subpath '${subpath}' is not defined by "exports"`;
  throw fail('ERR_PACKAGE_PATH_NOT_EXPORTED', `${what} in ${folder}/package.json`);
}

function inPackages(specifier, start, condition) {
  const [, name, rest] = /^((?:@[^/]*\/)?[^/]*)(.*)$/s.exec(specifier);
  const [scope, own] = scopeOf(start);
  if (own.name === name && own.exports) return exported(scope, own.exports, `.${rest}`, condition);
  for (const ancestor of ancestors(start)) {
    const folder = path.join(ancestor, 'node_modules', name);
    const exports = manifestIn(folder)?.exports;
    const found = exports ? exported(folder, exports, `.${rest}`, condition) : (asFile(folder + rest) ?? asFolder(folder + rest));
    if (found) return found;
  }
  return undefined;
}

function imported(specifier, start, condition) {
  const [scope, { imports = {} }] = scopeOf(start);
  const target = mapThrough(imports, specifier, condition);
  if (!target) throw fail('ERR_PACKAGE_IMPORT_NOT_DEFINED', `Package import specifier "${specifier}" is not defined in ${scope}/package.json`);
  return locate(target, scope, condition);
}

const isPath = (specifier) => /^(\/|\.\.?(\/|$))/.test(specifier);

function locate(specifier, start, condition) {
  if (specifier.startsWith('file:')) return asFile(require('node/url').fileURLToPath(specifier));
  if (specifier.startsWith('#')) return imported(specifier, start, condition);
  if (!isPath(specifier)) return inPackages(specifier, start, condition);
  const base = path.resolve(start, specifier);
  return (specifier.endsWith('/') ? undefined : asFile(base)) ?? asFolder(base);
}

function namesIn(folder) {
  const names = typeAt(folder) === abi.TYPE_DIRECTORY ? list(folder).map(([name]) => name).filter((name) => name[0] !== '.') : [];
  return names.length > 40 ? [...names.slice(0, 40), '...'] : names;
}

function whatThereIs(specifier, start) {
  if (isPath(specifier)) {
    const folder = path.dirname(path.resolve(start, specifier));
    return `${folder} has ${namesIn(folder).join(', ') || 'no files'}.`;
  }
  const packages = [...ancestors(start)].flatMap((folder) => namesIn(path.join(folder, 'node_modules')));
  const builtIn = builtins.NAMES.filter((name) => !name.includes('/')).join(', ');
  return `Packages cannot be installed here. Present: ${packages.join(', ') || 'none'}. Built in: ${builtIn}.`;
}

// `condition` is 'require' or 'import'. Returns a real path.
function resolve(specifier, start, condition) {
  const found = locate(specifier, start, condition);
  if (found) return calls.realpath(found);
  const advice = builtins.adviceFor(specifier);
  const detail = advice ? `It is not available in this sandbox: ${advice}.` : whatThereIs(specifier, start);
  if (!advice && specifier.startsWith('node:')) throw fail('ERR_UNKNOWN_BUILTIN_MODULE', `No such built-in module: ${specifier}\n${detail}`);
  throw fail(condition === 'import' ? 'ERR_MODULE_NOT_FOUND' : 'MODULE_NOT_FOUND', `Cannot find module '${specifier}'\n${detail}`);
}

module.exports = { resolve, scopeOf, readJson };
