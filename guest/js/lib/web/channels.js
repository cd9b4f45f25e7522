// MessageChannel, within the one thread that there is.
'use strict';

const { Event, EventTarget } = require('web/events');

class MessageEvent extends Event {
  constructor(type, options) {
    super(type, options);
    this.data = options?.data ?? null;
  }
}

let connect;

// Unlike Node's, an open port does not keep the run alive: nothing else could send to it.
class MessagePort extends EventTarget {
  #peer;
  #waiting = []; // until there is a listener
  #wrappers = new Map();
  #handler;

  postMessage(value, transfer) {
    const data = require('web/structuredClone')(value, Array.isArray(transfer) ? { transfer } : transfer);
    this.#peer?.#deliver(new MessageEvent('message', { data }));
  }

  #deliver(event) {
    if (this.#waiting) this.#waiting.push(event);
    else require('node/timers').setImmediate(() => this.dispatchEvent(event));
  }

  start() {
    const events = this.#waiting ?? [];
    this.#waiting = undefined;
    for (const event of events) this.#deliver(event);
  }

  close() {
    for (const port of this.#peer ? [this, this.#peer] : []) {
      port.#peer = undefined;
      require('node/timers').setImmediate(() => port.dispatchEvent(new Event('close')));
    }
  }

  addEventListener(type, ...rest) {
    super.addEventListener(type, ...rest);
    if (type === 'message') this.start();
  }

  get onmessage() {
    return this.#handler ?? null;
  }

  set onmessage(handler) {
    if (this.#handler === undefined) this.addEventListener('message', (event) => this.#handler?.(event));
    this.#handler = handler ?? null;
  }

  on(type, listener, options) {
    if (!this.#wrappers.has(listener)) this.#wrappers.set(listener, (event) => listener.call(this, event.data));
    this.addEventListener(type, this.#wrappers.get(listener), options);
    return this;
  }

  once(type, listener) {
    return this.on(type, listener, { once: true });
  }

  off(type, listener) {
    this.removeEventListener(type, this.#wrappers.get(listener));
    return this;
  }

  removeListener(type, listener) {
    return this.off(type, listener);
  }

  ref() {}
  unref() {}

  static {
    connect = (a, b) => ([a.#peer, b.#peer] = [b, a]);
  }
}

class MessageChannel {
  constructor() {
    [this.port2, this.port1] = connect(new MessagePort(), new MessagePort());
  }
}

module.exports = { MessageChannel, MessagePort, MessageEvent };
