// Where inspecting meets the script's own code or choices: proxies, custom methods, getters, sorting and cycles.
'use strict';

const { CUSTOM, defaults, inspect, join, show, showNested, showObject, showPrimitive } = require('inspect');

function showProxy(walk, parts, level) {
  if (level > walk.depth) return walk.stylize('Proxy [Array]', 'special');
  const entries = parts.map((part) => showNested(walk, part, level + 1));
  return join(walk, entries, { base: '', open: 'Proxy [', close: ']' }, level + 1);
}

function optionsFor(walk) {
  const options = { stylize: walk.stylize, ...walk.options };
  for (const key in defaults) options[key] = walk[key];
  if (options.depth === Infinity && walk.options?.depth === null) options.depth = null;
  return options;
}

// A proxy is shown as its target, so that no trap runs.
exports.show = (walk, original, level) => {
  let value = original;
  while (native.kind(value) === 'Proxy') {
    if (walk.showProxy) return showProxy(walk, native.peek(value), level);
    [value] = native.peek(value);
    if (value === null) return walk.stylize('<Revoked Proxy>', 'special');
  }
  const method = walk.customInspect && value[CUSTOM];
  if (typeof method === 'function' && value.constructor?.prototype !== value) {
    const options = optionsFor(walk);
    const result = method.call(original, options.depth === null ? null : walk.depth - level, options, require('inspect/public'));
    if (typeof result === 'string') return result.replaceAll('\n', `\n${' '.repeat(walk.indent)}`);
    if (result !== original) return show(walk, result, level);
  }
  return showObject(walk, value, level, native.kind(value));
};

exports.nameByPrototype = (walk, value, prototype) =>
  `${native.kind(value)} <${inspect(prototype, { ...walk.options, customInspect: false, depth: -1 })}>`;

exports.showAccessor = (walk, owner, { get, set }, level) => {
  const label = [get && 'Getter', set && 'Setter'].filter(Boolean).join('/');
  const special = (text) => walk.stylize(text, 'special');
  if (!get || (walk.getters !== true && walk.getters !== (set ? 'set' : 'get'))) return special(`[${label}]`);
  let value;
  try {
    value = get.call(owner);
  } catch (error) {
    return `${special(`[${label}:`)} <Inspection threw (${error?.message})>${special(']')}`;
  }
  if (Object(value) === value) return `${special(`[${label}]`)} ${showNested(walk, value, level)}`;
  return `${special(`[${label}:`)} ${showPrimitive(walk, value)}${special(']')}`;
};

// Labels the target of a cycle, and returns the entries in their final order.
exports.finish = (walk, value, layout, entries) => {
  if (walk.cycles?.has(value)) {
    const label = walk.stylize(`<ref *${walk.cycles.get(value)}>`, 'special');
    if (walk.compact === true) layout.open = `${label} ${layout.open}`;
    else layout.base = layout.base ? `${label} ${layout.base}` : label;
  }
  if (!walk.sorted) return entries;
  const fixed = layout.isList ? entries.length - layout.keys.length : 0;
  return [...entries.slice(0, fixed), ...entries.slice(fixed).sort(walk.sorted === true ? undefined : walk.sorted)];
};
