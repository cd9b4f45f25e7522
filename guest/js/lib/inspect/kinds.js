// The layouts of built-in objects other than arrays. inspect.js says what a layout is.
'use strict';

const { constructorName, join, keysOf, more, prefixOf, showNested, showPrimitive, showValueOf } = require('inspect');

const braced = (prefix, keys, items) => ({ base: '', open: `${prefix}{`, close: '}', keys, items });
const based = (base, keys, alone) => ({ base, open: '{', close: '}', keys, alone });
const listed = (prefix, keys, items) => ({ base: '', open: `${prefix}[`, close: ']', keys, items, isList: true });
const suffixOf = (name, tag) => (tag && tag !== name ? ` [${tag}]` : '');

// Shows as many of the values as the limit allows.
function some(walk, values, count, showOne) {
  const items = [];
  for (const value of values) {
    if (items.length >= walk.maxArrayLength) return [...items, more(count - items.length)];
    items.push(showOne(value));
  }
  return items;
}

function collection({ walk, value, kind, name, tag, keys }) {
  const { prototype } = kind === 'Map' ? Map : Set;
  const size = Reflect.get(prototype, 'size', value);
  const items = (_walk, _value, level) =>
    some(walk, prototype.entries.call(value), size, ([key, item]) =>
      kind === 'Set' ? showNested(walk, key, level) : `${showNested(walk, key, level)} => ${showNested(walk, item, level)}`,
    );
  return braced(prefixOf(name, tag, kind, `(${size})`), keys, size ? items : undefined);
}

function iterator({ walk, value, kind, keys }) {
  const [isOfEntries, ...left] = native.peek(value);
  const values = isOfEntries ? Array.from({ length: left.length / 2 }, (_, i) => left.slice(2 * i, 2 * i + 2)) : left;
  const pair = (entry, level) =>
    join(walk, entry.map((part) => showNested(walk, part, level)), { base: '', open: '[', close: ']' }, level);
  const items = (_walk, _value, level) =>
    some(walk, values, values.length, (item) => (isOfEntries ? pair(item, level) : showNested(walk, item, level)));
  return braced(`[${isOfEntries ? kind.replace('Iterator', 'Entries') : kind}] `, keys, items);
}

function typedArray({ walk, value, kind, name, tag, keys }) {
  const items = () => some(walk, value, value.length, (item) => showPrimitive(walk, item));
  return listed(prefixOf(name, tag, kind, `(${value.length})`), keys, value.length ? items : undefined);
}

function arrayBuffer({ walk, value, kind, name, tag, keys }) {
  const items = () => {
    if (value.detached) return [walk.stylize('(detached)', 'special')];
    const shown = new Uint8Array(value).subarray(0, Math.max(walk.maxArrayLength, 0));
    const left = value.byteLength - shown.length;
    const rest = left ? ` ... ${left} more byte${left > 1 ? 's' : ''}` : '';
    return [`${walk.stylize('[Uint8Contents]', 'special')}: <${shown.toHex().replace(/..(?!$)/g, '$& ')}${rest}>`];
  };
  return braced(prefixOf(name, tag, kind), ['byteLength', ...keys], items);
}

function promise({ walk, value, kind, name, tag, keys }) {
  const [state, result] = native.peek(value);
  const items = (_walk, _value, level) => {
    if (state === 0) return [walk.stylize('<pending>', 'special')];
    return [(state === 2 ? `${walk.stylize('<rejected>', 'special')} ` : '') + showNested(walk, result, level)];
  };
  return braced(prefixOf(name, tag, kind), keys, items);
}

const weak = ({ walk, kind, name, tag, keys }) =>
  braced(prefixOf(name, tag, kind), keys, () => [walk.stylize('<items unknown>', 'special')]);

const styled = (walk, base, keys, style) => based(base, keys, walk.stylize(base, style));

function callable({ walk, value, kind, name, tag, keys }) {
  const title = value.name === '' ? ' (anonymous)' : `: ${String(value.name)}`;
  const base = `[${kind}${name === null ? ' (null prototype)' : ''}${title}]${name && name !== kind ? ` ${name}` : ''}`;
  return styled(walk, base + suffixOf(name, tag), keys, 'special');
}

function classOf({ walk, value, name, tag, keys }) {
  const parent = name === null ? '[null prototype]' : Object.getPrototypeOf(value).name;
  const title = (Object.hasOwn(value, 'name') && value.name) || '(anonymous)';
  return styled(walk, `[class ${String(title)}${suffixOf(name, tag)}${parent ? ` extends ${parent}` : ''}]`, keys, 'special');
}

function labelled({ kind, name, tag }, text) {
  const prefix = prefixOf(name, tag, kind);
  return prefix === `${kind} ` ? text : prefix + text;
}

function date(parts) {
  const time = Date.prototype.getTime.call(parts.value);
  const text = Number.isNaN(time) ? 'Invalid Date' : new Date(time).toISOString();
  return styled(parts.walk, labelled(parts, text), parts.keys, 'date');
}

const regExp = (parts) => styled(parts.walk, labelled(parts, String(new RegExp(parts.value))), parts.keys, 'regexp');

function boxed({ walk, value, kind, name, tag, keys }) {
  const inner = showPrimitive({ ...walk, stylize: (text) => text }, globalThis[kind].prototype.valueOf.call(value));
  const origin = name === kind ? '' : ` (${name ?? 'null prototype'})`;
  return styled(walk, `[${kind}${origin}: ${inner}]${suffixOf(name, tag)}`, keys, kind.toLowerCase());
}

// Puts the name of a subclass in the heading, where the error has only inherited a name.
function nameSubclass(stack, error, className) {
  const name = String(error.name ?? className);
  if (!name.endsWith('Error') || !className || className === name) return stack;
  if (!stack.startsWith(name) || !/^($|[:\n])/.test(stack.slice(name.length))) return stack;
  return stack.replace(name, className.includes(name) ? className : `${className} [${name}]`);
}

function error({ walk, value, name, keys }) {
  let stack = value.stack ? String(value.stack) : Error.prototype.toString.call(value);
  const repeats = (key) => ['name', 'message', 'stack'].includes(key) && !walk.showHidden && stack.includes(value[key]);
  const shown = keys.filter((key) => !repeats(key));
  if ('cause' in value && !shown.includes('cause')) shown.push('cause');
  if (Array.isArray(value.errors) && !shown.includes('errors')) shown.push('errors');
  stack = nameSubclass(stack, value, name);
  const message = typeof value.message === 'string' ? value.message : '';
  if (!stack.includes('\n    at', Math.max(stack.indexOf(message), 0) + message.length)) stack = `[${stack}]`;
  return based(stack.replaceAll('\n', `\n${' '.repeat(walk.indent)}`), shown);
}

const LAYOUTS = {
  __proto__: null,
  Map: collection, Set: collection, 'Map Iterator': iterator, 'Set Iterator': iterator, WeakMap: weak, WeakSet: weak,
  ArrayBuffer: arrayBuffer, SharedArrayBuffer: arrayBuffer, Promise: promise, Date: date, RegExp: regExp, Class: classOf,
  Number: boxed, String: boxed, Boolean: boxed, BigInt: boxed, Symbol: boxed, Error: error,
  DataView: ({ kind, name, tag, keys }) => braced(prefixOf(name, tag, kind), ['byteLength', 'byteOffset', 'buffer', ...keys]),
  Arguments: ({ keys }) => braced('[Arguments] ', keys),
  Module: ({ kind, keys }) => ({ ...braced(prefixOf(null, '', kind), keys), alone: '[Module: null prototype] {  }' }),
};

function other({ walk, value, kind, name, tag, keys }) {
  const isIterator = kind === 'Generator' || kind.endsWith(' Iterator') || name === null;
  return braced(prefixOf(isIterator && name !== null ? 'Object' : name ?? constructorName(walk, value), tag, kind), keys);
}

exports.layoutOf = (walk, value, kind, name, tag) => {
  const isTypedArray = kind.endsWith('Array');
  const keys = keysOf(walk, value, isTypedArray || kind === 'String');
  let layout = LAYOUTS[kind] ?? other;
  if (layout === other && value instanceof Error) layout = error;
  else if (layout === other && typeof value === 'function') layout = callable;
  return (isTypedArray ? typedArray : layout)({ walk, value, kind, name, tag, keys });
};

// Goes on from `items`, which has every element before the first hole.
exports.sparseItems = (walk, array, level, items) => {
  const holes = (count) => walk.stylize(`<${count} empty item${count > 1 ? 's' : ''}>`, 'undefined');
  let next = items.length;
  const indexes = Object.keys(array).slice(next).filter((key) => /^(0|[1-9]\d*)$/.test(key) && +key < array.length);
  for (const index of [...indexes.map(Number), array.length]) {
    if (index > next && items.length < walk.maxArrayLength) {
      items.push(holes(index - next));
      next = index;
    }
    if (index === array.length || items.length >= walk.maxArrayLength) break;
    items.push(showValueOf(walk, array, Object.getOwnPropertyDescriptor(array, next++), level));
  }
  return next < array.length ? [...items, more(array.length - next)] : items;
};
