// What Intl's constructors have in common.
'use strict';

// The three oldest may also be called without `new`.
exports.publish = (Class, isCallable) => {
  const { name, prototype } = Class;
  const callable = {
    [name]: function (locales = undefined, options = undefined) {
      return Reflect.construct(Class, [locales, options], new.target ?? Class);
    },
  }[name];
  const Public = isCallable ? Object.defineProperty(callable, 'prototype', { value: prototype, writable: false }) : Class;
  native.define(prototype, 'constructor', Public);
  Object.defineProperty(prototype, Symbol.toStringTag, { value: `Intl.${name}`, configurable: true });
  native.define(Public, 'supportedLocalesOf', function supportedLocalesOf(locales) {
    return require('intl/tags').supported(locales);
  });
  return Public;
};

// A copy without the properties that are undefined.
exports.defined = (object) => Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined));

exports.digitOptions = ({ minimumIntegerDigits, minimumSignificantDigits, maximumSignificantDigits, minimumFractionDigits, maximumFractionDigits }) => ({
  minimumIntegerDigits, minimumSignificantDigits, maximumSignificantDigits, minimumFractionDigits, maximumFractionDigits,
});
