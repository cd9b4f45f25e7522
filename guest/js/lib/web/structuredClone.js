'use strict';

const ERRORS = { __proto__: null, Error, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError };

function refuse(value) {
  throw new DOMException(`${typeof value === 'object' ? `#<${native.kind(value)}>` : String(value)} could not be cloned.`, 'DataCloneError');
}

function copyError(error) {
  const copy = new (ERRORS[error.name] ?? Error)(Object.hasOwn(error, 'message') ? error.message : undefined);
  copy.stack = error.stack;
  return copy;
}

// Returns the copy without its contents, which may refer back to it.
function shellOf(value, kind, seen) {
  if (kind === 'Object') return {};
  if (kind === 'Array') return new Array(value.length);
  if (kind === 'Map' || kind === 'Set') return kind === 'Map' ? new Map() : new Set();
  if (kind === 'Date') return new Date(value.getTime());
  if (kind === 'RegExp') return new RegExp(value.source, value.flags);
  if (kind === 'Error') return copyError(value);
  if (kind === 'DOMException') return new DOMException(value.message, value.name);
  if (kind === 'ArrayBuffer') return value.slice(0);
  if (kind === 'SharedArrayBuffer') return value;
  if (ArrayBuffer.isView(value)) return new globalThis[kind](clone(value.buffer, seen), value.byteOffset, value.length ?? value.byteLength);
  return ['Number', 'String', 'Boolean', 'BigInt'].includes(kind) ? Object(value.valueOf()) : refuse(value);
}

function clone(value, seen) {
  const kind = native.kind(value);
  if (!kind) return typeof value === 'symbol' ? refuse(value) : value;
  if (seen.has(value)) return seen.get(value);
  const copy = shellOf(value, kind, seen);
  seen.set(value, copy);
  if (kind === 'Map') for (const [key, item] of value) copy.set(clone(key, seen), clone(item, seen));
  else if (kind === 'Set') for (const item of value) copy.add(clone(item, seen));
  else if (kind === 'Error' && Object.hasOwn(value, 'cause')) native.define(copy, 'cause', clone(value.cause, seen));
  else if (kind === 'Object' || kind === 'Array') {
    for (const key of Object.keys(value)) {
      if (key === '__proto__') native.define(copy, key, clone(value[key], seen), true);
      else copy[key] = clone(value[key], seen);
    }
  }
  return copy;
}

module.exports = function structuredClone(value, options) {
  if (!arguments.length) throw require('errors').coded(TypeError, 'ERR_MISSING_ARGS', 'The "value" argument must be specified');
  const copy = clone(value, new Map());
  for (const buffer of options?.transfer ?? []) buffer.transfer();
  return copy;
};
