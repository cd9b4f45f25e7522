// Compact, scientific and engineering notation.
'use strict';

const { table } = require('intl/data');
const { shift, round } = require('intl/decimal');
const { parsePattern } = require('intl/number');

// Rounding may carry into the next magnitude, which may have another exponent.
function scale(number, rules, exponentOf) {
  let magnitude = number.point - 1;
  const first = round(shift(number, -exponentOf(magnitude)), rules);
  if (first.digits && first.point - 1 + exponentOf(magnitude) > magnitude) magnitude++;
  const exponent = exponentOf(magnitude);
  return { number: round(shift(number, -exponent), rules), exponent, magnitude };
}

// The words of a compact pattern are parts of their own, without the spaces around them.
const markWords = (parts) =>
  parts.flatMap((part) => {
    if (part.type !== 'literal') return part;
    const [, before, word, after] = /^(\s*)(.*?)(\s*)$/.exec(part.value);
    return [{ type: 'literal', value: before }, { type: 'compact', value: word }, { type: 'literal', value: after }].filter((piece) => piece.value);
  });

function joinWords(parts) {
  const joined = [];
  for (const part of parts) {
    if (part.type === 'literal' && joined.at(-1)?.type === 'literal') joined.at(-1).value += part.value;
    else joined.push(part);
  }
  return markWords(joined);
}

function compact(formatter, exact, mark) {
  const rows = table(formatter.locale.id, 'compact')(formatter.symbol ? 'currency' : formatter.compactDisplay);
  const indexOf = (magnitude) => Math.min(magnitude - 3, rows.length - 1);
  const { number, exponent, magnitude } = scale(exact, formatter.rules, (of) => {
    const pattern = rows[indexOf(of)]?.other ?? '0';
    return pattern === '0' ? 0 : indexOf(of) + 4 - /0+/.exec(pattern)[0].length;
  });
  const row = rows[indexOf(magnitude)];
  const isOne = !number.negative && number.digits === '1' && number.point === 1;
  const text = row && ((isOne && row[1]) || (row[require('intl/plural').categoryOf(formatter.locale, number)] ?? row.other));
  const sign = mark + formatter.signOf(number);
  if (!text || text === '0') return { number, digits: formatter.digitParts(number), affixes: formatter.affixes(formatter.pattern, sign) };
  const digits = text.includes('0') ? formatter.digitParts(number) : [];
  return { number, exponent, digits, affixes: formatter.affixes(parsePattern(text), sign).map(joinWords) };
}

function scientific(formatter, exact, mark) {
  const step = formatter.notation === 'engineering' ? 3 : 1;
  const { number, exponent } = scale(exact, formatter.rules, (of) => Math.floor(of / step) * step);
  const digits = [...formatter.digitParts(number), { type: 'exponentSeparator', value: formatter.symbols.exponential }];
  if (exponent < 0) digits.push({ type: 'exponentMinusSign', value: formatter.symbols.minusSign });
  digits.push({ type: 'exponentInteger', value: `${Math.abs(exponent)}` });
  return { number, exponent, digits, affixes: formatter.affixes(formatter.pattern, mark + formatter.signOf(number)) };
}

exports.layOut = (formatter, number, mark) => (formatter.notation === 'compact' ? compact : scientific)(formatter, number, mark);
