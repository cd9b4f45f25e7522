// AES (FIPS 197) and its modes (SP 800-38A and D), on Uint8Arrays. It looks up tables, so it does not take constant time.
'use strict';

const BLOCK = 16;

const double = (byte) => (byte << 1) ^ (byte & 0x80 ? 0x11b : 0);
const rotate = (word, bits) => (word >>> bits) | (word << (32 - bits));

// For each byte, its substitute, and the column that mixing makes of that.
const [forward, backward] = [0, 1].map(() => ({ box: new Uint8Array(256), mix: new Int32Array(256) }));
const powersOf3 = [1];
while (powersOf3.length < 255) powersOf3.push(powersOf3.at(-1) ^ double(powersOf3.at(-1)));
for (let i = -1; i < 255; i++) {
  const [byte, inverse] = i < 0 ? [0, 0] : [powersOf3[i], powersOf3[(255 - i) % 255]];
  const spread = inverse ^ (inverse << 1) ^ (inverse << 2) ^ (inverse << 3) ^ (inverse << 4);
  const substitute = (spread ^ (spread >> 8) ^ 0x63) & 0xff;
  const [x2, x4] = [double(byte), double(double(byte))];
  const x9 = double(x4) ^ byte;
  forward.box[byte] = substitute;
  backward.box[substitute] = byte;
  forward.mix[byte] = (double(substitute) * 0x1000001) ^ (substitute * 0x10101);
  backward.mix[substitute] = ((x9 ^ byte ^ x4 ^ x2) << 24) | (x9 << 16) | ((x9 ^ x4) << 8) | (x9 ^ x2);
}

const viewOf = (bytes) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
const wordsOf = (bytes) => Array.from({ length: bytes.length / 4 }, (_, i) => viewOf(bytes).getInt32(4 * i));

// Each takes one row from each of four columns.
const substituted = (box, a, b, c, d) => (box[a >>> 24] << 24) | (box[(b >> 16) & 255] << 16) | (box[(c >> 8) & 255] << 8) | box[d & 255];
const mixed = (mix, a, b, c, d) => mix[a >>> 24] ^ rotate(mix[(b >> 16) & 255], 8) ^ rotate(mix[(c >> 8) & 255], 16) ^ rotate(mix[d & 255], 24);

function roundKeys(key) {
  const words = wordsOf(key);
  const size = words.length;
  for (let i = size, constant = 1; i < 4 * (size + 7); i++) {
    let word = words[i - 1];
    if (i % size === 0 || (size === 8 && i % 8 === 4)) word = substituted(forward.box, word, word, word, word);
    if (i % size === 0) [word, constant] = [rotate(word, 24) ^ (constant << 24), double(constant)];
    words[i] = words[i - size] ^ word;
  }
  return words;
}

// Decrypting is the same work with other tables and keys, once the columns are taken in the other direction.
function inverseKeys(keys) {
  return keys.map((_, i) => {
    const word = keys[keys.length - 4 - (i & ~3) + (-i & 3)];
    const plain = substituted(forward.box, word, word, word, word);
    return i < 4 || i >= keys.length - 4 ? word : mixed(backward.mix, plain, plain, plain, plain);
  });
}

// Returns a function that changes one block in place.
function blockFunction(key, decrypts) {
  const { box, mix } = decrypts ? backward : forward;
  const keys = decrypts ? inverseKeys(roundKeys(key)) : roundKeys(key);
  const [second, fourth] = decrypts ? [12, 4] : [4, 12];
  return (block) => {
    const view = viewOf(block);
    let a = view.getInt32(0) ^ keys[0], b = view.getInt32(second) ^ keys[1], c = view.getInt32(8) ^ keys[2], d = view.getInt32(fourth) ^ keys[3];
    for (let at = 4; at < keys.length; at += 4) {
      const isLast = at + 4 === keys.length;
      const step = isLast ? substituted : mixed, table = isLast ? box : mix;
      const first = step(table, a, b, c, d), next = step(table, b, c, d, a), third = step(table, c, d, a, b);
      d = step(table, d, a, b, c) ^ keys[at + 3];
      a = first ^ keys[at];
      b = next ^ keys[at + 1];
      c = third ^ keys[at + 2];
    }
    view.setInt32(0, a);
    view.setInt32(second, b);
    view.setInt32(8, c);
    view.setInt32(fourth, d);
    return block;
  };
}

function xor(block, other) {
  for (let i = 0; i < block.length; i++) block[i] ^= other[i];
  return block;
}

// ---- Each mode gives a function from the next bytes to as many new ones. ECB and CBC take whole blocks.

const byBlocks = (change) => (input) => {
  const output = new Uint8Array(input);
  for (let at = 0; at < output.length; at += BLOCK) change(output.subarray(at, at + BLOCK));
  return output;
};

const ecb = (key, iv, decrypts) => byBlocks(blockFunction(key, decrypts));

function cbc(key, iv, decrypts) {
  const change = blockFunction(key, decrypts);
  let before = new Uint8Array(iv);
  return byBlocks((block) => {
    const secret = decrypts ? block.slice() : change(xor(block, before)).slice();
    if (decrypts) xor(change(block), before);
    before = secret;
  });
}

// Only the counter's last `bits` count up.
function ctr(key, iv, decrypts, bits = 8 * BLOCK) {
  const encrypt = blockFunction(key, false);
  const counter = new Uint8Array(iv);
  let [pad, used] = [undefined, BLOCK];
  const refill = () => {
    [pad, used] = [encrypt(counter.slice()), 0];
    for (let at = BLOCK - 1, left = bits; left > 0; at--, left -= 8) {
      const mask = left < 8 ? (1 << left) - 1 : 0xff;
      counter[at] = (counter[at] & ~mask) | ((counter[at] + 1) & mask);
      if (counter[at] & mask) break;
    }
  };
  return (input) => new Uint8Array(input).map((byte) => (used === BLOCK && refill(), byte ^ pad[used++]));
}

function ghash(key, associated, secret) {
  const multiples = [wordsOf(key)];
  while (multiples.length < 128) {
    const last = multiples.at(-1);
    multiples.push(last.map((word, i) => (word >>> 1) ^ (i ? last[i - 1] << 31 : last[3] & 1 ? 0xe1000000 : 0)));
  }
  const sizes = new Uint8Array(BLOCK);
  [associated, secret].forEach(({ length }, i) => viewOf(sizes).setBigUint64(8 * i, BigInt(8 * length)));
  const sum = new Uint8Array(BLOCK);
  for (const part of [associated, secret, sizes]) {
    for (let at = 0; at < part.length; at += BLOCK) {
      xor(sum, part.subarray(at, at + BLOCK));
      let a = 0, b = 0, c = 0, d = 0;
      for (let bit = 0; bit < 128; bit++) {
        if (!(sum[bit >> 3] & (0x80 >> (bit & 7)))) continue;
        const words = multiples[bit];
        (a ^= words[0]), (b ^= words[1]), (c ^= words[2]), (d ^= words[3]);
      }
      [a, b, c, d].forEach((word, i) => viewOf(sum).setInt32(4 * i, word));
    }
  }
  return sum;
}

// The function also has `tagOf(associated data, all the encrypted bytes)`.
function gcm(key, iv) {
  const hashKey = blockFunction(key, false)(new Uint8Array(BLOCK));
  const change = ctr(key, iv.length === 12 ? [...iv, 0, 0, 0, 1] : ghash(hashKey, new Uint8Array(0), iv), false, 32);
  const mask = change(new Uint8Array(BLOCK));
  change.tagOf = (associated, secret) => xor(ghash(hashKey, associated, secret), mask);
  return change;
}

module.exports = { BLOCK, MODES: { __proto__: null, cbc, ctr, ecb, gcm } };
