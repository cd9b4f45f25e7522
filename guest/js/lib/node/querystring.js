'use strict';

const escape = (text) => encodeURIComponent(text);
const unescape = (text) => require('url/percent').decode(`${text}`);

function parse(text, separator, equals, { maxKeys = 1000, decodeURIComponent: decode = module.exports.unescape } = {}) {
  const result = { __proto__: null };
  if (typeof text !== 'string') return result;
  equals ||= '=';
  for (const pair of text.split(separator || '&', maxKeys > 0 && maxKeys < Infinity ? maxKeys : undefined).filter(Boolean)) {
    const at = (pair + equals).indexOf(equals);
    const [key, value] = [pair.slice(0, at), pair.slice(at + equals.length)].map((part) => decode(part.replaceAll('+', ' ')));
    if (Array.isArray(result[key])) result[key].push(value);
    else result[key] = key in result ? [result[key], value] : value;
  }
  return result;
}

const asText = (value) => (['string', 'bigint', 'boolean'].includes(typeof value) || Number.isFinite(value) ? `${value}` : '');

function stringify(object, separator, equals, { encodeURIComponent: encode = module.exports.escape } = {}) {
  if (object === null || typeof object !== 'object') return '';
  const pairsOf = ([key, values]) => [values].flat().map((value) => encode(key) + (equals || '=') + encode(asText(value)));
  return Object.entries(object).flatMap(pairsOf).join(separator || '&');
}

module.exports = { parse, stringify, decode: parse, encode: stringify, escape, unescape };
