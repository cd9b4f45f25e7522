// @noble/ciphers does AES for whole messages. Here each mode becomes a function from the next bytes to as many new ones.
'use strict';

const { concat } = require('io');
const noble = require('packages').open(() => undefined)('ciphers/aes');

const BLOCK = 16;
const UNPADDED = { disablePadding: true };

// ECB and CBC take whole blocks.
const ecb = (key, iv, decrypts) => (input) => noble.ecb(key, UNPADDED)[decrypts ? 'decrypt' : 'encrypt'](input);

const cbc = (key, iv, decrypts) => (input) => {
  const output = noble.cbc(key, iv, UNPADDED)[decrypts ? 'decrypt' : 'encrypt'](input);
  if (input.length) iv = (decrypts ? input : output).slice(-BLOCK);
  return output;
};

// A counter mode's key stream is what it makes of zeros. It is made again, at least twice as long, when it runs out.
function streamOf(encrypt) {
  let [stream, used] = [[], 0];
  return (input) => {
    const needed = used + input.length;
    if (needed > stream.length) stream = encrypt(new Uint8Array(Math.max(needed, 2 * used))).subarray(0, Math.max(needed, 2 * used));
    return input.map((byte) => byte ^ stream[used++]);
  };
}

const ctr = (key, iv) => streamOf((zeros) => noble.ctr(key, iv).encrypt(zeros));

// The function also has `tagOf(parts of the associated data, parts of the plain text)`.
function gcm(key, iv) {
  const change = streamOf((zeros) => noble.gcm(key, iv).encrypt(zeros));
  change.tagOf = (associated, plain) => noble.gcm(key, iv, concat(associated)).encrypt(concat(plain)).subarray(-BLOCK);
  return change;
}

module.exports = { BLOCK, MODES: { __proto__: null, cbc, ctr, ecb, gcm } };
