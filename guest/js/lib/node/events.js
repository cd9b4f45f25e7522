'use strict';

const errorMonitor = Symbol('events.errorMonitor');
const CAPTURE = Symbol('kCapture');
const SHAPE_MODE = Symbol('shapeMode');

// A function, since older code extends it with EventEmitter.call(this). As in Node, whose streams rely on it,
// `_events` has a function for one listener and an array for more.
function EventEmitter(options) {
  if (!Object.hasOwn(this, '_events')) {
    this._events = { __proto__: null };
    this._eventsCount = 0;
  }
  this._maxListeners ||= undefined;
  this[SHAPE_MODE] = false;
  this[CAPTURE] = options?.captureRejections ?? EventEmitter.captureRejections;
}

function checkListener(listener) {
  if (typeof listener !== 'function') throw require('errors').badType('listener', 'of type function', listener);
}

function rawListeners(emitter, name) {
  const found = emitter._events?.[name];
  return typeof found === 'function' ? [found] : (found ?? []);
}

// Lists are replaced, never changed, so that an emit() under way is not disturbed.
function setListeners(emitter, name, list) {
  if (!emitter._events) EventEmitter.call(emitter);
  emitter._eventsCount += (list.length > 0) - (emitter._events[name] !== undefined);
  if (list.length) emitter._events[name] = list.length === 1 ? list[0] : list;
  else delete emitter._events[name];
}

const unwrap = (listener) => listener.listener ?? listener;

function add(emitter, name, listener, isFirst) {
  checkListener(listener);
  if (emitter._events?.newListener) emitter.emit('newListener', name, unwrap(listener));
  const list = rawListeners(emitter, name);
  setListeners(emitter, name, isFirst ? [listener, ...list] : [...list, listener]);
  return emitter;
}

function wrapOnce(emitter, name, listener) {
  checkListener(listener);
  let hasFired = false;
  function onceWrapper(...args) {
    if (hasFired) return undefined;
    hasFired = true;
    emitter.removeListener(name, wrapper);
    return listener.apply(emitter, args);
  }
  const wrapper = onceWrapper.bind();
  wrapper.listener = listener;
  return wrapper;
}

function unhandled(error) {
  if (error instanceof Error) return error;
  const message = `Unhandled error. (${require('inspect').inspect(error)})`;
  return require('errors').coded(Error, 'ERR_UNHANDLED_ERROR', message, { context: error });
}

function captureRejection(emitter, promise, name, args) {
  const report = (error) => {
    const handler = emitter[EventEmitter.captureRejectionSymbol];
    if (handler) handler.call(emitter, error, name, ...args);
    else emitter.emit('error', error);
  };
  promise.then(undefined, (error) => require('ticks').nextTick(report, error));
}

Object.assign(EventEmitter.prototype, {
  emit(name, ...args) {
    if (name === 'error' && this._events?.[errorMonitor]) this.emit(errorMonitor, ...args);
    const list = rawListeners(this, name);
    if (name === 'error' && !list.length) throw unhandled(args[0]);
    for (let i = 0; i < list.length; i++) {
      const result = list[i].apply(this, args);
      if (this[CAPTURE] && name !== 'error' && typeof result?.then === 'function') captureRejection(this, result, name, args);
    }
    return list.length > 0;
  },

  addListener(name, listener) {
    return add(this, name, listener, false);
  },

  prependListener(name, listener) {
    return add(this, name, listener, true);
  },

  once(name, listener) {
    return this.on(name, wrapOnce(this, name, listener));
  },

  prependOnceListener(name, listener) {
    return this.prependListener(name, wrapOnce(this, name, listener));
  },

  removeListener(name, listener) {
    checkListener(listener);
    const list = rawListeners(this, name);
    const at = list.findLastIndex((item) => item === listener || item.listener === listener);
    if (at < 0) return this;
    setListeners(this, name, list.toSpliced(at, 1));
    if (this._events.removeListener) this.emit('removeListener', name, unwrap(listener));
    return this;
  },

  removeAllListeners(...names) {
    if (!names.length) names = [...this.eventNames().filter((name) => name !== 'removeListener'), 'removeListener'];
    for (const name of names) {
      if (!this._events?.removeListener) setListeners(this, name, []);
      for (const listener of rawListeners(this, name).toReversed()) this.removeListener(name, listener);
    }
    return this;
  },

  listeners(name) {
    return rawListeners(this, name).map(unwrap);
  },

  rawListeners(name) {
    return [...rawListeners(this, name)];
  },

  listenerCount(name, listener) {
    const list = rawListeners(this, name);
    return (listener ? list.filter((item) => item === listener || item.listener === listener) : list).length;
  },

  eventNames() {
    return Reflect.ownKeys(this._events ?? {});
  },

  setMaxListeners(count) {
    if (!(require('errors').check(count, 'number', 'setMaxListeners') >= 0)) throw require('errors').outOfRange('setMaxListeners', '>= 0', count);
    this._maxListeners = count;
    return this;
  },

  getMaxListeners() {
    return this._maxListeners ?? EventEmitter.defaultMaxListeners;
  },
});
EventEmitter.prototype.on = EventEmitter.prototype.addListener;
EventEmitter.prototype.off = EventEmitter.prototype.removeListener;

module.exports = Object.assign(EventEmitter, {
  EventEmitter,
  errorMonitor,
  defaultMaxListeners: 10,
  captureRejections: false,
  captureRejectionSymbol: Symbol.for('nodejs.rejection'),
  listenerCount: (emitter, name) => emitter.listenerCount(name),
  getEventListeners: (source, name) => source.listeners?.(name) ?? require('web/events').listenersOf(source, name),
  getMaxListeners: (source) => source.getMaxListeners?.() ?? EventEmitter.defaultMaxListeners,
  setMaxListeners(count, ...sources) {
    if (!sources.length) EventEmitter.defaultMaxListeners = count;
    for (const source of sources) source.setMaxListeners?.(count);
  },
});
native.defineLazily(EventEmitter, 'once on addAbortListener', (name) => require('event-promises')[name], true);
native.defineLazily(module.exports, 'EventEmitterAsyncResource', (name) => require('errors').absent(`events.${name}`, 'use EventEmitter'));
