'use strict';

module.exports = class TextEncoder {
  get encoding() {
    return 'utf-8';
  }

  [Symbol.for('nodejs.util.inspect.custom')](depth, options, inspect) {
    return inspect({ encoding: this.encoding }, options);
  }

  encode(text = '') {
    return native.encode(`${text}`);
  }

  encodeInto(text, target) {
    const bytes = native.encode(require('errors').check(text, 'string', 'src').slice(0, target.length + 1));
    let written = Math.min(bytes.length, target.length);
    while (bytes[written] >> 6 === 2) written--;
    target.set(bytes.subarray(0, written));
    return { read: native.decode(bytes.subarray(0, written)).length, written };
  }
};
