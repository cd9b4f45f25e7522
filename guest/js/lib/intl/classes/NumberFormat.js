'use strict';

const { joinParts, mergeLiterals } = require('intl/data');
const { tagWith, reusing } = require('intl/options');
const { NumberFormatter } = require('intl/number');
const { publish, defined, digitOptions } = require('intl/classes/publish');

const formatterFor = reusing((locales, options) => new NumberFormatter('Intl.NumberFormat', locales, options));

class NumberFormat {
  #formatter;
  #format;

  constructor(locales, options) {
    this.#formatter = formatterFor(locales, options);
  }

  resolvedOptions() {
    const { locale, style, currency, currencyDisplay, currencySign, unit, unitDisplay } = this.#formatter;
    const { rules, useGrouping, notation, compactDisplay, signDisplay } = this.#formatter;
    const { roundingMode, roundingIncrement, trailingZeroDisplay, priority } = rules;
    return defined({
      locale: tagWith(locale, { nu: 'latn' }),
      numberingSystem: 'latn',
      style,
      ...(style === 'currency' && { currency, currencyDisplay, currencySign }),
      ...(style === 'unit' && { unit, unitDisplay }),
      ...digitOptions(rules),
      useGrouping,
      notation,
      ...(notation === 'compact' && { compactDisplay }),
      signDisplay,
      roundingMode,
      roundingIncrement,
      trailingZeroDisplay,
      roundingPriority: priority,
    });
  }

  formatToParts(value) {
    return mergeLiterals(this.#formatter.parts(value));
  }

  get format() {
    return (this.#format ??= (value) => this.#formatter.format(value));
  }

  formatRange(start, end) {
    return joinParts(require('intl/number-range').rangeParts(this.#formatter, start, end));
  }

  formatRangeToParts(start, end) {
    return require('intl/number-range').rangeParts(this.#formatter, start, end);
  }
}

module.exports = publish(NumberFormat, true);
