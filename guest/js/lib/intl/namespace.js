// The global Intl.
'use strict';

const Intl = Object.defineProperty({}, Symbol.toStringTag, { value: 'Intl', configurable: true });

function valuesOf(key) {
  const { table, keysOf } = require('intl/data');
  switch (key) {
    case 'calendar': return ['gregory'];
    case 'collation': return ['phonebk'];
    case 'currency': return keysOf('en', 'currency-names').sort();
    case 'numberingSystem': return ['latn'];
    case 'timeZone': return keysOf('all', 'zones').filter((id) => id.includes('/') && !id.startsWith('Etc/')).sort();
    case 'unit': return [...table('all', 'known')('unit')];
    default: throw new RangeError(`Invalid key : ${key}`);
  }
}

native.define(Intl, 'getCanonicalLocales', function getCanonicalLocales(locales) {
  return require('intl/tags').canonicalList(locales);
});
native.define(Intl, 'supportedValuesOf', function supportedValuesOf(key) {
  return valuesOf(`${key}`);
});
native.defineLazily(Intl, 'DateTimeFormat NumberFormat Collator PluralRules RelativeTimeFormat ListFormat Locale DisplayNames Segmenter', (name) =>
  require(`intl/classes/${name}`),
);

module.exports = Intl;
