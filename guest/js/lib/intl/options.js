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

  // Only the first of `wanted` for the calendar or the numbering system is here. The standard ignores unknown ones.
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

module.exports = { Options, absent, tagWith };
