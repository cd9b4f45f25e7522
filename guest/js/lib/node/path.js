'use strict';

function check(path, name = 'path') {
  if (typeof path !== 'string') throw require('errors').badType(name, 'of type string', path);
  return path;
}

const isAbsolute = (path) => check(path).startsWith('/');

function segmentsOf(path) {
  const segments = [];
  for (const segment of path.split('/')) {
    if (segment === '..' && segments.length && segments.at(-1) !== '..') segments.pop();
    else if (segment === '..' ? !path.startsWith('/') : segment && segment !== '.') segments.push(segment);
  }
  return segments;
}

function normalize(path) {
  const body = segmentsOf(check(path)).join('/');
  const end = path.endsWith('/') ? '/' : '';
  return isAbsolute(path) ? `/${body && body + end}` : (body || '.') + end;
}

const join = (...paths) => normalize(paths.filter((path) => check(path)).join('/'));

function resolve(...paths) {
  const start = paths.findLastIndex((path, i) => check(path, `paths[${i}]`).startsWith('/'));
  return `/${segmentsOf((start < 0 ? [require('io').cwd(), ...paths] : paths.slice(start)).join('/')).join('/')}`;
}

function relative(from, to) {
  const [source, target] = [check(from, 'from'), check(to, 'to')].map((path) => segmentsOf(resolve(path)));
  let shared = 0;
  while (shared < source.length && source[shared] === target[shared]) shared++;
  return [...source.slice(shared).fill('..'), ...target.slice(shared)].join('/');
}

// Returns where the last segment starts and ends.
function lastSegment(path) {
  let end = check(path).length;
  while (path[end - 1] === '/') end--;
  return [end && path.lastIndexOf('/', end - 1) + 1, end];
}

function dirname(path) {
  const [start] = lastSegment(path);
  if (start <= 1) return isAbsolute(path) ? '/' : '.';
  return start === 2 && isAbsolute(path) ? '//' : path.slice(0, start - 1);
}

function basename(path, suffix = '') {
  const base = path === check(suffix, 'suffix') ? '' : check(path).slice(...lastSegment(path));
  return suffix && base !== suffix && base.endsWith(suffix) ? base.slice(0, -suffix.length) : base;
}

function extname(path) {
  const base = basename(path);
  const dot = base.lastIndexOf('.');
  return dot > 0 && base !== '..' ? base.slice(dot) : '';
}

function parse(path) {
  const [root, base, ext] = [isAbsolute(path) ? '/' : '', basename(path), extname(path)];
  const [start] = lastSegment(path);
  return { root, dir: start > 1 ? path.slice(0, start - 1) : root, base, ext, name: base.slice(0, base.length - ext.length) };
}

function format(parts) {
  const { root = '', dir, name = '', ext = '' } = require('errors').check(parts, 'object', 'pathObject');
  const base = parts.base || name + (ext && !ext.startsWith('.') ? `.${ext}` : ext);
  return dir && dir !== root ? `${dir}/${base}` : root + base;
}

module.exports = {
  resolve, normalize, isAbsolute, join, relative, dirname, basename, extname, format, parse,
  toNamespacedPath: (path) => path,
  matchesGlob: (path, pattern) => require('fs/glob').toRegExp(check(pattern, 'pattern')).test(check(path)),
  sep: '/',
  delimiter: ':',
};
module.exports.posix = module.exports;
native.defineLazily(module.exports, 'win32', () => {
  const win32 = { sep: '\\', delimiter: ';' };
  const names = 'resolve normalize isAbsolute join relative dirname basename extname format parse';
  require('errors').defineAbsent(win32, 'path.win32', names, 'turn each \\ into / and use path');
  return win32;
});
