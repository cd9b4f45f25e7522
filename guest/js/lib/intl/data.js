// The tables that scripts/cldr_tables.py writes. Only the entries that are asked for are parsed.
'use strict';

const { SYS_ASSET } = require('abi');

const texts = { __proto__: null };
const textOf = (path) => (texts[path] ??= native.fetch(SYS_ASSET, `intl/data/${path}`));

function find(path, key) {
  const text = textOf(path);
  const at = text.indexOf(`\n${key}\t`) + 1;
  return at ? JSON.parse(text.slice(at + key.length + 1, text.indexOf('\n', at))) : undefined;
}

// Returns a function from a key to its entry, or to undefined. The locale "all" has what belongs to no one locale.
exports.table = (locale, name) => {
  const dash = locale.indexOf('-');
  return (tables[`${locale}/${name}`] ??= remembering((key) => {
    const own = find(`${locale}/${name}`, key);
    return own === undefined && dash > 0 ? find(`${locale.slice(0, dash)}/${name}`, key) : (own ?? undefined);
  }));
};
const tables = { __proto__: null };

// Keeps the answers of `make` for up to a few hundred keys.
function remembering(make) {
  const known = new Map();
  return (key, ...more) => {
    let value = known.get(key);
    if (value !== undefined || known.has(key)) return value;
    value = make(key, ...more);
    if (known.size >= 512) known.clear();
    known.set(key, value);
    return value;
  };
}
exports.remembering = remembering;

exports.keysOf = (locale, name) => textOf(`${locale}/${name}`).match(/^[^\t\n]+/gm);

// Fills in a pattern such as "{0} and {1}".
exports.fill = (pattern, ...values) => {
  const [first, ...pieces] = pattern.split('{');
  let text = first;
  for (const piece of pieces) text += values[piece[0]] + piece.slice(2);
  return text;
};

// The same for lists of parts.
exports.fillParts = (pattern, values, literal = (value) => ({ type: 'literal', value })) =>
  pattern.split(/\{(\d)\}/).flatMap((piece, i) => (i % 2 ? values[piece] : piece ? literal(piece) : []));

exports.joinParts = (parts) => {
  let text = '';
  for (let i = 0; i < parts.length; i++) text += parts[i].value;
  return text;
};

// Neighbouring literals become one.
exports.mergeLiterals = (parts) => {
  const merged = [];
  for (const part of parts) {
    const last = merged[merged.length - 1];
    if (part.type === 'literal' && last?.type === 'literal' && last.source === part.source) last.value += part.value;
    else if (part.value) merged.push({ ...part });
  }
  return merged;
};
