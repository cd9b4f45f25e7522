'use strict';

const { find, unfinishedUtf8, unfinishedUtf16 } = require('encodings');
const { concat, toBytes } = require('io');

const unfinishedBase64 = (bytes) => bytes.length % 3;
const UNFINISHED = { utf8: unfinishedUtf8, utf16le: unfinishedUtf16, base64: unfinishedBase64, base64url: unfinishedBase64 };
const HELD = Symbol('held');

// A function, since packages extend it with StringDecoder.call(this).
function StringDecoder(encoding) {
  this.encoding = find(encoding).name;
  native.define(this, HELD, new Uint8Array(0));
}

StringDecoder.prototype.write = function write(chunk) {
  if (typeof chunk === 'string') return chunk;
  const fresh = toBytes(chunk, undefined, 'buf');
  const bytes = this[HELD].length ? concat([this[HELD], fresh]) : fresh;
  const end = bytes.length - (UNFINISHED[this.encoding]?.(bytes) ?? 0);
  this[HELD] = new Uint8Array(bytes.subarray(end));
  return find(this.encoding).decode(bytes.subarray(0, end));
};

StringDecoder.prototype.end = function end(chunk) {
  const text = (chunk === undefined ? '' : this.write(chunk)) + find(this.encoding).decode(this[HELD]);
  this[HELD] = new Uint8Array(0);
  return text;
};

module.exports = { StringDecoder };
