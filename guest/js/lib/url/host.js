// The host parser of the URL Standard. Each function returns the host's normal form, or null.
'use strict';

const percent = require('url/percent');

const FORBIDDEN = /[\0\t\n\r #/:<>?@[\\\]^|]/;

function ipv4Number(text) {
  if (/^0x[\da-f]*$/.test(text)) return parseInt(`0${text.slice(2)}`, 16);
  if (/^0[0-7]*$/.test(text)) return parseInt(text, 8);
  return /^[1-9]\d*$/.test(text) ? Number(text) : NaN;
}

function ipv4(labels) {
  const numbers = labels.map(ipv4Number);
  const last = numbers.pop();
  if (numbers.length > 3 || !numbers.every((number) => number < 256) || !(last < 256 ** (4 - numbers.length))) return null;
  const address = numbers.reduce((sum, number, i) => sum + number * 256 ** (3 - i), last);
  return [24, 16, 8, 0].map((shift) => (address >>> shift) & 255).join('.');
}

function ipv6(text) {
  const toGroups = (...match) => {
    const bytes = match.slice(1, 5).map((part) => (/^0./.test(part) || part > 255 ? 'invalid' : (+part).toString(16).padStart(2, '0')));
    return `${bytes[0]}${bytes[1]}:${bytes[2]}${bytes[3]}`;
  };
  const halves = text.replace(/(?<=:)(\d+)\.(\d+)\.(\d+)\.(\d+)$/, toGroups).split('::').map((half) => (half ? half.split(':') : []));
  const missing = 8 - halves.flat().length;
  if (halves.length > 2 || (halves.length === 2 ? missing < 1 : missing !== 0)) return null;
  const groups = [...halves[0], ...Array(missing).fill('0'), ...(halves[1] ?? [])];
  if (!groups.every((group) => /^[\da-f]{1,4}$/i.test(group))) return null;
  const full = groups.map((group) => parseInt(group, 16).toString(16)).join(':');
  const [zeros] = [...full.matchAll(/\b0(?::0)+\b/g)].sort((a, b) => b[0].length - a[0].length);
  return `[${zeros ? `${full.slice(0, Math.max(zeros.index - 1, 0))}::${full.slice(zeros.index + zeros[0].length + 1)}` : full}]`;
}

// Unicode's compatibility forms and lower case stand in for the table of UTS 46.
function toAscii(domain) {
  if (/^[\0-\x7f]*$/.test(domain)) return domain.toLowerCase();
  const mapped = domain.replace(/[\xad\u200b\u2060\ufe00-\ufe0f\ufeff]/g, '').normalize('NFKC').toLowerCase();
  return /[\p{C}\ufffd]/u.test(mapped) ? '' : require('node/punycode').toASCII(mapped);
}

exports.parseHost = (text, isSpecial) => {
  if (text.startsWith('[')) return text.endsWith(']') ? ipv6(text.slice(1, -1)) : null;
  if (!isSpecial) return FORBIDDEN.test(text) ? null : percent.encode(text, 'control');
  const domain = toAscii(percent.decode(text));
  if (!domain || FORBIDDEN.test(domain) || /[\0-\x1f%\x7f]/.test(domain)) return null;
  const labels = domain.replace(/(?<=.)\.$/, '').split('.');
  return /^(\d+|0x[\da-f]*)$/.test(labels.at(-1)) ? ipv4(labels) : domain;
};
