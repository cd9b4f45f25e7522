// Node's encodings of text as bytes.
'use strict';

const BATCH = 8192;

function fromCodes(codes) {
  let text = '';
  for (let at = 0; at < codes.length; at += BATCH) text += String.fromCharCode.apply(null, codes.subarray(at, at + BATCH));
  return text;
}

function toCodes(Type, text) {
  const codes = new Type(text.length);
  for (let i = 0; i < text.length; i++) codes[i] = text.charCodeAt(i);
  return codes;
}

// Node takes either alphabet, skips what is in neither, and stops at padding.
function fromBase64(text) {
  try {
    return Uint8Array.fromBase64(text);
  } catch {
    const digits = text.split('=', 1)[0].replaceAll('-', '+').replaceAll('_', '/').replace(/[^A-Za-z0-9+/]/g, '');
    return Uint8Array.fromBase64(digits.length % 4 === 1 ? digits.slice(0, -1) : digits);
  }
}

function fromHex(text) {
  const fault = text.search(/[^\da-fA-F]/);
  return Uint8Array.fromHex(text.slice(0, (fault < 0 ? text.length : fault) & ~1));
}

const copyOf = (bytes) => new Uint8Array(bytes);
const { toBase64, toHex } = Uint8Array.prototype;
const toLatin1 = (text) => toCodes(Uint8Array, text);

const utf8 = { name: 'utf8', encode: native.encode, decode: (bytes) => native.decode(bytes) };
const latin1 = { name: 'latin1', encode: toLatin1, decode: fromCodes };
const utf16le = {
  name: 'utf16le',
  encode: (text) => new Uint8Array(toCodes(Uint16Array, text).buffer),
  decode: (bytes) => fromCodes(new Uint16Array(copyOf(bytes).buffer, 0, bytes.length >> 1)),
};

const ENCODINGS = {
  __proto__: null,
  utf8, 'utf-8': utf8, latin1, binary: latin1, utf16le, 'utf-16le': utf16le, ucs2: utf16le, 'ucs-2': utf16le,
  ascii: { name: 'ascii', encode: toLatin1, decode: (bytes) => fromCodes(copyOf(bytes).map((byte) => byte & 0x7f)) },
  hex: { name: 'hex', encode: fromHex, decode: (bytes) => toHex.call(bytes) },
  base64: { name: 'base64', encode: fromBase64, decode: (bytes) => toBase64.call(bytes) },
  base64url: {
    name: 'base64url',
    encode: fromBase64,
    decode: (bytes) => toBase64.call(bytes, { alphabet: 'base64url', omitPadding: true }),
  },
};

const lookUp = (name) => ENCODINGS[name] ?? ENCODINGS[String(name).toLowerCase()];

function find(name) {
  const encoding = name ? lookUp(name) : utf8;
  if (!encoding) throw require('errors').coded(TypeError, 'ERR_UNKNOWN_ENCODING', `Unknown encoding: ${name}`);
  return encoding;
}

// Returns how many bytes at the end begin a character of UTF-8 that is not yet whole.
function unfinishedUtf8(bytes) {
  for (let count = 1; count <= 3 && count <= bytes.length; count++) {
    const byte = bytes[bytes.length - count];
    if (byte >> 6 !== 2) return byte >= 0xc2 && byte <= 0xf4 && count < 2 + (byte >= 0xe0) + (byte >= 0xf0) ? count : 0;
  }
  return 0;
}

// The same for UTF-16, little end first.
function unfinishedUtf16(bytes) {
  const odd = bytes.length % 2;
  return odd + (bytes[bytes.length - odd - 1] >> 2 === 0xd8 >> 2 ? 2 : 0);
}

module.exports = { lookUp, find, fromCodes, unfinishedUtf8, unfinishedUtf16 };
