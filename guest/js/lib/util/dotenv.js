// The format of .env files.
'use strict';

const ENTRY = /^[ \t]*(?:export +)?([\w.-]+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|`([^`]*)`|([^#\n]*))/gm;

exports.parse = (text) => {
  const entries = Array.from(text.replaceAll('\r', '').matchAll(ENTRY), ([, name, double, single, backtick, bare]) => [
    name,
    double?.replaceAll('\\n', '\n') ?? single ?? backtick ?? bare.trim(),
  ]);
  return Object.fromEntries(entries.sort(([a], [b]) => (a > b) - (a < b)));
};
