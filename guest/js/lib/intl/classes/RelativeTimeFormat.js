'use strict';

const { table, fillParts, joinParts } = require('intl/data');
const { Options, tagWith } = require('intl/options');
const { NumberFormatter } = require('intl/number');
const { categoryOf } = require('intl/plural');
const { publish } = require('intl/classes/publish');

class RelativeTimeFormat {
  #locale;
  #style;
  #numeric;
  #numbers;

  constructor(locales = undefined, given = undefined) {
    const options = new Options('Intl.RelativeTimeFormat', given);
    this.#locale = options.locale(locales);
    options.only('numberingSystem', this.#locale.keywords.nu, 'latn');
    this.#style = options.choice('style', ['long', 'short', 'narrow'], 'long');
    this.#numeric = options.choice('numeric', ['always', 'auto'], 'always');
    this.#numbers = new NumberFormatter(options.owner, this.#locale.tag, { roundingMode: 'halfEven' });
  }

  resolvedOptions() {
    return { locale: tagWith(this.#locale, { nu: 'latn' }), style: this.#style, numeric: this.#numeric, numberingSystem: 'latn' };
  }

  format(value, unit) {
    return joinParts(this.#parts('format', +value, `${unit}`));
  }

  formatToParts(value, unit) {
    return this.#parts('formatToParts', +value, `${unit}`);
  }

  #parts(method, value, name) {
    const caller = `Intl.RelativeTimeFormat.prototype.${method}()`;
    if (!Number.isFinite(value)) throw new RangeError(`Value need to be finite number for ${caller}`);
    const unit = /^(year|quarter|month|week|day|hour|minute|second)s?$/.exec(name)?.[1];
    if (!unit) throw new RangeError(`Invalid unit argument for ${caller} '${name}'`);
    const row = table(this.#locale.id, 'relative-times')(this.#style === 'long' ? unit : `${unit}-${this.#style}`);
    // Within half a hundredth counts as the whole number.
    const word = this.#numeric === 'auto' && row[Math.round(value * 100) / 100];
    if (word) return [{ type: 'literal', value: word }];
    const { number, digits } = this.#numbers.layOut(Math.abs(value));
    const forms = value < 0 || Object.is(value, -0) ? row.past : row.future;
    return fillParts(forms[categoryOf(this.#locale, number)] ?? forms.other, [digits.map((part) => ({ ...part, unit }))]);
  }
}

module.exports = publish(RelativeTimeFormat);
