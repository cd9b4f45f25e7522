// Node's own streams, as the readable-stream package publishes them.
'use strict';

const SUBSTITUTES = {
  __proto__: null,
  '../../lib/stream.js': () => ({}), // the very module that is loading
  'abort-controller': () => require('web/events'),
  buffer: () => require('node/buffer'),
  events: () => require('node/events'),
  'process/': () => require('node/process'),
  'string_decoder/': () => require('node/string_decoder'),
};
const Stream = require('packages').open((specifier) => SUBSTITUTES[specifier]?.())('readable-stream/stream');

// So that a script whose last line is `input.on(...)` or `a.pipe(b)` has no value.
native.define(Stream.prototype, 'toJSON', () => undefined);

for (const name of ['Readable', 'Writable']) {
  Stream[name].fromWeb = (...args) => require('web/adapters')[`from${name}`](...args);
  Stream[name].toWeb = (...args) => require('web/adapters')[`to${name}`](...args);
}
native.defineLazily(Stream, 'duplexPair', (name) => require('errors').absent(`stream.${name}`, 'use two PassThrough streams'));

module.exports = Stream;
