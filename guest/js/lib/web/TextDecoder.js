'use strict';

const { find, fromCodes, unfinishedUtf8, unfinishedUtf16 } = require('encodings');

const WINDOWS_1252 = '€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ';

function decodeUtf16(bytes, isFatal) {
  const text = find('utf16le').decode(bytes) + (bytes.length % 2 ? '\ud800' : '');
  return isFatal && !text.isWellFormed() ? undefined : text.toWellFormed();
}

const swapPairs = (bytes) => bytes.map((byte, i) => bytes[i ^ 1] ?? byte);

// `decode` returns undefined for bytes that are fatally wrong.
const ENCODINGS = [
  { name: 'utf-8', labels: /^(utf-?8|unicode-1-1-utf-8)$/, decode: native.decode, unfinished: unfinishedUtf8 },
  { name: 'utf-16le', labels: /^(utf-16(le)?|ucs-2|unicode)$/, decode: decodeUtf16, unfinished: unfinishedUtf16 },
  {
    name: 'utf-16be',
    labels: /^utf-16be$/,
    decode: (bytes, isFatal) => decodeUtf16(swapPairs(bytes), isFatal),
    unfinished: (bytes) => unfinishedUtf16(swapPairs(bytes)),
  },
  {
    name: 'windows-1252',
    labels: /^((windows-|(x-)?cp)1252|l(atin)?1|iso[-_]?8859-?1|(us-)?ascii)$/,
    decode: (bytes) => fromCodes(bytes).replace(/[\x80-\x9f]/g, (character) => WINDOWS_1252[character.charCodeAt(0) - 0x80]),
    unfinished: () => 0,
  },
];

function bytesOf(input) {
  if (ArrayBuffer.isView(input)) return new Uint8Array(input.buffer, input.byteOffset, input.byteLength);
  if (input === undefined || native.kind(input)?.endsWith('ArrayBuffer')) return new Uint8Array(input);
  throw require('errors').badType('input', 'an instance of ArrayBuffer or ArrayBufferView', input);
}

module.exports = class TextDecoder {
  #encoding;
  #held;
  #hasStarted = false;

  constructor(label = 'utf-8', options) {
    this.#encoding = ENCODINGS.find(({ labels }) => labels.test(`${label}`.trim().toLowerCase()));
    if (!this.#encoding) {
      const message = `The "${label}" encoding is not supported; use utf-8, utf-16le, utf-16be or latin1, or the iconv command`;
      throw require('errors').coded(RangeError, 'ERR_ENCODING_NOT_SUPPORTED', message);
    }
    const fields = { encoding: this.#encoding.name, fatal: Boolean(options?.fatal), ignoreBOM: Boolean(options?.ignoreBOM) };
    for (const name in fields) Object.defineProperty(this, name, { value: fields[name], enumerable: true });
  }

  decode(input, options) {
    const bytes = this.#held?.length ? require('io').concat([this.#held, bytesOf(input)]) : bytesOf(input);
    const end = bytes.length - (options?.stream ? this.#encoding.unfinished(bytes) : 0);
    const text = this.#encoding.decode(bytes.subarray(0, end), this.fatal);
    const dropsMark = !this.#hasStarted && !this.ignoreBOM && text?.startsWith('\ufeff');
    this.#held = bytes.slice(end);
    this.#hasStarted = Boolean(options?.stream) && (this.#hasStarted || end > 0);
    if (text !== undefined) return dropsMark ? text.slice(1) : text;
    throw require('errors').coded(TypeError, 'ERR_ENCODING_INVALID_ENCODED_DATA', `The encoded data was not valid for encoding ${this.encoding}`);
  }
};
