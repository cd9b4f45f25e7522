// Node's own streams, as the readable-stream package publishes them.
'use strict';

const Stream = require('packages').load('readable-stream/stream', {
  '../../lib/stream.js': () => undefined, // the very module that is loading
  'abort-controller': () => require('web/events'),
  buffer: () => require('node/buffer'),
  events: () => require('node/events'),
  'process/': () => require('node/process'),
  'string_decoder/': () => require('node/string_decoder'),
});

// So that a script whose last line is `input.on(...)` or `a.pipe(b)` has no value.
native.define(Stream.prototype, 'toJSON', () => undefined);

for (const name of ['Readable', 'Writable']) {
  Stream[name].fromWeb = (...args) => require('web/adapters')[`from${name}`](...args);
  Stream[name].toWeb = (...args) => require('web/adapters')[`to${name}`](...args);
}

module.exports = Stream;
