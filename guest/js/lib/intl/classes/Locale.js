'use strict';

const { table } = require('intl/data');
const { Options, absent } = require('intl/options');
const { parse, write, baseName } = require('intl/tags');

const KEYWORDS = { calendar: 'ca', caseFirst: 'kf', collation: 'co', hourCycle: 'hc', numberingSystem: 'nu' };
const CHOICES = { caseFirst: ['upper', 'lower', 'false'], hourCycle: ['h11', 'h12', 'h23', 'h24'] };

function maximal({ language, script, region }) {
  if (language.length > 2) throw absent(`the likely script and region of "${language}"`, 'it has those of two-letter languages');
  const keys = [{ script, region }, { script }, { region }].filter((key) => key.script || key.region);
  const likely = [...keys, {}].map((key) => table('all', 'likely')(baseName({ language, ...key }))).find(Boolean)?.split('-');
  return { language, script: script ?? likely?.[1], region: region ?? likely?.[2] };
}

class Locale {
  #tag;

  constructor(text, given = undefined) {
    if (typeof text !== 'string' && Object(text) !== text) throw new TypeError('First argument to Intl.Locale constructor can\'t be empty or missing');
    const options = new Options('Intl.Locale', given);
    const tag = parse(`${text}`);
    for (const name of ['language', 'script', 'region']) tag[name] = options.choice(name, undefined, tag[name]);
    for (const [name, key] of Object.entries(KEYWORDS)) {
      if (options.given[name] !== undefined) tag.keywords[key] = options.choice(name, CHOICES[name]);
    }
    if (options.flag('numeric') !== undefined) tag.keywords.kn = `${options.flag('numeric')}`;
    this.#tag = parse(write(tag));
  }

  toString() {
    return write(this.#tag);
  }

  maximize() {
    return new Locale(write({ ...this.#tag, ...maximal(this.#tag) }));
  }

  minimize() {
    const full = maximal(this.#tag);
    const { language, script, region } = full;
    const least = [{ language }, { language, region }, { language, script }].find((trial) => baseName(maximal(trial)) === baseName(full)) ?? full;
    return new Locale(write({ ...this.#tag, script: least.script, region: least.region }));
  }

  get weekInfo() {
    const weeks = table('all', 'weeks');
    const [firstDay, start, end, minimalDays] = weeks(this.#tag.region ?? maximal(this.#tag).region) ?? weeks('001');
    return { firstDay, weekend: start === end ? [start] : [start, end], minimalDays };
  }

  static {
    const getter = (name, read) => Object.defineProperty(Locale.prototype, name, { get() { return read(this.#tag); }, configurable: true });
    for (const name of ['language', 'script', 'region']) getter(name, (tag) => tag[name]);
    for (const [name, key] of Object.entries(KEYWORDS)) getter(name, (tag) => tag.keywords[key]);
    getter('baseName', baseName);
    getter('numeric', (tag) => tag.keywords.kn === 'true');
    for (const name of ['calendars', 'collations', 'hourCycles', 'numberingSystems', 'textInfo', 'timeZones']) {
      getter(name, () => {
        throw absent(`Locale's ${name}`, 'see resolvedOptions() of a formatter');
      });
    }
    Object.defineProperty(Locale.prototype, Symbol.toStringTag, { value: 'Intl.Locale', configurable: true });
  }
}

module.exports = Locale;
