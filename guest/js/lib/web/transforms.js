// The Web's ready-made transform streams.
'use strict';

const { toBytes } = require('io');

const FORMATS = { __proto__: null, gzip: ['Gzip', 'Gunzip'], deflate: ['Deflate', 'Inflate'], 'deflate-raw': ['DeflateRaw', 'InflateRaw'] };

// `convert` and `finish` give lists of chunks.
class Conversion {
  #stream;

  constructor(convert, finish) {
    const send = (chunks, controller) => {
      for (const chunk of chunks) if (chunk.length) controller.enqueue(chunk);
    };
    this.#stream = new (require('node/stream/web').TransformStream)({
      transform: (chunk, controller) => send(convert(chunk), controller),
      flush: (controller) => send(finish(), controller),
    });
  }

  get readable() {
    return this.#stream.readable;
  }

  get writable() {
    return this.#stream.writable;
  }
}

class TextEncoderStream extends Conversion {
  encoding = 'utf-8';

  constructor() {
    let held = ''; // the first half of a surrogate pair
    const convert = (chunk) => {
      const text = held + chunk;
      held = /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : '';
      return [native.encode(text.slice(0, text.length - held.length))];
    };
    super(convert, () => [native.encode(held)]);
  }
}

class TextDecoderStream extends Conversion {
  constructor(label, options) {
    const decoder = new (require('web/TextDecoder'))(label, options);
    super((chunk) => [decoder.decode(chunk, { stream: true })], () => [decoder.decode()]);
    this.encoding = decoder.encoding;
  }
}

function coding(format, direction) {
  if (!(format in FORMATS)) throw require('errors').badValue('format', format, `must be one of ${Object.keys(FORMATS).join(', ')}`);
  const { Coder, constants } = require('compression');
  const coder = new Coder(FORMATS[format][direction]);
  return [
    (chunk) => coder.push(toBytes(chunk instanceof ArrayBuffer ? new Uint8Array(chunk) : chunk, undefined, 'chunk'), constants.Z_NO_FLUSH),
    () => coder.push(new Uint8Array(0), constants.Z_FINISH),
  ];
}

class CompressionStream extends Conversion {
  constructor(format) {
    super(...coding(format, 0));
  }
}

class DecompressionStream extends Conversion {
  constructor(format) {
    super(...coding(format, 1));
  }
}

module.exports = { TextEncoderStream, TextDecoderStream, CompressionStream, DecompressionStream };
