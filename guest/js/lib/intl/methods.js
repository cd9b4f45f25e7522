// localeCompare() and the toLocale... methods. guest/intl/methods.c calls each with `this` as its first argument.
'use strict';

const { reusing } = require('intl/options');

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
