// util.inspect, for primitives, arrays and ordinary objects. A fresh sandbox loads this to print its first object,
// so everything rarer is under inspect/.
'use strict';

const { getOwnPropertyDescriptor, getOwnPropertySymbols, getPrototypeOf } = Object;
const { kind: kindOf, namedKeys } = native;
const CUSTOM = Symbol.for('nodejs.util.inspect.custom');

const defaults = {
  showHidden: false,
  depth: 2,
  colors: false,
  customInspect: true,
  showProxy: false,
  maxArrayLength: 100,
  maxStringLength: 10000,
  breakLength: 80,
  compact: 3,
  sorted: false,
  getters: false,
  numericSeparator: false,
};

const unstyled = (text) => text;

// The options, and where the walk is: `indent` in columns, `seen` as the path, and `level` of the latest object.
function newWalk(options) {
  const walk = { ...defaults, stylize: unstyled, indent: 0, level: 0, seen: [], cycles: undefined, options };
  if (!options) return walk;
  for (const key of Object.keys(options)) if (key in defaults || key === 'stylize') walk[key] = options[key];
  if (walk.colors) walk.stylize = require('inspect/colors').stylize;
  if (walk.depth === null) walk.depth = Infinity;
  if (walk.maxArrayLength === null) walk.maxArrayLength = Infinity;
  if (walk.maxStringLength === null) walk.maxStringLength = Infinity;
  return walk;
}

const IS_SIMPLE = /^[ -&(-[\]-~\xa0-\ud7ff]*$/;
const IS_NAME = /^[a-zA-Z_]\w*$/;

const quote = (text) => (IS_SIMPLE.test(text) ? `'${text}'` : require('inspect/text').quote(text));

function showPrimitive(walk, value) {
  const type = typeof value;
  if (type === 'string') {
    const isSimple = value.length <= walk.maxStringLength && IS_SIMPLE.test(value);
    return isSimple ? walk.stylize(`'${value}'`, type) : require('inspect/text').showString(walk, value);
  }
  let text = value === 0 && 1 / value < 0 ? '-0' : String(value);
  if (walk.numericSeparator && (type === 'number' || type === 'bigint')) text = require('inspect/text').separate(text);
  return walk.stylize(type === 'bigint' ? `${text}n` : text, value === null ? 'null' : type);
}

function show(walk, value, level) {
  if (value === null || (typeof value !== 'object' && typeof value !== 'function')) return showPrimitive(walk, value);
  const kind = kindOf(value);
  if (kind === 'Proxy' || (walk.customInspect && typeof value[CUSTOM] === 'function')) {
    return require('inspect/custom').show(walk, value, level);
  }
  return showObject(walk, value, level, kind);
}

// Returns null for an object with no prototype.
function constructorName(walk, value) {
  const first = getPrototypeOf(value);
  for (let at = value; at; at = getPrototypeOf(at)) {
    const found = getOwnPropertyDescriptor(at, 'constructor')?.value;
    if (typeof found === 'function' && found.name !== '' && found.prototype && value instanceof found) {
      return String(found.name);
    }
  }
  return first && require('inspect/custom').nameByPrototype(walk, value, first);
}

function prefixOf(name, tag, fallback, size = '') {
  if (name === null) return `[${fallback}${size}: null prototype] ${tag && tag !== fallback ? `[${tag}] ` : ''}`;
  return `${name}${size} ${tag && tag !== name ? `[${tag}] ` : ''}`;
}

function keysOf(walk, value, namedOnly) {
  const { showHidden } = walk;
  const keys = namedOnly ? namedKeys(value, showHidden) : (showHidden ? Object.getOwnPropertyNames : Object.keys)(value);
  for (const symbol of getOwnPropertySymbols(value)) {
    if (showHidden || getOwnPropertyDescriptor(value, symbol).enumerable) keys.push(symbol);
  }
  return keys;
}

// A layout is `base`, then between `open` and `close` the `items` and the `keys`. With neither, `alone` stands for it.
function layoutOf(walk, value, kind, name, tag) {
  if (kind === 'Array') {
    const prefix = name === 'Array' && !tag ? '' : prefixOf(name, tag, 'Array', `(${value.length})`);
    const items = value.length ? listItems : undefined;
    return { base: '', open: `${prefix}[`, close: ']', keys: keysOf(walk, value, true), items, isList: true };
  }
  if (kind !== 'Object' || value instanceof Error) return require('inspect/kinds').layoutOf(walk, value, kind, name, tag);
  const prefix = name === 'Object' && !tag ? '' : prefixOf(name, tag, 'Object');
  return { base: '', open: `${prefix}{`, close: '}', keys: keysOf(walk, value, false) };
}

function markCycle(walk, value) {
  walk.cycles ??= new Map();
  if (!walk.cycles.has(value)) walk.cycles.set(value, walk.cycles.size + 1);
  return walk.stylize(`[Circular *${walk.cycles.get(value)}]`, 'special');
}

function showObject(walk, value, level, kind) {
  if (walk.seen.includes(value)) return markCycle(walk, value);
  const name = constructorName(walk, value);
  let tag = value[Symbol.toStringTag];
  if (typeof tag !== 'string' || getOwnPropertyDescriptor(value, Symbol.toStringTag)?.enumerable) tag = '';
  const layout = layoutOf(walk, value, kind, name, tag);
  if (!layout.items && !layout.keys.length) return layout.alone ?? (layout.base || layout.open + layout.close);
  if (level > walk.depth) {
    const short = prefixOf(name, tag, kind).slice(0, -1);
    return walk.stylize(name === null ? short : `[${short}]`, 'special');
  }
  walk.seen.push(value);
  walk.level = level;
  let entries = layout.items ? layout.items(walk, value, level + 1) : [];
  for (const key of layout.keys) entries.push(showProperty(walk, value, key, level + 1, layout.isList));
  walk.seen.pop();
  if (walk.sorted || walk.cycles?.has(value)) entries = require('inspect/custom').finish(walk, value, layout, entries);
  return join(walk, entries, layout, level, value);
}

function showNested(walk, value, level, indent = 2) {
  walk.indent += indent;
  const text = show(walk, value, level);
  walk.indent -= indent;
  return text;
}

const more = (count) => `... ${count} more item${count > 1 ? 's' : ''}`;

function listItems(walk, array, level) {
  const count = Math.min(array.length, Math.max(0, walk.maxArrayLength));
  const items = [];
  for (let i = 0; i < count; i++) {
    const property = getOwnPropertyDescriptor(array, i);
    if (!property) return require('inspect/kinds').sparseItems(walk, array, level, items);
    items.push(showValueOf(walk, array, property, level));
  }
  if (count < array.length) items.push(more(array.length - count));
  return items;
}

const showValueOf = (walk, owner, property, level, indent) =>
  property.get || property.set
    ? require('inspect/custom').showAccessor(walk, owner, property, level)
    : showNested(walk, property.value, level, indent);

function showProperty(walk, owner, key, level, isInList) {
  const property = getOwnPropertyDescriptor(owner, key) ?? { value: owner[key], enumerable: true };
  const indent = walk.compact === true && !isInList ? 3 : 2;
  const text = showValueOf(walk, owner, property, level, indent);
  const breaks = indent === 3 && require('inspect/width').widthOf(text) > walk.breakLength;
  let name;
  if (typeof key === 'symbol') name = `[${walk.stylize(String(key), 'symbol')}]`;
  else if (key === '__proto__') name = "['__proto__']";
  else if (!property.enumerable) name = `[${key}]`;
  else name = IS_NAME.test(key) ? walk.stylize(key, 'name') : walk.stylize(quote(key), 'string');
  return `${name}:${breaks ? `\n${' '.repeat(walk.indent + 3)}` : ' '}${text}`;
}

function fitsLine(walk, entries, used, base) {
  let length = used + entries.length;
  for (const entry of entries) length += (walk.colors ? require('inspect/width').stripColors(entry) : entry).length;
  return length <= walk.breakLength && !base.includes('\n');
}

function join(walk, entries, layout, level, value) {
  const { base, open, close } = layout;
  if (walk.compact === true) return require('inspect/columns').joinTightly(walk, entries, layout);
  const head = base ? `${base} ${open}` : open;
  if (walk.compact >= 1) {
    const count = entries.length;
    if (layout.isList && count > 6) entries = require('inspect/columns').arrange(walk, entries, value);
    // Only the innermost few levels may share a line.
    const mayShare = entries.length === count && walk.level - level < walk.compact;
    if (mayShare && fitsLine(walk, entries, count + walk.indent + open.length + base.length + 10, base)) {
      const line = entries.join(', ');
      if (!line.includes('\n')) return `${head} ${line} ${close}`;
    }
  }
  const newline = `\n${' '.repeat(walk.indent)}`;
  return `${head}${newline}  ${entries.join(`,${newline}  `)}${newline}${close}`;
}

const inspect = (value, options) => show(newWalk(options), value, 0);

// As util.formatWithOptions.
function format(options, values) {
  const parts = [];
  let at = 0;
  if (typeof values[0] === 'string' && values.length > 1 && values[0].includes('%')) {
    [parts[0], at] = require('inspect/placeholders').fill(options, values);
  }
  for (; at < values.length; at++) parts.push(typeof values[at] === 'string' ? values[at] : inspect(values[at], options));
  return parts.join(' ');
}

module.exports = {
  CUSTOM, defaults, inspect, format, show, showObject, showNested, showPrimitive, showValueOf,
  constructorName, prefixOf, keysOf, listItems, more, fitsLine, join,
};
