'use strict';

const { table, joinParts } = require('intl/data');
const { Options } = require('intl/options');
const { publish } = require('intl/classes/publish');

const KEYS = { conjunction: 'standard', disjunction: 'or', unit: 'unit' };

// Spanish changes "y" and "o" before a word that begins with the same sound.
function inSpanish(joiner, next) {
  if (joiner === ' y ' && /^(i|hi(?![ae]))/i.test(next)) return ' e ';
  return joiner === ' o ' && /^(h?o|8|11( |$))/i.test(next) ? ' u ' : joiner;
}

class ListFormat {
  #locale;
  #type;
  #style;

  constructor(locales = undefined, given = undefined) {
    const options = new Options('Intl.ListFormat', given);
    this.#locale = options.locale(locales);
    this.#type = options.choice('type', Object.keys(KEYS), 'conjunction');
    this.#style = options.choice('style', ['long', 'short', 'narrow'], 'long');
  }

  resolvedOptions() {
    return { locale: this.#locale.tag, type: this.#type, style: this.#style };
  }

  format(list) {
    return joinParts(this.formatToParts(list));
  }

  formatToParts(list = []) {
    const patterns = table(this.#locale.id, 'lists')(KEYS[this.#type] + (this.#style === 'long' ? '' : `-${this.#style}`));
    const items = [...list];
    return items.flatMap((value, i) => {
      if (typeof value !== 'string') throw new TypeError(`Iterable yielded ${String(value)} which is not a string`);
      const place = items.length === 2 ? 2 : i === items.length - 1 ? 'end' : i === 1 ? 'start' : 'middle';
      const joiner = i ? patterns[place].slice(3, -3) : '';
      const literal = { type: 'literal', value: this.#locale.language === 'es' ? inSpanish(joiner, value) : joiner };
      return [literal, { type: 'element', value }].filter((part) => part.value);
    });
  }
}

module.exports = publish(ListFormat);
