// Between Node's streams and the Web's.
'use strict';

const { Readable, Writable } = require('node/stream');
const { ReadableStream, WritableStream } = require('node/stream/web');

const settled = (start) => new Promise((resolve, reject) => void start((error) => (error ? reject(error) : resolve())));

exports.fromReadable = (source, options) => Readable.from(source, { objectMode: false, ...options });
exports.toReadable = (source) => ReadableStream.from(source);

exports.fromWritable = (sink, options) => {
  const writer = sink.getWriter();
  return new Writable({
    ...options,
    write: (chunk, encoding, done) => void writer.write(chunk).then(() => done(), done),
    final: (done) => void writer.close().then(() => done(), done),
  });
};

exports.toWritable = (sink) =>
  new WritableStream({
    write: (chunk) => settled((done) => sink.write(chunk, done)),
    close: () => settled((done) => sink.end(done)),
    abort: (reason) => void sink.destroy(reason),
  });
