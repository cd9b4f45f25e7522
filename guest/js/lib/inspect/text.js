// Strings that need escapes or several lines, and long numbers.
'use strict';

const ESCAPES = { '\b': '\\b', '\t': '\\t', '\n': '\\n', '\f': '\\f', '\r': '\\r', "'": "\\'", '\\': '\\\\' };

function escape(character) {
  const hex = character.charCodeAt(0).toString(16);
  return ESCAPES[character] ?? (hex.length > 2 ? `\\u${hex}` : `\\x${hex.toUpperCase().padStart(2, '0')}`);
}

function quote(text) {
  let mark = "'";
  if (text.includes("'") && !text.includes('"')) mark = '"';
  else if (text.includes("'") && !text.includes('`') && !text.includes('${')) mark = '`';
  const special = /[\0-\x1f'\\\x7f-\x9f\ud800-\udfff]/gu;
  return mark + text.replace(special, (found) => (found === "'" && mark !== "'" ? found : escape(found))) + mark;
}

function showString(walk, whole) {
  const text = whole.slice(0, walk.maxStringLength);
  const cut = whole.length - text.length;
  const isLong = walk.compact !== true && text.length > 16 && text.length > walk.breakLength - walk.indent - 4;
  const lines = (isLong ? text.split(/(?<=\n)/) : [text]).map((line) => walk.stylize(quote(line), 'string'));
  return lines.join(` +\n${' '.repeat(walk.indent + 2)}`) + (cut ? `... ${cut} more character${cut > 1 ? 's' : ''}` : '');
}

function separate(number) {
  if (number.includes('e')) return number;
  const [whole, fraction] = number.split('.');
  return whole.replace(/\B(?=(\d{3})+$)/g, '_') + (fraction ? `.${fraction.replace(/\d{3}(?=\d)/g, '$&_')}` : '');
}

module.exports = { quote, showString, separate };
