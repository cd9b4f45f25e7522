// "Jan 3 – 5, 2024": what two dates share is said once, where the locale has a pattern for that. Follows UTS 35 and ICU.
'use strict';

const { table, fill, fillParts, mergeLiterals } = require('intl/data');
const { FIELD_OF, PERIOD, tokenize, rewrite, fieldsOf, bestPattern } = require('intl/skeleton');

// The fields in which two dates can differ, largest first, each with its reading.
const READINGS = {
  G: (at) => at.year > 0,
  y: (at) => at.year,
  M: (at) => at.month,
  d: (at) => at.day,
  a: (at) => at.hour < 12,
  h: (at) => at.hour,
  m: (at) => at.minute,
  s: (at) => at.second,
  S: (at) => at.millisecond,
};

// Whether the pattern shows neither this field nor a smaller one.
const ignores = (pattern, letter) =>
  !fieldsOf(pattern).some((run, field) => field < 10 && run[0] !== 'B' && (field === 3 ? 4 : field) >= FIELD_OF[letter]);

function widthsOf(skeleton) {
  const widths = {};
  for (const letter of skeleton) widths[letter] = (widths[letter] ?? 0) + 1;
  return widths;
}

// Returns the locale's skeleton with the same fields and the nearest widths, or undefined.
function nearest(patterns, skeleton) {
  const wanted = widthsOf(skeleton.replace(/[zkKab]/g, (letter) => ({ z: 'v', k: 'H', K: 'h' })[letter] ?? ''));
  let best;
  let least = 4096;
  for (const candidate in patterns) {
    const widths = widthsOf(candidate);
    let distance = 0;
    for (const letter in { ...wanted, ...widths }) {
      const [a, b] = [wanted[letter], widths[letter]];
      distance += !a || !b ? 4096 : letter === 'M' && a > 2 !== b > 2 ? 256 : Math.abs(a - b);
    }
    if (distance < least) [best, least] = [candidate, distance];
  }
  return best;
}

function widen(pattern, skeleton, matched) {
  const [wanted, has] = [widthsOf(skeleton), widthsOf(matched)];
  return rewrite(pattern, (run) => {
    const other = { v: 'z', h: 'K', H: 'k' }[run[0]];
    const letter = wanted[other] ? other : run[0];
    const key = letter === 'L' ? 'M' : letter;
    return letter.repeat(has[key] === run.length && wanted[key] > run.length ? wanted[key] : run.length);
  });
}

// The locale's pattern for dates that differ in `letter`. Larger fields are added if the skeleton lacks them.
function datePattern(patterns, skeleton, letter) {
  let matched = nearest(patterns, skeleton);
  for (const field of letter === 'd' || letter === 'M' ? [letter] : ['M', letter]) {
    let pattern = patterns[matched]?.[field];
    let source = matched;
    if (!pattern && !ignores(matched, field)) {
      source = patterns[field + matched] ? matched : matched === skeleton ? nearest(patterns, field + matched) : undefined;
      pattern = source && (patterns[field + matched] ?? patterns[source])[field];
      if (pattern && field !== letter) [skeleton, matched] = [field + skeleton, field + matched];
    }
    if (field === letter) return pattern && widen(pattern, skeleton, source);
  }
}

function timePattern(patterns, skeleton, letter) {
  const matched = nearest(patterns, skeleton);
  const row = patterns[matched];
  const hours = row.h ?? row.H;
  const pattern = letter === 'a' ? (row.a ?? row.B ?? hours) : letter === 'h' ? hours : row[letter];
  return pattern && widen(pattern, skeleton, matched);
}

// The second date takes over where a field comes again.
function formatBoth(formatter, pattern, start, end) {
  const tokens = tokenize(pattern);
  const split = tokens.findIndex((token, i) => typeof token === 'string' && tokens.slice(0, i).some((earlier) => earlier[0] === token[0]));
  if (split < 0) return formatter.parts(start, tokens);
  return [...formatter.parts(start, tokens.slice(0, split)), ...formatter.parts(end, tokens.slice(split))];
}

// Returns undefined if the dates look the same.
function unmarkedParts(formatter, start, end) {
  const letter = Object.keys(READINGS).find((key) => READINGS[key](start) !== READINGS[key](end));
  if (!letter) return undefined;
  const { locale } = formatter;
  const data = table(locale.id, 'intervals');
  const patterns = data('patterns');
  const best = (skeleton) => bestPattern(locale, skeleton, true);
  const twice = (pattern) => fillParts(data('fallback'), [start, end].map((at) => formatter.parts(at, tokenize(pattern))));

  const fields = fieldsOf(formatter.pattern);
  if (fields[PERIOD] === 'a') fields[PERIOD] = '';
  let whole = fields.join('');
  const date = fields.slice(0, PERIOD).join('');
  const shortDate = date.replace(/(?<!M)MM(?!M)/, 'M').replace(/(?<!E)E{2,3}(?!E)/, 'E').replace('dd', 'd');
  const time = fields.slice(PERIOD).join('').replace(/([hHkKmzv])\1+/g, '$1').replace(/O+/, '');
  const isMatched = nearest(patterns, time || shortDate);
  const isSameDay = FIELD_OF[letter] >= PERIOD;
  const glue = formatter.data('bothInRange');

  if (!time) {
    const pattern = isMatched && !isSameDay && datePattern(patterns, shortDate, letter);
    if (pattern) return formatBoth(formatter, pattern, start, end);
  } else if (isSameDay) {
    const pattern = isMatched && timePattern(patterns, time, letter);
    if (pattern) return formatBoth(formatter, date ? fill(glue, pattern, best(date)) : pattern, start, end);
  } else if (!date) {
    return twice(best(`${letter === 'G' ? 'G' : ''}yMd${whole.replace(/([hHkK])\1/, '$1').replace(/O+/, '')}`));
  } else if (isMatched && !date.includes(letter)) {
    for (const larger of 'dMyG'.slice(0, 'dMyG'.indexOf(letter) + 1)) if (!date.includes(larger)) whole = larger + whole;
  }
  if (ignores(best(whole), letter)) return undefined;
  if (!isSameDay || !date || !time) return twice(best(whole));
  return formatBoth(formatter, fill(glue, '\0', best(shortDate)), start, end).flatMap((part) =>
    part.value.includes('\0') ? fillParts(part.value.replace('\0', '{0}'), [twice(best(time))]) : part,
  );
}

// Each date's span reaches over the fields that come twice.
exports.rangeParts = (formatter, start, end) => {
  const parts = mergeLiterals(unmarkedParts(formatter, formatter.read(start), formatter.read(end)) ?? []);
  const pairs = parts.map((part, i) => [i, part.type === 'literal' ? -1 : parts.findIndex((other, j) => j > i && other.type === part.type)]).filter(([, j]) => j >= 0);
  if (!pairs.length) return undefined;
  const isIn = (side, i) => pairs.some((pair) => pair[side] <= i) && pairs.some((pair) => pair[side] >= i);
  return parts.map((part, i) => ({ ...part, source: isIn(0, i) ? 'startRange' : isIn(1, i) ? 'endRange' : 'shared' }));
};
