// CLDR's plural rules.
'use strict';

const { table } = require('intl/data');

// `number` has been rounded. In compact notation it stands for itself times ten to the `exponent`.
function categoryOf(locale, number, type = 'cardinal', exponent = 0) {
  if (number.special) return 'other';
  const fraction = number.fraction.slice(exponent);
  const whole = number.integer + number.fraction.slice(0, exponent).padEnd(exponent, '0');
  // The rules look at no more than the last digits of a large number, and ICU's `i` has only 18.
  const i = +whole.slice(-18) > 1e15 ? 1e15 + +whole.slice(-9) : +whole.slice(-18);
  const operands = { n: +`${whole.length > 18 ? whole : i}.${fraction}`, i, v: fraction.length, f: +fraction, t: +fraction.replace(/0+$/, ''), e: exponent };
  const holds = ([operand, modulus, isIn, ranges]) => {
    const value = modulus ? operands[operand] % modulus : operands[operand];
    return isIn === (value % 1 === 0 && ranges.some(([low, high]) => value >= low && value <= high));
  };
  const rules = table(locale.id, 'plurals')(type);
  for (const name in rules) if (rules[name].some((relations) => relations.every(holds))) return name;
  return 'other';
}

const categoryOfRange = (locale, start, end) => table(locale.id, 'plurals')('ranges')[`${start} ${end}`] ?? 'other';

module.exports = { categoryOf, categoryOfRange };
