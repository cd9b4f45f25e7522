// fs.glob and path.matchesGlob.
'use strict';

const abi = require('abi');
const { list } = require('fs/calls');
const { Dirent, typeAt } = require('fs/stats');
const { basename, dirname, resolve } = require('node/path');

function expandBraces(pattern) {
  const group = /\{([^{}]*,[^{}]*)\}/.exec(pattern);
  if (!group) return [pattern];
  return group[1].split(',').flatMap((choice) => expandBraces(pattern.replace(group[0], () => choice)));
}

// A wildcard does not match a leading dot.
function segmentSource(segment) {
  const body = segment.replace(/\[!?[^\]]+\]|[^\w-]/gu, (token) => {
    if (token.length > 2) return token.replace('[!', '[^');
    return { '*': '[^/]*', '?': '[^/]' }[token] ?? RegExp.escape(token);
  });
  return segment.startsWith('.') ? body : `(?!\\.)${body}`;
}

function toRegExp(pattern) {
  const source = (choice) =>
    choice.split('/').map((part) => (part === '**' ? '(?:(?!\\.)[^/]*/)*' : `${segmentSource(part)}/`)).join('');
  const regExp = new RegExp(`^(?:${expandBraces(pattern).map(source).join('|')})$`, 'u');
  return { test: (path) => regExp.test(`${path}/`) };
}

function* walk(path, [segment, ...rest], cwd, isExcluded) {
  const inside = (name) => (path === '' || path === '/' ? path + name : `${path}/${name}`);
  const type = typeAt(resolve(cwd, path), segment === undefined ? abi.O_NOFOLLOW : 0);
  if (type < 0 || (path && isExcluded(path))) return;
  if (segment === undefined) return yield path || '.';
  if (type !== abi.TYPE_DIRECTORY) return;
  if (!/[*?[]/.test(segment)) return yield* walk(segment && segment !== '.' ? inside(segment) : path, rest, cwd, isExcluded);
  if (segment === '**') yield* walk(path, rest, cwd, isExcluded);
  const matcher = toRegExp(segment);
  for (const [name, innerType] of list(resolve(cwd, path)).filter(([name]) => matcher.test(name))) {
    const goesDeeper = segment === '**' && innerType === abi.TYPE_DIRECTORY;
    if (goesDeeper || segment !== '**' || !rest.length) yield* walk(inside(name), goesDeeper ? [segment, ...rest] : rest, cwd, isExcluded);
  }
}

function find(patterns, { cwd = '.', exclude, withFileTypes } = {}) {
  const excluded = Array.isArray(exclude) && exclude.map(toRegExp);
  const isExcluded = excluded ? (path) => excluded.some((matcher) => matcher.test(path)) : (exclude ?? (() => false));
  const paths = [patterns].flat().flatMap(expandBraces).flatMap((pattern) => [
    ...walk(pattern.startsWith('/') ? '/' : '', pattern.split('/'), cwd, isExcluded),
  ]);
  const toDirent = (path) => new Dirent(basename(path), typeAt(resolve(cwd, path), abi.O_NOFOLLOW), resolve(cwd, dirname(path)));
  return [...new Set(paths)].map((path) => (withFileTypes ? toDirent(path) : path));
}

module.exports = { toRegExp, find };
