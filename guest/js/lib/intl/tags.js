// BCP 47 language tags.
'use strict';

const { table, keysOf, remembering } = require('intl/data');

const TAG = /^([a-z]{2,3}|[a-z]{5,8})(?:-([a-z]{4}))?(?:-([a-z]{2}|\d{3}))?((?:-[a-z\d]{5,8}|-\d[a-z\d]{3})*)((?:-[a-wyz\d](?:-[a-z\d]{2,8})+)*)(-x(?:-[a-z\d]{1,8})+)?$/;

function parse(text) {
  const found = TAG.exec(text.toLowerCase());
  if (!found) throw new RangeError('Incorrect locale information provided');
  const [, language, script, region, variants, extensions, privateUse = ''] = found;
  const tag = {
    language: (language.length > 2 || !table('all', 'locales')(language) ? table('all', 'aliases')(language) : undefined) ?? language,
    script: script && script[0].toUpperCase() + script.slice(1),
    region: region?.toUpperCase(),
    variants: variants.split('-').sort().join('-'),
    keywords: { __proto__: null },
    others: [],
    privateUse,
  };
  for (const extension of extensions ? extensions.split(/(?=-.-)/) : []) {
    if (extension[1] !== 'u') tag.others.push(extension);
    else for (const [, key, value] of extension.matchAll(/-(\w\w)\b((?:-\w{3,8})*)/g)) tag.keywords[key] ??= value.slice(1) || 'true';
  }
  return tag;
}

const baseName = (tag) => [tag.language, tag.script, tag.region].filter(Boolean).join('-') + (tag.variants ?? '');

function write(tag) {
  const keywords = Object.entries(tag.keywords).sort().map(([key, value]) => (value === 'true' ? `-${key}` : `-${key}-${value}`));
  return baseName(tag) + [...tag.others, keywords.length ? `-u${keywords.join('')}` : ''].sort().join('') + tag.privateUse;
}

function listOf(locales) {
  if (locales === undefined) return [];
  if (locales === null) throw new TypeError('Incorrect locale information provided');
  if (typeof locales === 'string' || locales[Symbol.toStringTag] === 'Intl.Locale') return [`${locales}`];
  return Array.prototype.flatMap.call(locales, (item) => {
    if (typeof item !== 'string' && Object(item) !== item) throw new TypeError('Language ID should be string or object.');
    return `${item}`;
  });
}

const canonicalList = (locales) => [...new Set(listOf(locales).map((text) => write(parse(text))))];

// Returns undefined if not even the language is here.
const match = remembering((text) => {
  const { language, script, region, keywords } = parse(text);
  const regionOf = table('all', 'locales');
  const home = regionOf(language);
  if (!home) return undefined;
  const id = regionOf(`${language}-${region}`) ? `${language}-${region}` : language;
  const isExact = !region || region === regionOf(id);
  return { tag: region && isExact && !script ? `${language}-${region}` : language, id, language, region: regionOf(id), keywords, isExact };
});

const warned = native.perRun(() => new Set());

function warn(wanted, used) {
  if (warned().has(wanted)) return;
  warned().add(wanted);
  const there = keysOf('all', 'locales').map((id) => `${id.split('-')[0]}-${table('all', 'locales')(id)}`);
  native.printLine(2, `Warning: Intl has no data for the locale ${wanted} here, and uses ${used}. It has ${there.join(', ')}.`);
}

function choose(locales, fallback) {
  const known = typeof locales === 'string' && match(locales);
  if (known?.isExact) return known;
  const wanted = listOf(locales);
  const matches = wanted.map((text) => match(text));
  const chosen = matches.find(Boolean) ?? fallback;
  // "default" and "und" are no language: scripts write them to mean the default.
  const first = wanted.findIndex((text) => !/^(default|und)\b/i.test(text));
  if (first >= 0 && !matches[first]?.isExact) warn(wanted[first], chosen.tag);
  return chosen;
}

const supported = (locales) => canonicalList(locales).filter((text) => match(text));

module.exports = { parse, write, baseName, listOf, canonicalList, choose, supported };
