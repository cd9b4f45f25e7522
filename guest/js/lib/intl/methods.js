// localeCompare() and the toLocale... methods. guest/intl/methods.c calls each with `this` as its first argument.
'use strict';

const { getPrototypeOf, getOwnPropertyNames } = Object;
const isPrimitive = (value) => value === null || (typeof value !== 'object' && typeof value !== 'function');

// Loops pass the same options again and again, so the last few formatters are kept. Only options that are plain data
// can be compared.
function reusing(make) {
  const recent = [];
  return (locales, options, context) => {
    const key = [locales, context];
    const isPlain = options === undefined || (options !== null && getPrototypeOf(options) === Object.prototype);
    if (isPlain && options) for (const name of getOwnPropertyNames(options)) key.push(name, options[name]);
    if (Array.isArray(locales) && !locales.length) key[0] = undefined;
    search: for (let i = 0; isPlain && i < recent.length; i++) {
      const other = recent[i].key;
      if (other.length !== key.length) continue;
      for (let j = 0; j < key.length; j++) if (other[j] !== key[j]) continue search;
      return recent[i].made;
    }
    const made = make(locales, options);
    if (isPlain && key.every(isPrimitive) && recent.unshift({ key, made }) > 8) recent.pop();
    return made;
  };
}

function textOf(value, method) {
  if (value === undefined || value === null) throw new TypeError(`String.prototype.${method} called on null or undefined`);
  return `${value}`;
}

const collator = reusing((locales, options) => require('intl/collator').newCollator('String.prototype.localeCompare', locales, options).compare);
exports.compare = (text, other, locales, options) => collator(locales, options)(textOf(text, 'localeCompare'), other);

// Only Turkish and Azerbaijani among the languages with rules of their own are here.
function changeCase(method, text, locales, turkish) {
  text = textOf(text, `toLocale${method}`);
  const language = locales === undefined ? 'en' : require('intl/tags').canonicalList(locales)[0]?.split('-')[0];
  if (language === 'lt' || language === 'el') throw require('intl/options').absent(`the case rules of "${language}"`, `use to${method}()`);
  return (language === 'tr' || language === 'az' ? turkish(text) : text)[`to${method}`]();
}
exports.lowerCase = (text, locales) => changeCase('LowerCase', text, locales, (all) => all.replace(/İ|I\u0307/g, 'i').replaceAll('I', 'ı'));
exports.upperCase = (text, locales) => changeCase('UpperCase', text, locales, (all) => all.replaceAll('i', 'İ'));

function numberMethod({ name, prototype: { valueOf } }) {
  const formatter = reusing((locales, options) => new (require('intl/number').NumberFormatter)(`${name}.prototype.toLocaleString`, locales, options));
  return (value, locales, options) => formatter(locales, options).format(valueOf.call(value));
}
exports.number = numberMethod(Number);
exports.bigInt = numberMethod(BigInt);

function dateMethod(name, kind) {
  const { getTime } = Date.prototype;
  const formatter = reusing((locales, options) => new (require('intl/date').DateFormatter)(`Date.prototype.${name}`, locales, options, kind));
  return (date, locales, options) => {
    const time = getTime.call(date);
    return time === time ? formatter(locales, options, native.timeZone()).format(time) : 'Invalid Date';
  };
}
exports.dateAndTime = dateMethod('toLocaleString', 'all');
exports.date = dateMethod('toLocaleDateString', 'date');
exports.time = dateMethod('toLocaleTimeString', 'time');

exports.array = (items, locales, options) =>
  Array.from({ length: items.length }, (_, i) => (items[i] === undefined || items[i] === null ? '' : `${items[i].toLocaleString(locales, options)}`)).join();
