'use strict';

const { newCollator } = require('intl/collator');
const { publish } = require('intl/classes/publish');

class Collator {
  #collator;

  constructor(locales, options) {
    this.#collator = newCollator('Intl.Collator', locales, options);
  }

  resolvedOptions() {
    return { ...this.#collator.resolved };
  }

  get compare() {
    return this.#collator.compare;
  }
}

module.exports = publish(Collator, true);
