// Exact decimal numbers, and the rounding that NumberFormat and PluralRules share.
// A decimal is {negative, digits, point}: its value is 0.DIGITS times ten to the `point`, and `digits` neither begins nor
// ends in 0. NaN and the infinities have `special` instead.
'use strict';

function make(negative, digits, point) {
  let start = 0;
  let end = digits.length;
  while (end && digits[end - 1] === '0') end--;
  while (start < end && digits[start] === '0') start++;
  return { negative, digits: digits.slice(start, end), point: end ? point - start : 1 };
}

function parse(negative, text) {
  const e = text.indexOf('e');
  const digits = e < 0 ? text : text.slice(0, e);
  const dot = digits.indexOf('.');
  const point = (dot < 0 ? digits.length : dot) + (e < 0 ? 0 : +text.slice(e + 1));
  return make(negative, dot < 0 ? digits : digits.slice(0, dot) + digits.slice(dot + 1), point);
}

// A BigInt or a string keeps all its digits.
function from(value) {
  if (typeof value === 'object' && typeof value?.valueOf?.() === 'bigint') value = value.valueOf();
  if (typeof value === 'bigint') return parse(value < 0, `${value < 0 ? -value : value}`);
  const number = +value;
  const negative = number < 0 || 1 / number < 0;
  if (number - number !== 0) return { negative, special: number === number ? 'infinity' : 'nan', digits: '1', point: 1 };
  const exact = typeof value === 'string' && number && /^\s*[+-]?([\d.]+(?:e[+-]?\d+)?)\s*$/i.exec(value);
  return parse(negative, exact ? exact[1].toLowerCase() : `${Math.abs(number)}`);
}

const shift = (number, places) => (places && number.digits ? { ...number, point: number.point + places } : number);

// `half` is -1, 0 or 1 as the part that goes is below, at or above half a step.
function goesUp(mode, negative, half, isOdd) {
  if (mode.startsWith('half') && half) return half > 0;
  if (mode === 'halfEven') return isOdd;
  return mode.endsWith('xpand') || mode.endsWith(negative ? 'loor' : 'eil');
}

function toIncrement({ negative, digits, point }, places, mode, increment) {
  const extra = Math.max(digits.length - point - places, 0);
  const value = BigInt(digits.padEnd(point + places, '0'));
  const step = BigInt(increment) * 10n ** BigInt(extra);
  const twice = (value % step) * 2n;
  let count = value / step;
  if (twice && goesUp(mode, negative, twice < step ? -1 : +(twice > step), count % 2n === 1n)) count++;
  const text = `${count * BigInt(increment)}`;
  return make(negative, text, text.length - places);
}

function toPlaces(number, places, mode) {
  const { negative, digits, point } = number;
  const kept = point + places;
  if (kept >= digits.length || !digits) return number;
  const half = kept < 0 || digits[kept] < '5' ? -1 : +(digits[kept] > '5' || digits.length > kept + 1);
  if (!goesUp(mode, negative, half, digits[kept - 1] % 2 === 1)) return make(negative, kept > 0 ? digits.slice(0, kept) : '', point);
  let last = kept - 1;
  while (digits[last] === '9') last--;
  if (last < 0) return { negative, digits: '1', point: Math.max(point, -places) + 1 };
  return { negative, digits: digits.slice(0, last) + (+digits[last] + 1), point };
}

// Returns a decimal that also has the text of its `integer` and `fraction`.
function round(number, rules) {
  const { maximumFractionDigits: places, maximumSignificantDigits: significant, roundingMode: mode } = rules;
  const significantPlaces = significant - number.point;
  const bySignificance =
    significant !== undefined && (places === undefined || significantPlaces >= places === (rules.priority === 'morePrecision'));
  const { negative, digits, point } =
    rules.roundingIncrement > 1
      ? toIncrement(number, places, mode, rules.roundingIncrement)
      : toPlaces(number, bySignificance ? significantPlaces : places, mode);
  let fraction = point < 0 ? '0'.repeat(-point) + digits : digits.slice(point);
  if (fraction || rules.trailingZeroDisplay === 'auto') {
    fraction = fraction.padEnd(bySignificance ? rules.minimumSignificantDigits - point : rules.minimumFractionDigits, '0');
  }
  const integer = (point > 0 ? digits.slice(0, point).padEnd(point, '0') : '').padStart(rules.minimumIntegerDigits, '0');
  return { negative, digits, point, integer, fraction };
}

const MODES = ['ceil', 'floor', 'expand', 'trunc', 'halfCeil', 'halfFloor', 'halfExpand', 'halfTrunc', 'halfEven'];
const INCREMENTS = [1, 2, 5, 10, 20, 25, 50, 100, 200, 250, 500, 1000, 2000, 2500, 5000];

function readFractionDigits(rules, options, leastByDefault, mostByDefault) {
  const least = options.integer('minimumFractionDigits', 0, 20);
  const most = options.integer('maximumFractionDigits', 0, 20);
  if (least > most) throw new RangeError('maximumFractionDigits value is out of range.');
  rules.minimumFractionDigits = least ?? Math.min(leastByDefault, most ?? 20);
  rules.maximumFractionDigits = most ?? Math.max(mostByDefault, least ?? 0);
}

function readRules(options, leastByDefault, mostByDefault, isCompact) {
  const { given } = options;
  const rules = {
    minimumIntegerDigits: options.integer('minimumIntegerDigits', 1, 21, 1),
    priority: options.choice('roundingPriority', ['auto', 'morePrecision', 'lessPrecision'], 'auto'),
    roundingMode: options.choice('roundingMode', MODES, 'halfExpand'),
    roundingIncrement: options.integer('roundingIncrement', 1, 5000, 1),
    trailingZeroDisplay: options.choice('trailingZeroDisplay', ['auto', 'stripIfInteger'], 'auto'),
  };
  const hasSignificant = given.minimumSignificantDigits !== undefined || given.maximumSignificantDigits !== undefined;
  const hasFraction = given.minimumFractionDigits !== undefined || given.maximumFractionDigits !== undefined;
  if (hasSignificant || rules.priority !== 'auto') {
    rules.minimumSignificantDigits = options.integer('minimumSignificantDigits', 1, 21, 1);
    rules.maximumSignificantDigits = options.integer('maximumSignificantDigits', rules.minimumSignificantDigits, 21, 21);
  }
  if (rules.priority !== 'auto' || (!hasSignificant && (hasFraction || !isCompact))) {
    readFractionDigits(rules, options, leastByDefault, mostByDefault);
  } else if (!hasSignificant) {
    rules.minimumFractionDigits = rules.maximumFractionDigits = 0;
    rules.minimumSignificantDigits = 1;
    rules.maximumSignificantDigits = 2;
    rules.priority = 'morePrecision';
  }
  if (rules.roundingIncrement > 1) {
    if (!INCREMENTS.includes(rules.roundingIncrement)) throw new RangeError('roundingIncrement value is out of range.');
    if (rules.maximumSignificantDigits) throw new TypeError('RoundingType is not fractionDigits');
    if (rules.minimumFractionDigits !== rules.maximumFractionDigits) throw new RangeError('maximumFractionDigits value is out of range.');
  }
  return rules;
}

module.exports = { from, shift, round, readRules };
