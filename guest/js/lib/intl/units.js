// Units, and the names of currencies, around a number.
'use strict';

const { table, fill, fillParts } = require('intl/data');
const { categoryOf } = require('intl/plural');

function check(unit, owner) {
  if (unit === undefined) throw new TypeError(`Invalid unit argument for ${owner}() ''`);
  const names = unit.split('-per-');
  if (names.length > 2 || !names.every((name) => table('all', 'known')('unit').includes(name))) {
    throw new RangeError(`Invalid unit argument for ${owner}() '${unit}'`);
  }
}

const formOf = (forms, category) => forms[category] ?? forms.other;

function unitPattern({ locale, unit, unitDisplay, style }, category) {
  const find = (name) => table(locale.id, 'units')(`${style === 'percent' ? 'short' : unitDisplay} ${name}`);
  const own = find(style === 'percent' ? style : unit);
  if (own) return formOf(own, category);
  const [top, bottom] = unit.split('-per-').map(find);
  return fill(bottom.per ?? find('per'), formOf(top, category), formOf(bottom, 'one').replace('{0}', '').trim());
}

function categoryOfLayout(formatter, { number, exponent = 0 }) {
  return exponent < 0 ? 'other' : categoryOf(formatter.locale, number, 'cardinal', exponent);
}

function addUnitFor(formatter, parts, category) {
  const { locale, currency } = formatter;
  if (formatter.style === 'currency') {
    const [name = currency, forms = {}] = table(locale.id, 'currency-names')(currency) ?? [];
    const named = { type: 'currency', value: formOf(forms, category) ?? name };
    return fillParts(formOf(table(locale.id, 'numbers')('named'), category), [parts, named]);
  }
  return fillParts(unitPattern(formatter, category), [parts], (text) => {
    const [, before, value, after] = /^(\s*)(.*?)(\s*)$/.exec(text);
    return [{ type: 'literal', value: before }, { type: 'unit', value }, { type: 'literal', value: after }].filter((part) => part.value);
  });
}

const addUnit = (formatter, parts, layout) => addUnitFor(formatter, parts, categoryOfLayout(formatter, layout));

module.exports = { check, addUnit, addUnitFor, categoryOfLayout };
