// createCipheriv and createDecipheriv, for AES.
'use strict';

const errors = require('errors');
const { BLOCK, MODES } = require('crypto/modes');
const { bytesOf } = require('crypto/keys');
const { concat, fromBytes } = require('io');
const { Transform } = require('node/stream');
const { StringDecoder } = require('node/string_decoder');

const NAMES = [128, 192, 256].flatMap((bits) => Object.keys(MODES).map((mode) => `aes-${bits}-${mode}`));
const SHORTEST_NONCE = 8;
const NOTHING = new Uint8Array(0);

const badState = (operation) => errors.coded(Error, 'ERR_CRYPTO_INVALID_STATE', `Invalid state for operation ${operation}`);
const badSize = () => errors.coded(Error, 'ERR_OSSL_WRONG_FINAL_BLOCK_LENGTH', 'error:1C80006B:Provider routines::wrong final block length');

function checkTagSize(size, wanted) {
  if ((wanted ?? size) === size && [4, 8, 12, 13, 14, 15, 16].includes(size)) return size;
  throw errors.coded(TypeError, 'ERR_CRYPTO_INVALID_AUTH_TAG', `Invalid authentication tag length: ${size}`);
}

function unpad(block) {
  const count = block[BLOCK - 1];
  if (count >= 1 && count <= BLOCK && block.subarray(-count).every((byte) => byte === count)) return block.subarray(0, -count);
  throw errors.coded(Error, 'ERR_OSSL_BAD_DECRYPT', 'error:1C800064:Provider routines::bad decrypt');
}

class Cipher extends Transform {
  #change;
  #decrypts;
  #takesBlocks;
  #pads = true;
  #held = NOTHING;
  #isDone = false;
  #decoder;
  #associated = [];
  #plain = [];
  #tag;
  #tagSize;

  constructor(decrypts, name, key, iv, options) {
    super(options);
    const fullName = errors.check(name, 'string', 'cipher').toLowerCase().replace(/^aes(\d+)$/, 'aes-$1-cbc');
    [key, iv] = [bytesOf(key, 'key'), iv === null ? NOTHING : bytesOf(iv, 'iv')].map((bytes) => new Uint8Array(bytes));
    if (!NAMES.includes(fullName)) throw errors.coded(Error, 'ERR_CRYPTO_UNKNOWN_CIPHER', `Unknown cipher: ${name}; use one of ${NAMES.join(', ')}`);
    const [, bits, mode] = fullName.split('-');
    const fits = mode === 'gcm' ? iv.length >= SHORTEST_NONCE : iv.length === (mode === 'ecb' ? 0 : BLOCK);
    if (!fits) throw errors.coded(TypeError, 'ERR_CRYPTO_INVALID_IV', 'Invalid initialization vector');
    if (key.length !== bits / 8) throw errors.coded(RangeError, 'ERR_CRYPTO_INVALID_KEYLEN', 'Invalid key length');
    this.#change = MODES[mode](key, iv, decrypts);
    this.#decrypts = decrypts;
    this.#takesBlocks = mode === 'cbc' || mode === 'ecb';
    if (options?.authTagLength !== undefined) this.#tagSize = checkTagSize(options.authTagLength);
  }

  #encode(bytes, encoding, isLast) {
    if (!encoding || encoding === 'buffer') return fromBytes(bytes);
    this.#decoder ??= new StringDecoder(encoding);
    return this.#decoder[isLast ? 'end' : 'write'](fromBytes(bytes));
  }

  update(data, inputEncoding, outputEncoding) {
    const input = concat([this.#held, bytesOf(data, 'data', inputEncoding)]);
    if (this.#isDone) throw new Error('Trying to add data in unsupported state');
    // The last block has the padding, so it waits for final().
    const spare = this.#takesBlocks ? input.length % BLOCK || (this.#decrypts && this.#pads && input.length ? BLOCK : 0) : 0;
    const output = this.#change(input.subarray(0, input.length - spare));
    this.#held = input.slice(input.length - spare);
    if (this.#change.tagOf) this.#plain.push(new Uint8Array(this.#decrypts ? output : input));
    return this.#encode(output, outputEncoding, false);
  }

  #authenticate() {
    const tag = this.#change.tagOf(this.#associated, this.#plain);
    if (!this.#decrypts) this.#tag = tag.subarray(0, this.#tagSize);
    else if (!this.#tag?.every((byte, i) => byte === tag[i])) throw new Error('Unsupported state or unable to authenticate data');
  }

  #lastBytes() {
    const held = this.#held;
    if (this.#change.tagOf) this.#authenticate();
    if (!this.#takesBlocks) return NOTHING;
    if (this.#pads && !this.#decrypts) return this.#change(concat([held, new Uint8Array(BLOCK - held.length).fill(BLOCK - held.length)]));
    if (this.#pads ? held.length !== BLOCK : held.length % BLOCK) throw badSize();
    return this.#pads ? unpad(this.#change(held)) : this.#change(held);
  }

  final(encoding) {
    if (this.#isDone) throw errors.coded(Error, 'ERR_CRYPTO_INVALID_STATE', 'Invalid state');
    this.#isDone = true;
    return this.#encode(this.#lastBytes(), encoding, true);
  }

  setAutoPadding(pads) {
    if (this.#isDone) throw badState('setAutoPadding');
    this.#pads = Boolean(pads);
    return this;
  }

  setAAD(data, options) {
    if (!this.#change.tagOf || this.#isDone || this.#plain.length) throw badState('setAAD');
    this.#associated.push(new Uint8Array(bytesOf(data, 'aadbuf', options?.encoding)));
    return this;
  }

  getAuthTag() {
    if (this.#decrypts || !this.#tag) throw badState('getAuthTag');
    return fromBytes(this.#tag.slice());
  }

  setAuthTag(tag, encoding) {
    const bytes = new Uint8Array(bytesOf(tag, 'buffer', encoding));
    if (!this.#decrypts || !this.#change.tagOf || this.#tag || this.#isDone) throw badState('setAuthTag');
    checkTagSize(bytes.length, this.#tagSize);
    this.#tag = bytes;
    return this;
  }

  _transform(chunk, encoding, done) {
    done(null, this.update(chunk));
  }

  _flush(done) {
    try {
      this.push(this.final());
    } catch (error) {
      return done(error);
    }
    return done();
  }
}

class Cipheriv extends Cipher {}
class Decipheriv extends Cipher {}

module.exports = {
  Cipheriv, Decipheriv,
  createCipheriv: (...args) => new Cipheriv(false, ...args),
  createDecipheriv: (...args) => new Decipheriv(true, ...args),
  getCiphers: () => [...NAMES],
};
