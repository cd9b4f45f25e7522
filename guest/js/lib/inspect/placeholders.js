// The % placeholders of console.log and util.format.
'use strict';

const { inspect } = require('inspect');

const plain = (options, value) => inspect(value, { ...options, colors: false });

// True if the script gave the object, or a class of its own, a way to become a string.
function hasOwnToString(value) {
  if (typeof value[Symbol.toPrimitive] === 'function' && !(value instanceof Date)) return true;
  let owner = value;
  while (owner && !Object.hasOwn(owner, 'toString')) owner = Object.getPrototypeOf(owner);
  if (!owner || owner === value) return owner !== null;
  const type = Object.getOwnPropertyDescriptor(owner, 'constructor')?.value;
  return !(typeof type === 'function' && native.kind(type) === 'Function' && globalThis[type.name] === type && type.name !== 'Buffer');
}

function asString(options, value) {
  if (typeof value === 'number' || typeof value === 'bigint') return plain(options, value);
  if (typeof value !== 'object' || value === null || hasOwnToString(value)) return String(value);
  return inspect(value, { ...options, depth: 0, colors: false, compact: 3 });
}

function asJson(options, value) {
  try {
    return JSON.stringify(value);
  } catch (error) {
    if (String(error?.message).startsWith('Converting circular')) return '[Circular]';
    throw error;
  }
}

const asNumber = (convert, keepsBigInt) => (options, value) =>
  plain(options, typeof value === 'symbol' ? NaN : typeof value === 'bigint' && keepsBigInt ? value : convert(value));

const CONVERSIONS = {
  s: asString,
  j: asJson,
  d: asNumber(Number, true),
  i: asNumber((value) => parseInt(value), true),
  f: asNumber(parseFloat, false),
  O: (options, value) => inspect(value, options),
  o: (options, value) => inspect(value, { ...options, showHidden: true, showProxy: true, depth: 4 }),
  c: () => '',
};

// Returns the first value with its placeholders filled, and how many values that used.
exports.fill = (options, values) => {
  let used = 1;
  const text = values[0].replace(/%([sjdifOoc%])/g, (found, letter) => {
    if (letter === '%') return '%';
    return used < values.length ? CONVERSIONS[letter](options, values[used++]) : found;
  });
  return [text, used];
};
