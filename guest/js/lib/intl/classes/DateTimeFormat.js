'use strict';

const { joinParts } = require('intl/data');
const { tagWith, reusing } = require('intl/options');
const { fieldsOf } = require('intl/skeleton');
const { DateFormatter, COMPONENTS, PART_TYPES } = require('intl/date');
const { publish, defined } = require('intl/classes/publish');

function timeOf(date = Date.now()) {
  const time = Math.trunc(+date);
  if (!(Math.abs(time) <= 8.64e15)) throw new RangeError('Invalid time value');
  return time;
}

function rangeOf(formatter, start, end) {
  if (start === undefined || end === undefined) throw new TypeError(`Invalid ${start === undefined ? 'start' : 'end'}Date : undefined`);
  return require('intl/date-range').rangeParts(formatter, timeOf(start), timeOf(end));
}

// The options that would ask for just what the pattern shows.
function componentsOf(pattern) {
  const fields = fieldsOf(pattern);
  const found = {};
  for (const name in COMPONENTS) {
    if (name === 'timeZoneName') found.fractionalSecondDigits = fields[PART_TYPES.indexOf('fractionalSecond')]?.length;
    const run = fields[PART_TYPES.indexOf(name)]?.replaceAll('L', 'M').replaceAll('c', 'E').replace(/[hHkK]/g, 'j').replace(/^([EG])\1\1?$/, '$1');
    found[name] = Object.keys(COMPONENTS[name]).find((value) => COMPONENTS[name][value] === run);
  }
  return found;
}

const formatterFor = reusing((locales, options) => new DateFormatter('Intl.DateTimeFormat', locales, options));

class DateTimeFormat {
  #formatter;
  #format;

  constructor(locales, options) {
    this.#formatter = formatterFor(locales, options, native.timeZone());
  }

  resolvedOptions() {
    const { locale, zone, hasHour, hourCycle, pattern, dateStyle, timeStyle } = this.#formatter;
    return {
      locale: tagWith(locale, { ca: 'gregory', hc: hourCycle, nu: 'latn' }),
      calendar: 'gregory',
      numberingSystem: 'latn',
      timeZone: zone === 'UTC' ? zone : require('intl/zone-names').idOfLocal(zone),
      ...(hasHour && { hourCycle, hour12: hourCycle < 'h2' }),
      ...defined(dateStyle || timeStyle ? { dateStyle, timeStyle } : componentsOf(pattern)),
    };
  }

  formatToParts(date) {
    return this.#formatter.parts(this.#formatter.read(timeOf(date)));
  }

  get format() {
    return (this.#format ??= (date) => this.#formatter.format(timeOf(date)));
  }

  formatRange(start, end) {
    const parts = rangeOf(this.#formatter, start, end);
    return parts ? joinParts(parts) : this.format(start);
  }

  formatRangeToParts(start, end) {
    return rangeOf(this.#formatter, start, end) ?? this.formatToParts(start).map((part) => ({ ...part, source: 'shared' }));
  }
}

module.exports = publish(DateTimeFormat, true);
