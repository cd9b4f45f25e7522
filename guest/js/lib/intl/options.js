// Reading options and choosing a locale, with V8's errors.
'use strict';

const NONE = Object.freeze({ __proto__: null });
const DEFAULT_LOCALE = { tag: 'en-US', id: 'en', language: 'en', region: 'US', keywords: NONE };

// `owner` names the caller in messages.
class Options {
  constructor(owner, given) {
    if (given === null) throw new TypeError(`${owner} called on null or undefined`);
    this.owner = owner;
    this.given = given === undefined ? NONE : given;
  }

  choice(name, choices, fallback) {
    let value = this.given[name];
    if (value === undefined) return fallback;
    value = `${value}`;
    if (!choices || choices.includes(value)) return value;
    throw new RangeError(`Value ${value} out of range for ${this.owner} options property ${name}`);
  }

  flag(name) {
    const value = this.given[name];
    return value === undefined ? value : !!value;
  }

  integer(name, least, most, fallback) {
    const value = this.given[name];
    if (value === undefined) return fallback;
    if (+value >= least && +value <= most) return Math.floor(value);
    throw new RangeError(`${name} value is out of range.`);
  }

  // There is one calendar and one numbering system. The standard ignores a name that is no such thing at all.
  only(name, keyword, wanted) {
    const value = this.choice(name) ?? keyword;
    if (value === undefined || value === wanted) return;
    if (!/^[a-z\d]{3,8}(-[a-z\d]{3,8})*$/i.test(value)) throw new RangeError(`Invalid ${name} : ${value}`);
    if (require('intl/data').table('all', 'known')(name).includes(value)) throw absent(`the ${name} "${value}"`, `use "${wanted}"`);
  }

  // Returns {tag, id of its tables, language, region, keywords}.
  locale(locales) {
    this.choice('localeMatcher', ['lookup', 'best fit']);
    return locales === undefined || locales === 'en-US' ? DEFAULT_LOCALE : require('intl/tags').choose(locales, DEFAULT_LOCALE);
  }
}

const absent = (what, advice) => new RangeError(`Intl in this sandbox does not have ${what}; ${advice}`);

// The resolved tag keeps those of its keywords that were used.
function tagWith({ tag, keywords }, used) {
  let extension = '';
  for (const key in used) {
    if (key in keywords && keywords[key] === used[key]) extension += used[key] === 'true' ? `-${key}` : `-${key}-${used[key]}`;
  }
  return extension ? `${tag}-u${extension}` : tag;
}

const { getPrototypeOf, getOwnPropertyNames } = Object;
const isPrimitive = (value) => value === null || (typeof value !== 'object' && typeof value !== 'function');

// Loops pass the same options again and again, so the last few formatters are kept. Only options that are plain data
// can be compared. `context` is whatever else a formatter depends on.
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

module.exports = { Options, absent, tagWith, reusing };
