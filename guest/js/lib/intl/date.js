// Formatting dates, in the Gregorian calendar.
'use strict';

const { table, fill } = require('intl/data');
const { Options } = require('intl/options');
const { FIELD_OF, HOUR, PERIOD, tokenize, fieldsOf, bestPattern } = require('intl/skeleton');

const text = (letter) => ({ narrow: letter.repeat(5), long: letter.repeat(4), short: letter });
const digits = (letter) => ({ '2-digit': letter + letter, numeric: letter });
// What each option's values are in a skeleton.
const COMPONENTS = {
  weekday: text('E'),
  era: text('G'),
  year: digits('y'),
  month: { ...digits('M'), ...text('M'), short: 'MMM' },
  day: digits('d'),
  dayPeriod: text('B'),
  hour: digits('j'),
  minute: digits('m'),
  second: digits('s'),
  timeZoneName: { long: 'zzzz', short: 'z', longOffset: 'OOOO', shortOffset: 'O', longGeneric: 'vvvv', shortGeneric: 'v' },
};
const HOUR_LETTERS = { __proto__: null, h11: 'K', h12: 'h', h23: 'H', h24: 'k' };
const STYLES = ['full', 'long', 'medium', 'short'];
const PART_TYPES = ['era', 'year', 'month', 'weekday', 'day', 'dayPeriod', 'hour', 'minute', 'second', 'fractionalSecond', 'timeZoneName'];

const { getUTCFullYear, getUTCMonth, getUTCDate, getUTCDay } = Date.prototype;
const DAY = 86400000;
const FOUR_CENTURIES = 146097 * DAY;

class DateFormatter {
  // `kind` is "date", "time" or "all" for the methods of Date.
  constructor(owner, locales, given, kind) {
    const options = new Options(owner, given);
    const locale = (this.locale = options.locale(locales));
    this.data = table(locale.id, 'dates');
    options.only('calendar', locale.keywords.ca, 'gregory');
    options.only('numberingSystem', locale.keywords.nu, 'latn');
    this.readHourCycle(options);
    const zone = options.choice('timeZone');
    this.zone = zone === undefined ? (native.timeZone() ?? 'UTC') : zone === 'UTC' ? zone : require('intl/zone-names').canonical(zone);

    let skeleton = '';
    let firstNamed;
    for (const name in COMPONENTS) {
      if (options.given[name] === undefined) continue;
      skeleton += COMPONENTS[name][options.choice(name, Object.keys(COMPONENTS[name]))];
      firstNamed ??= name;
    }
    const decimals = options.integer('fractionalSecondDigits', 1, 3, 0);
    if (decimals) firstNamed ??= 'fractionalSecondDigits';
    options.choice('formatMatcher', ['best fit', 'basic']);
    this.dateStyle = options.choice('dateStyle', STYLES);
    this.timeStyle = options.choice('timeStyle', STYLES);
    if (this.dateStyle || this.timeStyle) this.useStyles(kind, firstNamed);
    else this.useSkeleton(kind, skeleton + 'S'.repeat(decimals));
  }

  readHourCycle(options) {
    const usual = this.data('hourCycle');
    const { hc } = this.locale.keywords;
    const hour12 = options.flag('hour12');
    this.hourCycle = options.choice('hourCycle', ['h11', 'h12', 'h23', 'h24'], hc in HOUR_LETTERS ? hc : usual);
    // Node 20 keeps the locale's way of counting from 0 or from 1, so midnight in en-US is 24:00.
    if (hour12 !== undefined) this.hourCycle = usual === 'h12' ? (hour12 ? 'h12' : 'h24') : hour12 ? 'h11' : 'h23';
    this.hourLetter = HOUR_LETTERS[this.hourCycle];
  }

  useSkeleton(kind, skeleton) {
    const hasDate = /[EyMd]/.test(skeleton);
    const hasTime = /[BjmsS]/.test(skeleton);
    if (kind === 'date' ? !hasDate : kind !== 'time' && !hasDate && !hasTime) skeleton += 'yMd';
    if (kind === 'time' ? !hasTime : kind === 'all' && !hasDate && !hasTime) skeleton += 'jms';
    this.hasHour = skeleton.includes('j');
    this.pattern = bestPattern(this.locale, skeleton.replaceAll('j', this.hourLetter));
  }

  useStyles(kind, firstNamed) {
    const { dateStyle, timeStyle } = this;
    if (firstNamed) throw new TypeError(`Can't set option ${firstNamed} when ${dateStyle ? 'dateStyle' : 'timeStyle'} is used`);
    if (kind === 'date' && timeStyle) throw new TypeError('Invalid option : timeStyle');
    if (kind === 'time' && dateStyle) throw new TypeError('Invalid option : dateStyle');
    const date = dateStyle && this.data('date')[dateStyle];
    const time = timeStyle && this.data('time')[timeStyle];
    this.pattern = date && time ? fill(this.data('both')[dateStyle], time, date) : (date ?? time);
    this.hasHour = !!time;
    const fields = fieldsOf(this.pattern);
    if (!time || fields[HOUR][0] === this.hourLetter) return;
    fields[PERIOD] = '';
    fields[HOUR] = this.hourLetter.repeat(fields[HOUR].length);
    this.pattern = bestPattern(this.locale, fields.join(''));
  }

  // The clock's reading at a time.
  read(time) {
    const state = native.zoneAt(this.zone, time);
    const local = time + (state >> 1) * 1000;
    // The calendar repeats, which keeps the first and last days within Date's range.
    const cycles = Math.trunc(local / 8e15);
    const date = new Date(local - cycles * FOUR_CENTURIES);
    const clock = ((local % DAY) + DAY) % DAY;
    return {
      time,
      state,
      year: getUTCFullYear.call(date) + cycles * 400,
      month: getUTCMonth.call(date),
      day: getUTCDate.call(date),
      weekday: getUTCDay.call(date),
      hour: Math.floor(clock / 3600000),
      minute: Math.floor(clock / 60000) % 60,
      second: Math.floor(clock / 1000) % 60,
      millisecond: clock % 1000,
    };
  }

  field(run, at, tokens) {
    const { length } = run;
    const padded = (number) => `${number}`.padStart(length, '0');
    const names = (letter = run[0]) => this.data(`${letter} ${length < 4 ? 'abbreviated' : length === 4 ? 'wide' : 'narrow'}`);
    switch (run[0]) {
      case 'y': {
        const year = at.year > 0 ? at.year : 1 - at.year;
        return padded(length === 2 ? year % 100 : year);
      }
      case 'M':
      case 'L': return length < 3 ? padded(at.month + 1) : names()[at.month];
      case 'd': return padded(at.day);
      case 'h': return padded(at.hour % 12 || 12);
      case 'H': return padded(at.hour);
      case 'm': return padded(at.minute);
      case 's': return padded(at.second);
      case 'a': return names()[at.hour < 12 ? 'am' : 'pm'];
      case 'E':
      case 'c': return names()[at.weekday];
      case 'K': return padded(at.hour % 12);
      case 'k': return padded(at.hour || 24);
      case 'S': return `${at.millisecond}`.padStart(3, '0').slice(0, length);
      case 'G': return names()[+(at.year > 0)];
      case 'B': {
        const shows = (letter) => tokens.some((token) => token[0] === letter);
        const isNoon = at.hour === 12 && !(at.minute && shows('m')) && !(at.second && shows('s'));
        return (isNoon && names('a').noon) || names('a')[this.data('periods')[at.hour]];
      }
      default: return require('intl/zone-names').nameOf(this.locale, this.zone, at, run);
    }
  }

  parts(at, tokens = tokenize(this.pattern)) {
    return tokens.map((token) =>
      typeof token === 'string' ? { type: PART_TYPES[FIELD_OF[token[0]]], value: this.field(token, at, tokens) } : { type: 'literal', value: token.text },
    );
  }

  // V8 puts a plain space before "PM" here, though not in parts and ranges.
  format(time) {
    const at = this.read(time);
    const tokens = (this.tokens ??= tokenize(this.pattern));
    let result = '';
    for (let i = 0; i < tokens.length; i++) result += typeof tokens[i] === 'string' ? this.field(tokens[i], at, tokens) : tokens[i].text;
    return result.replaceAll('\u202f', ' ');
  }
}

module.exports = { DateFormatter, COMPONENTS, PART_TYPES };
