// The error of JSON.stringify for a value that contains itself, as V8 words it.
'use strict';

const kindOf = (value) => `object with constructor '${value.constructor?.name || 'Object'}'`;

function stepTo(holder, value) {
  const key = Object.keys(holder).find((name) => Object.getOwnPropertyDescriptor(holder, name)?.value === value);
  if (key === undefined) return '<anonymous>';
  return Array.isArray(holder) ? `index ${key}` : `property '${key}'`;
}

exports.explain = (path, repeated) => {
  const circle = path.slice(path.indexOf(repeated));
  const steps = circle.slice(1).map((value, i) => `|     ${stepTo(circle[i], value)} -> ${kindOf(value)}`);
  if (steps.length > 3) steps.splice(2, steps.length - 3, '|     ...');
  const lines = [`--> starting at ${kindOf(repeated)}`, ...steps, `--- ${stepTo(circle.at(-1), repeated)} closes the circle`];
  return new TypeError(['Converting circular structure to JSON', ...lines].join('\n    '));
};
