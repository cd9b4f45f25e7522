// Hashes, HMAC, key derivation and randomness, on Uint8Arrays.
'use strict';

const abi = require('abi');
const { concat, must } = require('io');
const { digestAdd, digestOf } = native;

const NAMES = 'md5 sha1 sha224 sha256 sha3-224 sha3-256 sha3-384 sha3-512 sha384 sha512 sha512-256'.split(' ');
const NOTHING = new Uint8Array(0);

// Returns {state, finish(last bytes)}, or undefined for an unknown name. Finishing leaves the state as it was.
function startHash(name) {
  const normal = name.toLowerCase().replace(/^rsa-/, '').replace(/^sha2?-/, 'sha').replace('/', '-');
  const [state, blockSize] = native.digestStart(normal) ?? [];
  return state && { state, blockSize, finish: (last = NOTHING) => digestOf(state, last) };
}

function startHmac(name, key) {
  const [inner, outer] = [startHash(name), startHash(name)];
  if (!inner) return undefined;
  const padded = new Uint8Array(inner.blockSize);
  padded.set(key.length > padded.length ? inner.finish(key) : key);
  digestAdd(inner.state, padded.map((byte) => byte ^ 0x36));
  digestAdd(outer.state, padded.map((byte) => byte ^ 0x5c));
  return { state: inner.state, finish: (last) => outer.finish(inner.finish(last)) };
}

// Joins what `makeBlock(number from 1, the block before)` gives until there are enough bytes.
function expand(size, makeBlock) {
  const blocks = [];
  for (let total = 0; total < size; total += blocks.at(-1).length) blocks.push(makeBlock(blocks.length + 1, blocks.at(-1) ?? NOTHING));
  return concat(blocks).slice(0, size);
}

function pbkdf2(hmac, salt, iterations, size) {
  return expand(size, (number) => {
    let round = hmac.finish(concat([salt, Uint8Array.of(number >> 24, number >> 16, number >> 8, number)]));
    const sum = new Int32Array(round.slice().buffer);
    for (let i = 1; i < iterations; i++) {
      const words = new Int32Array((round = hmac.finish(round)).buffer);
      for (let j = 0; j < words.length; j++) sum[j] ^= words[j];
    }
    return new Uint8Array(sum.buffer);
  });
}

function hkdf(name, key, salt, info, size) {
  const hmac = startHmac(name, startHmac(name, salt).finish(key));
  return expand(size, (number, before) => hmac.finish(concat([before, info, Uint8Array.of(number)])));
}

function scrypt(password, salt, size, cost, blockSize, lanes) {
  const hmac = startHmac('sha256', password);
  const laneSize = 128 * blockSize;
  const [blocks, scratch] = [pbkdf2(hmac, salt, 1, laneSize * lanes), new Uint8Array(laneSize * (cost + 1))];
  for (let at = 0; at < blocks.length; at += laneSize) native.scryptMix(blocks.subarray(at, at + laneSize), scratch);
  return pbkdf2(hmac, blocks, 1, size);
}

function fillRandom(bytes) {
  for (let done = 0; done < bytes.length; ) done += must(native.sys(abi.SYS_RANDOM, bytes.subarray(done)), 'getrandom');
  return bytes;
}

function randomUUID() {
  const bytes = fillRandom(new Uint8Array(16));
  bytes[6] = (bytes[6] & 0x0f) | 0x40;
  bytes[8] = (bytes[8] & 0x3f) | 0x80;
  return bytes.toHex().replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

module.exports = { NAMES, startHash, startHmac, pbkdf2, hkdf, scrypt, fillRandom, randomUUID };
