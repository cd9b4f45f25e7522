// Secret keys, as Node's KeyObject and Web Crypto's CryptoKey.
'use strict';

const { fromBytes, toBytes } = require('io');

const secrets = new WeakMap();

function bytesOf(data, name, encoding) {
  return secrets.get(data) ?? toBytes(data instanceof ArrayBuffer ? new Uint8Array(data) : data, encoding, name);
}

class SecretKey {
  constructor(bytes) {
    secrets.set(this, new Uint8Array(bytes));
  }

  get type() {
    return 'secret';
  }
}

class CryptoKey extends SecretKey {}

class KeyObject extends SecretKey {
  static from(key) {
    return new KeyObject(bytesOf(key, 'key'));
  }

  get symmetricKeySize() {
    return secrets.get(this).length;
  }

  equals(other) {
    return native.compare(secrets.get(this), bytesOf(other, 'otherKeyObject')) === 0;
  }

  export(options) {
    const bytes = fromBytes(secrets.get(this).slice());
    return options?.format === 'jwk' ? { kty: 'oct', k: bytes.toString('base64url') } : bytes;
  }
}

const createSecretKey = (key, encoding) => new KeyObject(bytesOf(key, 'key', encoding));

module.exports = { bytesOf, CryptoKey, KeyObject, createSecretKey };
