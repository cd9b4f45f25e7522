// Formatting numbers. Notations, units and ranges are in files of their own, which most scripts never load.
'use strict';

const { table, joinParts, remembering } = require('intl/data');
const { Options } = require('intl/options');
const decimal = require('intl/decimal');

// "¤#,##0.00;(¤#,##0.00)" gives the text around the number for each sign, and the sizes of its groups.
const parsePattern = remembering((pattern) => {
  const [positive, negative] = pattern.split(';').map((half) => /^((?:'[^']*'|[^#0])*)([#0,.]*)(.*)$/.exec(half));
  const groups = positive[2].split('.')[0].split(',');
  const size = groups[groups.length - 1].length;
  return { positive, negative, size, nextSize: groups.length > 2 ? groups[1].length : size };
});

function readGrouping(options, fallback) {
  const value = options.given.useGrouping;
  if (value === undefined || value === 'true' || value === 'false') return fallback;
  return value === true ? 'always' : !!value && options.choice('useGrouping', ['min2', 'auto', 'always']);
}

class NumberFormatter {
  constructor(owner, locales, given) {
    const options = new Options(owner, given);
    const locale = (this.locale = options.locale(locales));
    options.only('numberingSystem', locale.keywords.nu, 'latn');
    const style = (this.style = options.choice('style', ['decimal', 'percent', 'currency', 'unit'], 'decimal'));
    this.readCurrency(options);
    this.unit = options.choice('unit');
    if (this.unit !== undefined || style === 'unit') require('intl/units').check(this.unit, owner);
    this.unitDisplay = options.choice('unitDisplay', ['short', 'narrow', 'long'], 'short');
    this.notation = options.choice('notation', ['standard', 'scientific', 'engineering', 'compact'], 'standard');
    const isCompact = this.notation === 'compact';
    const places = style === 'currency' ? (table('all', 'currency-digits')(this.currency) ?? 2) : 0;
    this.rules = decimal.readRules(options, places, style === 'currency' || style === 'percent' ? places : 3, isCompact);
    this.compactDisplay = options.choice('compactDisplay', ['short', 'long'], 'short');
    this.useGrouping = readGrouping(options, isCompact ? 'min2' : 'auto');
    this.signDisplay = options.choice('signDisplay', ['auto', 'never', 'always', 'exceptZero', 'negative'], 'auto');

    const data = table(locale.id, 'numbers');
    const isPercent = !isCompact && (style === 'percent' || (style === 'unit' && this.unit === 'percent' && this.unitDisplay !== 'long'));
    const hasSymbol = style === 'currency' && this.currencyDisplay !== 'name';
    if (hasSymbol) this.symbol = this.findSymbol();
    this.hasUnit = style !== 'decimal' && !isPercent && !hasSymbol;
    this.symbols = data('symbols');
    this.pattern = parsePattern(data(isPercent ? 'percent' : !hasSymbol ? 'decimal' : this.currencySign === 'accounting' ? 'accounting' : 'currency'));
    const leastGroup = this.useGrouping === 'auto' ? data('minimumGrouping') : this.useGrouping === 'min2' ? 2 : 1;
    this.groupsFrom = this.useGrouping ? this.pattern.size + leastGroup : Infinity;
    this.textsBySign = { __proto__: null };
  }

  readCurrency(options) {
    const code = options.choice('currency');
    if (code === undefined && this.style === 'currency') throw new TypeError('Currency code is required with currency style.');
    if (code !== undefined && !/^[a-z]{3}$/i.test(code)) throw new RangeError(`Invalid currency code : ${code}`);
    this.currency = code?.toUpperCase();
    this.currencyDisplay = options.choice('currencyDisplay', ['code', 'symbol', 'narrowSymbol', 'name'], 'symbol');
    this.currencySign = options.choice('currencySign', ['standard', 'accounting'], 'standard');
  }

  findSymbol() {
    if (this.currencyDisplay === 'code') return this.currency;
    return table(this.locale.id, 'currency-symbols')(this.currency)?.[+(this.currencyDisplay !== 'symbol')] ?? this.currency;
  }

  // Returns "-", "+" or "".
  signOf({ negative, digits, special }) {
    const display = this.signDisplay;
    if (display === 'never' || ((display === 'exceptZero' || display === 'negative') && (!digits || special === 'nan'))) return '';
    return negative ? '-' : display === 'always' || display === 'exceptZero' ? '+' : '';
  }

  affixParts(text, sign) {
    const parts = [];
    for (const piece of text.match(/'[^']*'|[-¤%~]|[^-¤%~']+/g) ?? []) {
      if (piece === '¤') parts.push({ type: 'currency', value: this.symbol });
      else if (piece === '%') parts.push({ type: this.style === 'unit' ? 'unit' : 'percentSign', value: this.symbols.percentSign });
      else if (piece === '~') parts.push({ type: 'approximatelySign', value: this.symbols.approximatelySign });
      else if (piece !== '-') parts.push({ type: 'literal', value: piece.replaceAll("'", '') });
      else parts.push(this.symbolPart(sign === '+' ? 'plusSign' : 'minusSign'));
    }
    return parts;
  }

  symbolPart(type) {
    return { type, value: this.symbols[type] };
  }

  // Returns the parts before and after the number. The sign may begin with "~".
  affixes(pattern, sign) {
    const plain = sign.replace('~', '');
    const marks = (sign[0] === '~' ? '~' : '') + (plain && '-');
    const own = pattern.negative && (plain === '-' || (sign && pattern.negative[0].includes('-'))) && pattern.negative;
    const texts = own ? [own[1].replace('-', marks), own[3].replace('-', marks)] : [marks + pattern.positive[1], pattern.positive[3]];
    return texts.map((text) => this.affixParts(text, plain));
  }

  groupsOf(integer) {
    if (integer.length < this.groupsFrom) return [integer];
    const { size, nextSize } = this.pattern;
    const groups = [];
    let at = 0;
    for (let end = (integer.length - size) % nextSize || nextSize; end <= integer.length - size; at = end, end += nextSize) {
      groups.push(integer.slice(at, end));
    }
    groups.push(integer.slice(at));
    return groups;
  }

  digitParts({ special, integer, fraction }) {
    if (special) return [this.symbolPart(special)];
    const parts = this.groupsOf(integer).flatMap((value) => [this.symbolPart('group'), { type: 'integer', value }]).slice(1);
    if (fraction) parts.push(this.symbolPart('decimal'), { type: 'fraction', value: fraction });
    return parts;
  }

  // Returns the rounded `number`, its `digits` as parts, its `affixes`, and what its plural form depends on.
  layOut(value, mark = '') {
    let number = decimal.from(value);
    if (this.style === 'percent') number = decimal.shift(number, 2);
    if (this.notation !== 'standard' && !number.special) return require('intl/notation').layOut(this, number, mark);
    if (!number.special) number = decimal.round(number, this.rules);
    return { number, digits: this.digitParts(number), affixes: this.affixes(this.pattern, mark + this.signOf(number)) };
  }

  // A currency's letters are kept apart from the digits.
  surround(digits, [before, after]) {
    const needsSpace = (affix, edge, digit) =>
      affix?.type === 'currency' && /^\d/.test(digit.value) && !/[\p{S}\p{Z}]/u.test(affix.value.at(edge));
    const space = { type: 'literal', value: '\xa0' };
    if (this.symbol && needsSpace(before.at(-1), -1, digits[0])) before = [...before, space];
    if (this.symbol && needsSpace(after[0], 0, digits.at(-1))) after = [space, ...after];
    return before.length || after.length ? before.concat(digits, after) : digits;
  }

  parts(value, mark) {
    const layout = this.layOut(value, mark);
    const parts = this.surround(layout.digits, layout.affixes);
    return this.hasUnit ? require('intl/units').addUnit(this, parts, layout) : parts;
  }

  // Tables of figures call this often, so it makes parts only for the first number of each sign.
  format(value) {
    if (this.hasUnit || this.notation !== 'standard' || !Number.isFinite(value)) return joinParts(this.parts(value));
    const exact = decimal.from(value);
    const number = decimal.round(this.style === 'percent' ? decimal.shift(exact, 2) : exact, this.rules);
    const sign = this.signOf(number);
    const around = (this.textsBySign[sign] ??= joinParts(this.surround([{ value: '0' }], this.affixes(this.pattern, sign))).split('0'));
    const integer = this.groupsOf(number.integer).join(this.symbols.group);
    return around[0] + (number.fraction ? integer + this.symbols.decimal + number.fraction : integer) + around[1];
  }
}

module.exports = { NumberFormatter, parsePattern };
