// Lines from a stream. There is no terminal, so there is no editing, history or key presses.
'use strict';

const EventEmitter = require('node/events');
const errors = require('errors');
const { StringDecoder } = require('node/string_decoder');

class Interface extends EventEmitter {
  terminal = false;
  line = '';
  #prompt;
  #decoder = new StringDecoder('utf8');
  #sawReturn = false;
  #answer;
  #listeners;
  #lines;

  constructor(first, second) {
    super();
    const { input, output, prompt = '> ', signal } = first?.input ? first : { input: first, output: second };
    if (typeof input?.on !== 'function') throw errors.badType('options.input', 'a readable stream', input);
    Object.assign(this, { input, output });
    this.#prompt = prompt;
    this.#listeners = {
      data: (chunk) => this.#take(this.#decoder.write(chunk)),
      error: (error) => this.emit('error', error),
      end: () => {
        this.#take(this.#decoder.end());
        if (this.line) this.#take('\n');
        this.close();
      },
    };
    for (const name in this.#listeners) input.on(name, this.#listeners[name]);
    if (signal) EventEmitter.addAbortListener(signal, () => this.close());
    input.resume?.();
  }

  #take(text) {
    if (!text) return;
    const fresh = this.#sawReturn && text[0] === '\n' ? text.slice(1) : text;
    const lines = fresh.includes('\r') ? fresh.split(/\r\n?|\n/) : fresh.split('\n');
    this.#sawReturn = text.endsWith('\r');
    lines[0] = this.line + lines[0];
    this.line = lines.pop();
    for (const line of lines) {
      const answer = this.#answer;
      this.#answer = undefined;
      if (answer) answer(line);
      else this.emit('line', line);
    }
  }

  question(query, ...rest) {
    if (this.closed) throw errors.coded(Error, 'ERR_USE_AFTER_CLOSE', 'readline was closed');
    const answer = (this.#answer = rest.pop());
    if (rest[0]?.signal) EventEmitter.addAbortListener(rest[0].signal, () => this.#answer === answer && (this.#answer = undefined));
    this.resume().output?.write(query);
  }

  prompt() {
    this.resume().output?.write(this.#prompt);
  }

  getPrompt() {
    return this.#prompt;
  }

  setPrompt(prompt) {
    this.#prompt = prompt;
  }

  write(text) {
    this.resume().#take(`${text ?? ''}`);
  }

  #setPaused(paused, event) {
    if (Boolean(this.paused) === paused) return this;
    this.paused = paused;
    this.input[event]?.();
    this.emit(event);
    return this;
  }

  pause() {
    return this.#setPaused(true, 'pause');
  }

  resume() {
    return this.closed ? this : this.#setPaused(false, 'resume');
  }

  close() {
    if (this.closed) return;
    this.pause().closed = true;
    for (const name in this.#listeners) this.input.removeListener(name, this.#listeners[name]);
    this.emit('close');
  }

  // Input is paused while lines wait, so that a large file takes little memory.
  [Symbol.asyncIterator]() {
    if (!this.#lines) {
      this.#lines = require('event-promises').iterate(this, 'line', { close: ['close'] }, { firstArgument: true, whenEmpty: () => this.closed || this.input.resume?.() });
      const hold = () => this.listenerCount('line') > 0 && this.input.pause?.();
      this.input.on('data', hold);
      this.once('close', () => this.input.removeListener('data', hold));
      if (this.closed) this.#lines.return();
    }
    return this.#lines;
  }

  [Symbol.dispose]() {
    this.close();
  }

  toJSON() {}
}

const control = (sequenceFor) => (stream, ...args) => {
  const callback = typeof args.at(-1) === 'function' ? args.pop() : undefined;
  return stream?.write(sequenceFor(...args), callback) ?? true;
};
const move = (count, forward, back) => (count ? `\x1b[${Math.abs(count)}${count > 0 ? forward : back}` : '');

module.exports = {
  Interface,
  createInterface: (...args) => new Interface(...args),
  clearLine: control((direction) => `\x1b[${direction < 0 ? 1 : direction > 0 ? 0 : 2}K`),
  clearScreenDown: control(() => '\x1b[0J'),
  cursorTo: control((x, y) => (typeof y === 'number' ? `\x1b[${y + 1};${x + 1}H` : `\x1b[${x + 1}G`)),
  moveCursor: control((dx, dy) => move(dx, 'C', 'D') + move(dy, 'B', 'A')),
};
native.defineLazily(module.exports, 'promises', () => require('node/readline/promises'), true);
errors.defineAbsent(module.exports, 'readline', 'emitKeypressEvents', "there is no terminal; listen for 'line'");
Interface.prototype.question[Symbol.for('nodejs.util.promisify.custom')] = function (query) {
  return new Promise((resolve) => this.question(query, resolve));
};
