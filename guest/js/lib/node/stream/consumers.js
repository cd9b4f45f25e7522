'use strict';

const { concat, fromBytes, toBytes } = require('io');

const bytes = async (stream) => new Uint8Array(concat(await Array.fromAsync(stream, (chunk) => toBytes(chunk))));
const text = async (stream) => native.decode(await bytes(stream)).replace(/^\ufeff/, '');

module.exports = {
  text,
  json: async (stream) => JSON.parse(await text(stream)),
  buffer: async (stream) => fromBytes(await bytes(stream)),
  arrayBuffer: async (stream) => (await bytes(stream)).buffer,
  blob: async (stream) => new (require('web/blobs').Blob)([await bytes(stream)]),
};
