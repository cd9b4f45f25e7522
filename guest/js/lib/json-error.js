// Finds the fault in text that JSON.parse has refused, and words it as V8 does.
'use strict';

const SPACE = /[ \t\n\r]*/y;
const STRING_RUN = /[^"\\\0-\x1f]*/y;
const DIGITS = /\d*/y;
const CONTEXT = 10;

// Each method that can fail returns the message, or else undefined.
class Scanner {
  at = 0;

  constructor(text) {
    this.text = text;
  }

  skip(pattern) {
    pattern.lastIndex = this.at;
    pattern.test(this.text);
    const length = pattern.lastIndex - this.at;
    this.at += length;
    return length;
  }

  take(characters) {
    const found = this.at < this.text.length && characters.includes(this.text[this.at]);
    if (found) this.at++;
    return found;
  }

  takeToken(character) {
    this.skip(SPACE);
    return this.take(character);
  }

  fault(what) {
    return `${what} in JSON at position ${this.at}`;
  }

  unexpected() {
    const { text, at } = this;
    if (at >= text.length) return 'Unexpected end of JSON input';
    if (/[-\d"]/.test(text[at])) return this.fault(text[at] === '"' ? 'Unexpected string' : 'Unexpected number');
    if (['undefined', 'NaN', 'Infinity', '[object Object]'].includes(text)) return `"${text}" is not valid JSON`;
    const cutsStart = text.length > 2 * CONTEXT && at >= CONTEXT;
    const cutsEnd = text.length > 2 * CONTEXT && (at < CONTEXT || at < text.length - CONTEXT);
    const near = text.slice(cutsStart ? at - CONTEXT : 0, cutsEnd ? at + CONTEXT : undefined);
    return `Unexpected token '${text[at]}', ${cutsStart ? '...' : ''}"${near}"${cutsEnd ? '...' : ''} is not valid JSON`;
  }

  // Starts after the opening quote.
  string() {
    for (this.skip(STRING_RUN); !this.take('"'); this.skip(STRING_RUN)) {
      if (this.at >= this.text.length) return this.fault('Unterminated string');
      if (!this.take('\\')) return this.fault('Bad control character in string literal');
      if (this.take('u')) {
        if (this.skip(/[\da-f]{0,4}/iy) < 4) return this.fault('Bad Unicode escape');
      } else if (!this.take('"\\/bfnrt')) {
        return this.at < this.text.length ? this.fault('Bad escaped character') : this.unexpected();
      }
    }
  }

  number() {
    const isNegative = this.take('-');
    if (this.take('0')) {
      if (/\d/.test(this.text[this.at])) return this.unexpected();
    } else if (!this.skip(DIGITS)) {
      return isNegative ? this.fault('No number after minus sign') : this.unexpected();
    }
    if (this.take('.') && !this.skip(DIGITS)) return this.fault('Unterminated fractional number');
    if (!this.take('eE')) return undefined;
    this.take('+-');
    return this.skip(DIGITS) ? undefined : this.fault('Exponent part is missing a number');
  }

  scalar() {
    if (this.take('"')) return this.string();
    const word = { t: 'true', f: 'false', n: 'null' }[this.text[this.at]];
    if (!word) return this.number();
    for (const letter of word) if (!this.take(letter)) return this.unexpected();
  }

  key(isFirst) {
    if (!this.takeToken('"')) return this.fault(isFirst ? "Expected property name or '}'" : 'Expected double-quoted property name');
    const fault = this.string();
    if (fault || this.takeToken(':')) return fault;
    return isFirst ? this.fault("Expected ':' after property name") : this.unexpected();
  }

  // Reads up to the next value, or to the end. `closers` has a bracket for each open array and object.
  afterValue(closers) {
    while (closers.length && this.takeToken(closers.at(-1))) closers.pop();
    if (!closers.length) return undefined;
    const isInObject = closers.at(-1) === '}';
    if (this.take(',')) return isInObject ? this.key(false) : undefined;
    return this.fault(isInObject ? "Expected ',' or '}' after property value" : "Expected ',' or ']' after array element");
  }

  document() {
    const closers = [];
    do {
      const closer = this.takeToken('{') ? '}' : this.take('[') && ']';
      let fault;
      if (closer && !this.takeToken(closer)) {
        closers.push(closer);
        if (closer === '}') fault = this.key(true);
      } else {
        fault = (closer ? undefined : this.scalar()) ?? this.afterValue(closers);
      }
      if (fault) return fault;
    } while (closers.length);
    this.skip(SPACE);
    if (this.at < this.text.length) return `Unexpected non-whitespace character after JSON at position ${this.at}`;
  }
}

// Returns undefined if the text is valid after all.
exports.explain = (text) => {
  const message = new Scanner(text).document();
  return message && new SyntaxError(message);
};
