// EventTarget, and AbortController on top of it.
'use strict';

const INSPECT = Symbol.for('nodejs.util.inspect.custom');

let dispatch;

class Event {
  #state;

  constructor(type, { bubbles, cancelable, composed } = {}) {
    if (arguments.length === 0) throw require('errors').coded(TypeError, 'ERR_MISSING_ARGS', 'The "type" argument must be specified');
    this.#state = {
      type: `${type}`, bubbles: !!bubbles, cancelable: !!cancelable, composed: !!composed, defaultPrevented: false,
      timeStamp: performance.now(), target: null, currentTarget: null, eventPhase: 0, isTrusted: false,
    };
  }

  preventDefault() {
    this.#state.defaultPrevented = this.cancelable;
  }

  stopPropagation() {}

  stopImmediatePropagation() {
    this.#state.isStopped = true;
  }

  composedPath() {
    return this.currentTarget ? [this.currentTarget] : [];
  }

  [INSPECT](depth, options, inspect) {
    const { type, defaultPrevented, cancelable, timeStamp } = this;
    return `${this.constructor.name} ${inspect({ type, defaultPrevented, cancelable, timeStamp }, options)}`;
  }

  static {
    for (const name of 'type bubbles cancelable composed defaultPrevented timeStamp target currentTarget eventPhase isTrusted'.split(' ')) {
      Object.defineProperty(this.prototype, name, {
        get() {
          return this.#state[name];
        },
        configurable: true,
      });
    }
    dispatch = (event, target, entries) => {
      Object.assign(event.#state, { target, currentTarget: target, eventPhase: 2, isStopped: false });
      for (const entry of entries) if (!event.#state.isStopped && !entry.isRemoved) notify(target, event, entry);
      Object.assign(event.#state, { currentTarget: null, eventPhase: 0 });
    };
  }
}

function notify(target, event, { listener, once, capture }) {
  if (once) target.removeEventListener(event.type, listener, capture);
  try {
    if (typeof listener === 'function') listener.call(target, event);
    else listener.handleEvent?.(event);
  } catch (error) {
    require('ticks').nextTick(() => {
      throw error;
    });
  }
}

class CustomEvent extends Event {
  #detail;

  constructor(type, options) {
    super(type, options);
    this.#detail = options?.detail ?? null;
  }

  get detail() {
    return this.#detail;
  }
}

const captures = (options) => Boolean(Object(options) === options ? options.capture : options);

class EventTarget {
  #entries = new Map();

  addEventListener(type, listener, options) {
    const entries = this.#entries.get((type = `${type}`)) ?? [];
    const capture = captures(options);
    const { once, signal } = options ?? {};
    if (!listener || signal?.aborted || entries.some((entry) => entry.listener === listener && entry.capture === capture)) return;
    this.#entries.set(type, [...entries, { listener, capture, once }]);
    signal?.addEventListener('abort', () => this.removeEventListener(type, listener, capture), { once: true });
  }

  removeEventListener(type, listener, options) {
    const entries = this.#entries.get((type = `${type}`)) ?? [];
    for (const entry of entries) entry.isRemoved = entry.listener === listener && entry.capture === captures(options);
    this.#entries.set(type, entries.filter((entry) => !entry.isRemoved));
  }

  dispatchEvent(event) {
    if (!(event instanceof Event)) throw require('errors').badType('event', 'an instance of Event', event);
    dispatch(event, this, this.#entries.get(event.type) ?? []);
    return !event.defaultPrevented;
  }

  static {
    exports.listenersOf = (target, type) => (target.#entries.get(type) ?? []).map((entry) => entry.listener);
  }
}

const KEY = Symbol('only this module makes signals');
let abort;

class AbortSignal extends EventTarget {
  #reason;
  #handler;

  constructor(key) {
    if (key !== KEY) throw require('errors').coded(TypeError, 'ERR_ILLEGAL_CONSTRUCTOR', 'Illegal constructor');
    super();
  }

  get aborted() {
    return this.#reason !== undefined;
  }

  get reason() {
    return this.#reason;
  }

  get onabort() {
    return this.#handler ?? null;
  }

  set onabort(handler) {
    if (this.#handler === undefined) this.addEventListener('abort', (event) => this.#handler?.(event));
    this.#handler = handler ?? null;
  }

  throwIfAborted() {
    if (this.aborted) throw this.#reason;
  }

  [INSPECT]() {
    return `AbortSignal { aborted: ${this.aborted} }`;
  }

  static abort(reason) {
    return abort(new AbortSignal(KEY), reason);
  }

  static timeout(delay) {
    const signal = new AbortSignal(KEY);
    const expire = () => abort(signal, new DOMException('The operation was aborted due to timeout', 'TimeoutError'));
    require('node/timers').setTimeout(expire, require('errors').checkInteger(delay, 'delay')).unref();
    return signal;
  }

  static any(signals) {
    const combined = new AbortSignal(KEY);
    for (const signal of signals) {
      if (signal.aborted) return abort(combined, signal.reason);
      signal.addEventListener('abort', () => abort(combined, signal.reason), { signal: combined });
    }
    return combined;
  }

  static {
    abort = (signal, reason = new DOMException('This operation was aborted', 'AbortError')) => {
      if (signal.aborted) return signal;
      signal.#reason = reason;
      signal.dispatchEvent(new Event('abort'));
      return signal;
    };
  }
}

class AbortController {
  #signal = new AbortSignal(KEY);

  get signal() {
    return this.#signal;
  }

  abort(reason) {
    abort(this.#signal, reason);
  }

  [INSPECT](depth, options, inspect) {
    return `AbortController ${inspect({ signal: this.#signal }, options)}`;
  }
}

Object.assign(exports, { Event, CustomEvent, EventTarget, AbortSignal, AbortController });
