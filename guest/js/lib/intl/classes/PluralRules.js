'use strict';

const { table } = require('intl/data');
const { Options } = require('intl/options');
const decimal = require('intl/decimal');
const { categoryOf, categoryOfRange } = require('intl/plural');
const { publish, defined, digitOptions } = require('intl/classes/publish');

class PluralRules {
  #locale;
  #tag;
  #type;
  #rules;

  constructor(locales = undefined, given = undefined) {
    const options = new Options('Intl.PluralRules', given);
    this.#locale = options.locale(locales);
    this.#tag = locales === undefined ? this.#locale.tag : this.#locale.language;
    this.#type = options.choice('type', ['cardinal', 'ordinal'], 'cardinal');
    this.#rules = decimal.readRules(options, 0, 3, false);
  }

  resolvedOptions() {
    const categories = Object.keys(table(this.#locale.id, 'plurals')(this.#type));
    return defined({ locale: this.#tag, type: this.#type, ...digitOptions(this.#rules), pluralCategories: [...categories.sort(), 'other'] });
  }

  select(value) {
    const number = decimal.from(+value);
    return categoryOf(this.#locale, number.special ? number : decimal.round(number, this.#rules), this.#type);
  }

  selectRange(start, end) {
    const categories = [start, end].map((value, i) => {
      const name = i ? 'endRange' : 'startRange';
      if (value === undefined) throw new TypeError(`Invalid ${name} : undefined`);
      if (Number.isNaN(+value)) throw new RangeError(`Invalid ${name} : NaN`);
      return this.select(value);
    });
    return categoryOfRange(this.#locale, ...categories);
  }
}

module.exports = publish(PluralRules);
