// Percent-encoding, by the sets of the URL Standard.
'use strict';

// Each set also has the control characters and all beyond ASCII.
const setOf = (extra) => new RegExp(`[^ -~]+|[${extra}]`, 'g');

const SETS = {
  control: setOf(''),
  fragment: setOf(' "<>`'),
  query: setOf(' "#<>'),
  specialQuery: setOf(' "#<>\''),
  path: setOf(' "#<>?`{}'),
  userinfo: setOf(' "#<>?`{}/:;=@[\\\\\\]^|'),
  form: /[^\w*\-. ]+/g,
};

const escapeAll = (text) => native.encode(text).toHex().toUpperCase().replace(/../g, '%$&');
const encode = (text, set) => text.replace(SETS[set], escapeAll);

// Leaves a stray % as it is.
const decode = (text) => text.replace(/(?:%[\da-f]{2})+/gi, (run) => native.decode(Uint8Array.fromHex(run.replaceAll('%', ''))));

module.exports = { encode, decode };
