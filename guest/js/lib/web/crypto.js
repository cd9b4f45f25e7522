// The global `crypto`: Web Crypto's digests, HMAC and random values. As in `node -e`, the module's functions work too.
'use strict';

const digests = require('digests');
const errors = require('errors');

const ADVICE = 'crypto.subtle has digest, and importKey, sign and verify for HMAC; the crypto module has pbkdf2 and scrypt';

function bytesOf(data) {
  if (data instanceof ArrayBuffer) return new Uint8Array(data);
  if (ArrayBuffer.isView(data)) return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  throw errors.badType('data', 'an instance of ArrayBuffer, Buffer, TypedArray, or DataView', data);
}

const nameOf = (algorithm) => `${algorithm?.name ?? algorithm}`.toUpperCase();

function hashName(algorithm) {
  if (!/^SHA-(1|256|384|512)$/.test(nameOf(algorithm))) throw new DOMException('Unrecognized algorithm name', 'NotSupportedError');
  return nameOf(algorithm);
}

const secrets = new WeakMap();
class CryptoKey {}

function signWith(algorithm, key, usage, data) {
  if (nameOf(algorithm) !== 'HMAC' || !key?.usages?.includes(usage)) throw new DOMException(`Unable to use this key to ${usage}`, 'InvalidAccessError');
  return digests.startHmac(key.algorithm.hash.name, secrets.get(key)).finish(bytesOf(data));
}

const subtle = {
  digest: async (algorithm, data) => digests.startHash(hashName(algorithm)).finish(bytesOf(data)).buffer,
  sign: async (algorithm, key, data) => signWith(algorithm, key, 'sign', data).buffer,
  verify: async (algorithm, key, signature, data) => native.compare(signWith(algorithm, key, 'verify', data), bytesOf(signature)) === 0,

  async importKey(format, data, algorithm, extractable, usages) {
    if (format !== 'raw' || nameOf(algorithm) !== 'HMAC') throw errors.unavailable(`A ${format} key for ${nameOf(algorithm)}`, ADVICE);
    const secret = bytesOf(data).slice();
    const description = { name: 'HMAC', hash: { name: hashName(algorithm.hash) }, length: secret.length * 8 };
    const key = Object.assign(new CryptoKey(), { type: 'secret', extractable, algorithm: description, usages: [...usages] });
    secrets.set(key, secret);
    return key;
  },
};
errors.defineAbsent(subtle, 'crypto.subtle', 'encrypt decrypt generateKey exportKey deriveKey deriveBits wrapKey unwrapKey', ADVICE);

function getRandomValues(array) {
  if (!/(Int|Uint)\d+(Clamped)?Array$/.test(native.kind(array))) {
    throw new DOMException('The data argument must be an integer-type TypedArray', 'TypeMismatchError');
  }
  if (array.byteLength > 65536) throw new DOMException('The requested length exceeds 65,536 bytes', 'QuotaExceededError');
  digests.fillRandom(bytesOf(array));
  return array;
}

const inherited = new Proxy({}, { get: (target, name) => (name in target ? target : require('node/crypto'))[name] });

module.exports = { __proto__: inherited, subtle, getRandomValues, randomUUID: digests.randomUUID };
