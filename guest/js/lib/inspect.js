// Turns values into text for the console.
'use strict';

function inspect(value, seen = []) {
  if (typeof value === 'string') return seen.length ? JSON.stringify(value) : value;
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value === 'function') return `[Function: ${value.name}]`;
  if (typeof value !== 'object' || value === null) return Object.is(value, -0) ? '-0' : String(value);
  if (seen.includes(value)) return '[Circular]';
  if (value instanceof Error || value instanceof RegExp) return String(value);
  if (value instanceof Date) return String(value.toJSON());
  const inner = (item) => inspect(item, [...seen, value]);
  if (Symbol.iterator in value) return `[ ${Array.from(value, inner).join(', ')} ]`;
  return `{ ${Object.entries(value).map(([key, item]) => `${key}: ${inner(item)}`).join(', ')} }`;
}

exports.format = (...values) => values.map((value) => inspect(value)).join(' ');
