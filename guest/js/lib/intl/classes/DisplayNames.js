'use strict';

const { table, fill } = require('intl/data');
const { Options, absent } = require('intl/options');
const { parse, baseName } = require('intl/tags');
const { publish, defined } = require('intl/classes/publish');

const FORMS = { region: /^([a-z]{2}|\d{3})$/i, script: /^[a-z]{4}$/i, currency: /^[a-z]{3}$/i, language: /^[a-z\d]{2,8}(-[a-z\d]{2,8})*$/i };

class DisplayNames {
  #locale;
  #options;

  constructor(locales, given) {
    const options = new Options('Intl.DisplayNames', given);
    this.#locale = options.locale(locales);
    const style = options.choice('style', ['long', 'short', 'narrow'], 'long');
    const type = options.choice('type', [...Object.keys(FORMS), 'calendar', 'dateTimeField']);
    if (!type) throw new TypeError('invalid_argument');
    if (!FORMS[type]) throw absent(`display names of the type "${type}"`, `it has ${Object.keys(FORMS).join(', ')}`);
    const fallback = options.choice('fallback', ['code', 'none'], 'code');
    const languageDisplay = options.choice('languageDisplay', ['dialect', 'standard'], 'dialect');
    this.#options = defined({ style, type, fallback, languageDisplay: type === 'language' ? languageDisplay : undefined });
  }

  resolvedOptions() {
    return { locale: this.#locale.tag, ...this.#options };
  }

  of(code) {
    const { type, fallback } = this.#options;
    code = `${code}`;
    if (!FORMS[type].test(code)) throw new RangeError('invalid_argument');
    if (type === 'language') code = baseName(parse(code));
    if (type === 'script') code = code[0].toUpperCase() + code.slice(1).toLowerCase();
    const name = type === 'language' ? this.#language(code) : type === 'currency' ? this.#currency(code.toUpperCase()) : this.#find(`${type}s`, code);
    return name ?? (fallback === 'code' ? code : undefined);
  }

  #find(kind, code) {
    const names = table(this.#locale.id, kind);
    return (this.#options.style !== 'long' && names(`${code}-alt-short`)) || names(code);
  }

  #currency(code) {
    return table(this.#locale.id, 'currency-names')(code)?.[0];
  }

  #language(code) {
    const { language, script, region, variants } = parse(code);
    if (variants) throw absent('the names of variants of languages', `ask for "${baseName({ language, script, region })}"`);
    const dialects = this.#options.languageDisplay === 'dialect' ? [{ script, region }, { script }, { region }] : [];
    const nameOf = (dialect) => this.#find('languages', baseName({ language, ...dialect }));
    const named = dialects.find((dialect) => (dialect.script || dialect.region) && nameOf(dialect)) ?? {};
    const details = [];
    if (script && !named.script) details.push(this.#find('scripts', script));
    if (region && !named.region) details.push(this.#find('regions', region));
    if (!nameOf(named) || details.includes(undefined)) return undefined;
    if (!details.length) return nameOf(named);
    const patterns = table(this.#locale.id, 'languages');
    const list = details.reduce((a, b) => fill(patterns('localeSeparator'), a, b));
    return fill(patterns('localePattern'), nameOf(named), list.replaceAll('(', '[').replaceAll(')', ']'));
  }
}

module.exports = publish(DisplayNames);
