// "3–5 km", "$3 – $5" and "~3".
'use strict';

const { table, joinParts, mergeLiterals } = require('intl/data');

const from = (source, parts) => parts.map((part) => ({ ...part, source: part.source ?? source }));

exports.rangeParts = (formatter, start, end) => {
  const layouts = [start, end].map((value, i) => {
    const name = i ? 'end' : 'start';
    if (value === undefined) throw new TypeError(`Invalid ${name} : undefined`);
    const layout = formatter.layOut(value);
    if (layout.number.special === 'nan') throw new RangeError(`Invalid ${name} : NaN`);
    return layout;
  });
  const [first, last] = layouts;
  const affixText = ({ affixes }) => affixes.map(joinParts).join('\0');
  const hasSameAffixes = affixText(first) === affixText(last);
  if (hasSameAffixes && joinParts(first.digits) === joinParts(last.digits) && first.number.negative === last.number.negative) {
    return from('shared', formatter.parts(start, '~'));
  }
  // A single character, such as $ or %, is repeated. More is shared.
  const isShared = hasSameAffixes && affixText(first).length > 2;
  const isSpaced = first.digits.some((part) => part.type === 'exponentSeparator') || (!isShared && affixText(first).length > 1);
  const dash = table(formatter.locale.id, 'numbers')('range').slice(3, -3);
  const side = (layout) => (isShared ? layout.digits : formatter.surround(layout.digits, layout.affixes));
  let parts = [...from('startRange', side(first)), { type: 'literal', value: isSpaced && dash.trim() === dash ? ` ${dash} ` : dash }, ...from('endRange', side(last))];
  if (isShared) parts = formatter.surround(parts, first.affixes);
  if (formatter.hasUnit) {
    const units = require('intl/units');
    const categories = layouts.map((layout) => units.categoryOfLayout(formatter, layout));
    parts = units.addUnitFor(formatter, parts, require('intl/plural').categoryOfRange(formatter.locale, ...categories));
  }
  return mergeLiterals(from('shared', parts));
};
