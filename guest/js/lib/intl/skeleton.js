// From the fields that are wanted (a skeleton, such as "yMMMd") to a locale's pattern ("MMM d, y"), by the rules of
// UTS 35 and with ICU's weights.
'use strict';

const { table, fill, remembering } = require('intl/data');

const FIELD_OF = { __proto__: null, G: 0, y: 1, M: 2, L: 2, E: 3, c: 3, d: 4, a: 5, b: 5, B: 5, h: 6, H: 6, k: 6, K: 6, m: 7, s: 8, S: 9, v: 10, z: 10, O: 10 };
const [MONTH, WEEKDAY, PERIOD, HOUR, MINUTE, SECOND, FRACTION] = [2, 3, 5, 6, 7, 8, 9];
const DATE_FIELDS = (1 << PERIOD) - 1;
// How far a letter is from the usual one for its field.
const REMOTENESS = { __proto__: null, L: 1, c: 2, b: 1, B: 3, H: 10, k: 11, K: 1, v: 2, O: 1 };

// Returns runs of one letter, and {text} for what is between them.
const tokenize = remembering((pattern) => {
  const tokens = [];
  for (let at = 0, end; at < pattern.length; at = end) {
    const first = pattern[at];
    end = at + 1;
    if (first in FIELD_OF) {
      while (pattern[end] === first) end++;
      tokens.push(pattern.slice(at, end));
      continue;
    }
    if (first === "'") end = pattern.indexOf("'", end) + 1;
    const text = first !== "'" ? first : pattern.slice(at + 1, end - 1) || first;
    if (typeof tokens.at(-1) === 'object') tokens.at(-1).text += text;
    else tokens.push({ text });
  }
  return tokens;
});

const rewrite = (pattern, change) =>
  tokenize(pattern).map((token) => (typeof token === 'string' ? change(token) : /[a-z']/i.test(token.text) ? quote(token.text) : token.text)).join('');
const quote = (text) => text.split("'").map((piece) => piece && `'${piece}'`).join('’');

// Returns the runs by field.
function fieldsOf(pattern) {
  const fields = [];
  for (const token of tokenize(pattern)) if (typeof token === 'string') fields[FIELD_OF[token[0]]] = token;
  return fields;
}

const isNumeric = (run) => 'ydhHkKmsS'.includes(run[0]) || (run.length < 3 && FIELD_OF[run[0]] === MONTH);

function weightOf(run) {
  const remoteness = (REMOTENESS[run[0]] ?? 0) * 16;
  return isNumeric(run) ? 256 + remoteness + run.length : -(run.length < 4 ? 259 : run.length === 4 ? 260 : 257) - remoteness;
}

class Search {
  constructor(locale, skeleton, keepsHourWidth) {
    this.data = table(locale.id, 'dates');
    this.keepsHourWidth = keepsHourWidth;
    const wanted = (this.wanted = fieldsOf(skeleton));
    if (wanted[MINUTE] && wanted[FRACTION]) wanted[SECOND] ??= 's';
    if (wanted[HOUR]) wanted[PERIOD] = 'hK'.includes(wanted[HOUR][0]) ? (wanted[PERIOD] ?? 'a') : undefined;
    this.mask = wanted.reduce((mask, run, field) => (run ? mask | (1 << field) : mask), 0);
  }

  // The locale's nearest pattern that has only fields of `mask`.
  nearest(mask) {
    const rows = this.data('skeletons').filter((row) => !(row[0] & ~mask));
    const whole = rows.filter((row) => row[0] === mask);
    let best;
    for (const [has, skeleton, pattern, isGiven] of whole.length ? whole : rows) {
      const fields = fieldsOf(skeleton);
      let distance = 0;
      for (let field = 0; mask >> field; field++) {
        if ((mask >> field) & 1) distance += fields[field] ? Math.abs(weightOf(fields[field]) - weightOf(this.wanted[field])) : 4096;
      }
      const missing = mask & ~has;
      if (!best || distance < best.distance || (distance === best.distance && missing > best.missing)) {
        best = { distance, missing, pattern, fields: isGiven && fields };
      }
    }
    return best;
  }

  // Gives the pattern's fields the widths that are wanted, unless the locale chose another for just that width.
  adjust({ pattern, fields }, addsFraction) {
    return rewrite(pattern, (run) => {
      const field = FIELD_OF[run[0]];
      const wanted = this.wanted[field];
      if (addsFraction && field === SECOND) return run + this.data('decimal') + this.wanted[FRACTION];
      if (!wanted || field === MINUTE || field === SECOND) return run;
      let { length } = field === WEEKDAY ? wanted.padEnd(3) : wanted;
      const given = fields?.[field];
      if (given && ((given.length === length && isNumeric(wanted) === isNumeric(run)) || isNumeric(given) !== isNumeric(run))) length = run.length;
      if (field === HOUR && this.keepsHourWidth) length = run.length;
      const letter = field === MONTH || field === WEEKDAY ? run[0] : wanted[0];
      return letter.repeat(length);
    });
  }

  // What no one pattern has is appended. Like ICU, this appends only once.
  covering(mask) {
    if (!mask) return '';
    const first = this.nearest(mask);
    const addsFraction = (first.missing >> SECOND) % 4 === 2 && mask & (1 << SECOND);
    const pattern = this.adjust(first, addsFraction);
    const missing = addsFraction ? first.missing & ~(1 << FRACTION) : first.missing;
    if (!missing) return pattern;
    const next = this.nearest(missing);
    const field = 31 - Math.clz32(missing & ~next.missing);
    const name = quote(this.data('fieldNames')[field] ?? 'F14');
    return fill(this.data('appended')[field] ?? '{0} ├{2}: {1}┤', pattern, this.adjust(next), name);
  }

  pattern() {
    const { mask, wanted } = this;
    if (!(mask & DATE_FIELDS) || mask <= DATE_FIELDS) return this.covering(mask);
    const whole = this.data('skeletons').some((row) => row[0] === mask);
    if (whole) return this.covering(mask);
    const month = wanted[MONTH]?.length;
    const style = month === 4 ? (wanted[WEEKDAY] ? 'full' : 'long') : month === 3 ? 'medium' : 'short';
    return fill(this.data('both')[style], this.covering(mask & ~DATE_FIELDS), this.covering(mask & DATE_FIELDS));
  }
}

const search = remembering((key, locale, skeleton, keepsHourWidth) => new Search(locale, skeleton, keepsHourWidth).pattern());
const bestPattern = (locale, skeleton, keepsHourWidth) => search(`${locale.id} ${skeleton} ${keepsHourWidth}`, locale, skeleton, keepsHourWidth);

module.exports = { FIELD_OF, HOUR, PERIOD, tokenize, rewrite, fieldsOf, bestPattern };
