// The global `crypto`. As in `node -e`, the module's functions work too.
'use strict';

const digests = require('digests');

function getRandomValues(array) {
  if (!/(Int|Uint)\d+(Clamped)?Array$/.test(native.kind(array))) {
    throw new DOMException('The data argument must be an integer-type TypedArray', 'TypeMismatchError');
  }
  if (array.byteLength > 65536) throw new DOMException('The requested length exceeds 65,536 bytes', 'QuotaExceededError');
  digests.fillRandom(new Uint8Array(array.buffer, array.byteOffset, array.byteLength));
  return array;
}

const inherited = new Proxy({}, { get: (target, name) => (name in target ? target : require('node/crypto'))[name] });

module.exports = { __proto__: inherited, getRandomValues, randomUUID: digests.randomUUID };
native.defineLazily(module.exports, 'subtle', () => require('crypto/subtle'), true);
