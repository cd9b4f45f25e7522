'use strict';

const { format } = require('inspect');
const inspect = require('inspect/public');

const CUSTOM = Symbol.for('nodejs.util.promisify.custom');
const check = (...args) => require('errors').check(...args);
const imitate = (wrapper, original) => Object.defineProperty(wrapper, 'name', { value: original.name });

function promisify(original) {
  if (check(original, 'function', 'original')[CUSTOM]) return original[CUSTOM];
  function promised(...args) {
    return new Promise((resolve, reject) => original.call(this, ...args, (error, value) => (error ? reject(error) : resolve(value))));
  }
  native.define(promised, CUSTOM, promised);
  return imitate(promised, original);
}
promisify.custom = CUSTOM;

function callbackify(original) {
  check(original, 'function', 'original');
  return function (...args) {
    const callback = check(args.pop(), 'function', 'last argument').bind(this);
    const { nextTick } = require('ticks');
    const falsy = (reason) => require('errors').coded(Error, 'ERR_FALSY_VALUE_REJECTION', 'Promise was rejected with falsy value', { reason });
    original.apply(this, args).then((value) => nextTick(callback, null, value), (reason) => nextTick(callback, reason || falsy(reason)));
  };
}

function inherits(child, parent) {
  native.define(child, 'super_', check(parent, 'function', 'superCtor'));
  Object.setPrototypeOf(child.prototype, parent.prototype);
}

function deprecate(original, message, code) {
  let hasWarned = false;
  return function deprecated(...args) {
    if (!hasWarned) require('node/process').emitWarning(message, 'DeprecationWarning', code);
    hasWarned = true;
    return new.target ? Reflect.construct(original, args, new.target) : original.apply(this, args);
  };
}

function debuglog(section) {
  const { env, pid } = require('node/process');
  const enabled = (env.NODE_DEBUG ?? '').toUpperCase().split(',').includes(section.toUpperCase());
  const log = (...values) => void (enabled && native.print(2, `${section.toUpperCase()} ${pid}:`, format(undefined, values)));
  return Object.assign(log, { enabled });
}

// Colours only if asked not to check the stream, since none is a terminal.
function styleText(styles, text, { validateStream = true } = {}) {
  const { colors, paint } = require('inspect/colors');
  check(text, 'string', 'text');
  return [styles].flat().reduceRight((styled, style) => {
    if (!(style in colors)) throw require('errors').badValue('format', style, 'must be one of util.inspect.colors');
    return validateStream ? styled : paint(styled, colors[style]);
  }, text);
}

const errorNamed = (number) => Object.entries(require('errno')).find(([, [known]]) => known === -number)?.[0];

module.exports = {
  inspect, promisify, callbackify, inherits, deprecate, debuglog, styleText,
  debug: debuglog,
  format: (...values) => format(undefined, values),
  formatWithOptions: (options, ...values) => format(check(options, 'object', 'inspectOptions'), values),
  isDeepStrictEqual: (a, b) => require('util/equal').isDeepEqual(a, b, true),
  parseArgs: (config) => require('util/arguments').parseArgs(config),
  parseEnv: (text) => require('util/dotenv').parse(check(text, 'string', 'content')),
  stripVTControlCharacters: (text) => require('inspect/width').stripColors(check(text, 'string', 'str')),
  toUSVString: (text) => `${text}`.toWellFormed(),
  getSystemErrorName: (number) => errorNamed(number) ?? `Unknown system error ${number}`,
  getSystemErrorMap: () => new Map(Object.entries(require('errno')).map(([name, [number, text]]) => [-number, [name, text]])),
  aborted: (signal) => new Promise((resolve) => require('node/events').addAbortListener(signal, () => resolve())),
  _extend: Object.assign,
  isArray: Array.isArray,
  isBuffer: (value) => value instanceof require('node/buffer').Buffer,
  isError: (value) => value instanceof Error,
  isNull: (value) => value === null,
  isNullOrUndefined: (value) => value === null || value === undefined,
  isObject: (value) => value !== null && typeof value === 'object',
  isPrimitive: (value) => Object(value) !== value,
};
for (const type of ['Boolean', 'Function', 'Number', 'String', 'Symbol', 'Undefined']) module.exports[`is${type}`] = (value) => typeof value === type.toLowerCase();
for (const kind of ['Date', 'RegExp']) module.exports[`is${kind}`] = (value) => native.kind(value) === kind;
native.defineLazily(module.exports, 'MIMEType', () => require('util/mime'), true);
native.defineLazily(module.exports, 'types', () => require('node/util/types'), true);
native.defineLazily(module.exports, 'TextEncoder TextDecoder', (name) => require(`web/${name}`), true);
