// crypto.subtle, for digests and secret keys: HMAC, AES, PBKDF2 and HKDF.
'use strict';

const digests = require('digests');
const errors = require('errors');
const keys = require('crypto/keys');
const { concat } = require('io');

const ADVICE = 'crypto.subtle has SHA digests, HMAC, AES-GCM, AES-CBC, AES-CTR, PBKDF2 and HKDF';
const KEY_KINDS = /^(HMAC|AES-(GCM|CBC|CTR)|PBKDF2|HKDF)$/;

function bytesOf(data) {
  if (data instanceof ArrayBuffer || ArrayBuffer.isView(data)) return keys.bytesOf(data);
  throw errors.badType('data', 'an instance of ArrayBuffer, Buffer, TypedArray, or DataView', data);
}

const bufferOf = (bytes) => new Uint8Array(bytes).buffer;
const nameOf = (algorithm) => `${algorithm?.name ?? algorithm}`.toUpperCase();

function hashName(algorithm) {
  if (!/^SHA-(1|256|384|512)$/.test(nameOf(algorithm))) throw new DOMException('Unrecognized algorithm name', 'NotSupportedError');
  return nameOf(algorithm);
}

function kindOf(algorithm) {
  if (!KEY_KINDS.test(nameOf(algorithm))) throw errors.unavailable(`A key for ${nameOf(algorithm)}`, ADVICE);
  return nameOf(algorithm);
}

function newKey(secret, algorithm, extractable, usages) {
  const [name, length] = [kindOf(algorithm), secret.length * 8];
  const isAes = name.startsWith('AES');
  if (isAes && ![128, 192, 256].includes(length)) throw new DOMException('Invalid key length', 'DataError');
  const description = name === 'HMAC' ? { name, hash: { name: hashName(algorithm.hash) }, length } : isAes ? { name, length } : { name };
  return Object.assign(new keys.CryptoKey(secret), { extractable, algorithm: description, usages: [...usages] });
}

const sizeFor = (algorithm) =>
  kindOf(algorithm) === 'HMAC' && !algorithm.length ? digests.startHash(hashName(algorithm.hash)).blockSize : algorithm.length / 8;

function secretFor(algorithm, key, usage) {
  if (key instanceof keys.CryptoKey && key.algorithm.name === kindOf(algorithm) && key.usages.includes(usage)) return keys.bytesOf(key);
  const message = /crypt$/.test(usage) ? 'The requested operation is not valid for the provided key' : `Unable to use this key to ${usage}`;
  throw new DOMException(message, 'InvalidAccessError');
}

function signWith(algorithm, key, usage, data) {
  const secret = secretFor(algorithm, key, usage);
  return digests.startHmac(hashName(key.algorithm.hash), secret).finish(bytesOf(data));
}

function derive(algorithm, key, usage, size) {
  const [secret, hash, salt] = [secretFor(algorithm, key, usage), hashName(algorithm.hash), bytesOf(algorithm.salt)];
  if (!Number.isInteger(size)) throw new DOMException('length must be a multiple of 8', 'OperationError');
  if (nameOf(algorithm) === 'HKDF') return digests.hkdf(hash, secret, salt, bytesOf(algorithm.info), size);
  return digests.pbkdf2(digests.startHmac(hash, secret), salt, errors.checkInteger(algorithm.iterations, 'iterations', 1), size);
}

// The cipher counts with all 128 bits, which is the same until the last `bits` of them wrap.
function checkCounter(counter, bits, size) {
  const last = BigInt.asUintN(bits, BigInt(`0x${counter.toHex()}`)) + BigInt(Math.ceil(size / counter.length));
  if (bits < 128 && last > 1n << BigInt(bits)) throw errors.unavailable('A counter that wraps', 'give it more bits');
}

function runCipher(algorithm, secret, decrypts, input) {
  const mode = nameOf(algorithm).slice('AES-'.length).toLowerCase();
  const tagSize = mode === 'gcm' ? (algorithm.tagLength ?? 128) / 8 : undefined;
  const create = require('crypto/ciphers')[decrypts ? 'createDecipheriv' : 'createCipheriv'];
  const iv = bytesOf(mode === 'ctr' ? algorithm.counter : algorithm.iv);
  const cipher = create(`aes-${secret.length * 8}-${mode}`, secret, iv, { authTagLength: tagSize });
  if (mode === 'ctr') checkCounter(iv, errors.checkInteger(algorithm.length, 'length', 1, 128), input.length);
  if (tagSize && algorithm.additionalData) cipher.setAAD(bytesOf(algorithm.additionalData));
  if (tagSize && decrypts) cipher.setAuthTag(input.subarray(-tagSize));
  const parts = [cipher.update(tagSize && decrypts ? input.subarray(0, -tagSize) : input), cipher.final()];
  return concat(tagSize && !decrypts ? [...parts, cipher.getAuthTag()] : parts);
}

const cipherFor = (usage) => async (algorithm, key, data) => {
  const [secret, input] = [secretFor(algorithm, key, usage), bytesOf(data)];
  try {
    return bufferOf(runCipher(algorithm, secret, usage === 'decrypt', input));
  } catch (cause) {
    if (cause.code === 'ERR_NOT_AVAILABLE') throw cause;
    throw Object.assign(new DOMException('The operation failed for an operation-specific reason', 'OperationError'), { cause });
  }
};

function checkFormat(format) {
  if (format !== 'raw' && format !== 'jwk') throw errors.unavailable(`A ${format} key`, ADVICE);
}

function toWebKey(key) {
  const { name, hash, length } = key.algorithm;
  const alg = hash ? `HS${hash.name.slice('SHA-'.length)}` : `A${length}${name.slice('AES-'.length)}`;
  return { key_ops: [...key.usages], ext: true, ...keys.KeyObject.from(key).export({ format: 'jwk' }), alg };
}

module.exports = {
  digest: async (algorithm, data) => digests.startHash(hashName(algorithm)).finish(bytesOf(data)).buffer,
  sign: async (algorithm, key, data) => signWith(algorithm, key, 'sign', data).buffer,
  verify: async (algorithm, key, signature, data) => native.compare(signWith(algorithm, key, 'verify', data), bytesOf(signature)) === 0,
  encrypt: cipherFor('encrypt'),
  decrypt: cipherFor('decrypt'),
  generateKey: async (algorithm, ...rest) => newKey(digests.fillRandom(new Uint8Array(sizeFor(algorithm))), algorithm, ...rest),
  deriveBits: async (algorithm, key, bits) => bufferOf(derive(algorithm, key, 'deriveBits', bits / 8)),
  deriveKey: async (algorithm, key, kind, ...rest) => newKey(derive(algorithm, key, 'deriveKey', sizeFor(kind)), kind, ...rest),

  async importKey(format, data, algorithm, ...rest) {
    checkFormat(format);
    kindOf(algorithm);
    return newKey(format === 'jwk' ? keys.bytesOf(data.k, 'keyData.k', 'base64url') : bytesOf(data), algorithm, ...rest);
  },

  async exportKey(format, key) {
    checkFormat(format);
    if (!key.extractable) throw new DOMException('key is not extractable', 'InvalidAccessException');
    return format === 'jwk' ? toWebKey(key) : bufferOf(keys.bytesOf(key));
  },
};
errors.defineAbsent(module.exports, 'crypto.subtle', 'wrapKey unwrapKey', 'use exportKey() and encrypt(), or decrypt() and importKey()');
