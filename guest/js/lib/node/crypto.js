'use strict';

const digests = require('digests');
const errors = require('errors');
const { fromBytes, toBytes } = require('io');
const { checkInteger } = errors;

const bytesOf = (data, name) => require('crypto/keys').bytesOf(data, name);
const encoded = (bytes, encoding) => fromBytes(bytes, encoding && require('encodings').lookUp(encoding)?.name);

function mustKnow(hash, name) {
  if (hash) return hash;
  throw errors.coded(Error, 'ERR_CRYPTO_INVALID_DIGEST', `Digest method not supported: ${name}; use one of ${digests.NAMES.join(', ')}`);
}

const startHash = (name) => mustKnow(digests.startHash(errors.check(name, 'string', 'algorithm')), name);
const startHmac = (name, key) => mustKnow(digests.startHmac(errors.check(name, 'string', 'digest'), bytesOf(key, 'key')), name);

// It is also a stream, but only from the first use of a stream's method, since those take long to load.
class Digest {
  #hash;
  #name;
  #stream;

  constructor(hash, name) {
    this.#hash = hash;
    this.#name = name;
  }

  #open() {
    if (!this.#hash) throw errors.coded(Error, 'ERR_CRYPTO_HASH_FINALIZED', 'Digest already called');
    return this.#hash;
  }

  update(data, encoding) {
    native.digestAdd(this.#open().state, toBytes(data, encoding));
    return this;
  }

  digest(encoding) {
    const bytes = this.#open().finish();
    this.#hash = undefined;
    return encoded(bytes, encoding);
  }

  static copyOf(source) {
    const hash = startHash(source.#name);
    hash.state.set(source.#open().state);
    return new Hash(hash, source.#name);
  }

  #becomeStream() {
    const { Transform } = require('node/stream');
    Object.setPrototypeOf(Digest.prototype, Transform.prototype);
    this.#stream = true;
    Transform.call(this);
  }

  _transform(chunk, encoding, done) {
    this.update(chunk);
    done();
  }

  _flush(done) {
    done(null, this.#open().finish());
  }

  static {
    for (const name of ['on', 'once', 'addListener', 'write', 'end', 'pipe', 'read', 'setEncoding', Symbol.asyncIterator]) {
      native.define(this.prototype, name, function (...args) {
        if (!this.#stream) this.#becomeStream();
        return require('node/stream').Transform.prototype[name].apply(this, args);
      });
    }
  }
}

class Hash extends Digest {
  copy() {
    return Digest.copyOf(this);
  }
}
class Hmac extends Digest {}

const randomBytesSync = (size) => fromBytes(digests.fillRandom(new Uint8Array(checkInteger(size, 'size', 0, 2 ** 31 - 1))));

function randomFillSync(target, offset = 0, size) {
  const unit = target.BYTES_PER_ELEMENT ?? 1;
  digests.fillRandom(bytesOf(target, 'buf').subarray(offset * unit, size === undefined ? undefined : (offset + size) * unit));
  return target;
}

function randomIntSync(...bounds) {
  const [min, max] = bounds[1] === undefined ? [0, bounds[0]] : bounds;
  for (const [name, bound] of Object.entries({ min, max })) if (!Number.isSafeInteger(bound)) throw errors.badType(name, 'a safe integer', bound);
  if (max <= min) throw errors.outOfRange('max', `greater than the value of "min" (${min})`, max);
  const range = checkInteger(max - min, 'max - min', 1, 2 ** 48 - 1);
  for (const bytes = new Uint8Array(6); ; ) {
    const number = digests.fillRandom(bytes).reduce((sum, byte) => sum * 256 + byte, 0);
    if (number < 2 ** 48 - (2 ** 48 % range)) return min + (number % range);
  }
}

const pbkdf2Sync = (password, salt, iterations, size, name) =>
  fromBytes(digests.pbkdf2(startHmac(name, password), bytesOf(salt, 'salt'), checkInteger(iterations, 'iterations', 1, 2 ** 31 - 1), checkInteger(size, 'keylen')));

function hkdfSync(name, key, salt, info, size) {
  checkInteger(size, 'length', 0, 255 * startHash(name).finish().length);
  return digests.hkdf(name, bytesOf(key, 'ikm'), bytesOf(salt, 'salt'), bytesOf(info, 'info'), size).buffer;
}

function scryptSync(password, salt, size, options = {}) {
  const { cost = options.N ?? 16384, blockSize = options.r ?? 8, parallelization = options.p ?? 1, maxmem = 32 << 20 } = options;
  const numbers = [checkInteger(cost, 'N', 2), checkInteger(blockSize, 'r', 1), checkInteger(parallelization, 'p', 1)];
  if (cost & (cost - 1) || 128 * blockSize * (cost + parallelization + 2) > maxmem) {
    throw errors.coded(RangeError, 'ERR_CRYPTO_INVALID_SCRYPT_PARAMS', 'Invalid scrypt params');
  }
  return fromBytes(digests.scrypt(bytesOf(password, 'password'), bytesOf(salt, 'salt'), checkInteger(size, 'keylen'), ...numbers));
}

function timingSafeEqual(...pair) {
  const [a, b] = pair.map((data, i) => {
    if (typeof data !== 'string') return bytesOf(data, `buf${i + 1}`);
    throw errors.badType(`buf${i + 1}`, 'an instance of ArrayBuffer, Buffer, TypedArray, or DataView', data);
  });
  if (a.length !== b.length) throw errors.coded(RangeError, 'ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH', 'Input buffers must have the same byte length');
  return a.reduce((difference, byte, i) => difference | (byte ^ b[i]), 0) === 0;
}

const withCallback = (work) => (...args) => {
  const callback = errors.check(args.pop(), 'function', 'callback');
  require('node/timers').setImmediate(callback, null, work(...args));
};
const eitherWay = (work) => (...args) => (typeof args.at(-1) === 'function' ? withCallback(work) : work)(...args);

module.exports = {
  Hash, Hmac, randomFillSync, pbkdf2Sync, hkdfSync, scryptSync, timingSafeEqual,
  createHash: (name) => new Hash(startHash(name), name),
  createHmac: (name, key) => new Hmac(startHmac(name, key), name),
  hash: (name, data, encoding = 'hex') => encoded(startHash(name).finish(toBytes(data)), encoding),
  getHashes: () => [...digests.NAMES],
  randomUUID: digests.randomUUID,
  getRandomValues: (array) => require('web/crypto').getRandomValues(array),
  randomBytes: eitherWay(randomBytesSync),
  randomInt: eitherWay(randomIntSync),
  randomFill: withCallback(randomFillSync),
  pbkdf2: withCallback(pbkdf2Sync),
  hkdf: withCallback(hkdfSync),
  scrypt: withCallback(scryptSync),
};
native.defineLazily(module.exports, 'createCipheriv createDecipheriv getCiphers Cipheriv Decipheriv', (name) => require('crypto/ciphers')[name], true);
native.defineLazily(module.exports, 'createSecretKey KeyObject', (name) => require('crypto/keys')[name], true);
native.defineLazily(module.exports, 'webcrypto', () => require('web/crypto'), true);
native.defineLazily(module.exports, 'subtle', () => require('web/crypto').subtle, true);
errors.defineAbsent(
  module.exports,
  'crypto',
  'createSign createVerify sign verify generateKey generateKeySync generateKeyPair ' +
    'generateKeyPairSync createPublicKey createPrivateKey publicEncrypt privateDecrypt createECDH ' +
    'createDiffieHellman getDiffieHellman diffieHellman privateEncrypt publicDecrypt generatePrime generatePrimeSync ' +
    'checkPrime checkPrimeSync getCurves getCipherInfo X509Certificate',
  'there are no public keys, only createHash, createHmac, createCipheriv for AES, pbkdf2, scrypt, hkdf and random values',
);
