// events.once and events.on, for an EventEmitter or an EventTarget.
'use strict';

const { AbortError } = require('errors');

// Returns the function that stops listening.
function listen(source, name, listener) {
  if (typeof source.on === 'function') {
    source.on(name, listener);
    return () => source.removeListener(name, listener);
  }
  source.addEventListener(name, listener);
  return () => source.removeEventListener(name, listener);
}

function listenUntilFailure(source, name, listener, signal, fail) {
  if (signal?.aborted) throw new AbortError(signal);
  const stops = [listen(source, name, listener)];
  if (name !== 'error' && typeof source.on === 'function') stops.push(listen(source, 'error', fail));
  if (signal) stops.push(listen(signal, 'abort', () => fail(new AbortError(signal))));
  return stops;
}

exports.once = (source, name, { signal } = {}) =>
  new Promise((resolve, reject) => {
    const settle = (how, value) => {
      for (const stop of stops) stop();
      how(value);
    };
    const stops = listenUntilFailure(source, name, (...args) => settle(resolve, args), signal, (error) => settle(reject, error));
  });

// `firstArgument` gives that alone for each event, and `whenEmpty` is called when the reader has caught up.
function iterate(source, name, { signal, close = [] } = {}, { firstArgument, whenEmpty } = {}) {
  const readers = [];
  let events = [];
  let next = 0;
  let failure;
  let isDone = false;

  function take() {
    if (next < events.length) return Promise.resolve({ value: events[next++], done: false });
    [events, next] = [[], 0];
    const { promise, ...reader } = Promise.withResolvers();
    if (failure) reader.reject(failure.pop());
    else if (isDone) reader.resolve({ value: undefined, done: true });
    else readers.push(reader);
    failure = undefined;
    if (!isDone) whenEmpty?.();
    return promise;
  }

  function finish(...error) {
    isDone = true;
    for (const stop of stops) stop();
    if (error.length && readers.length) readers.shift().reject(error[0]);
    else if (error.length) failure = error;
    for (const reader of readers.splice(0)) reader.resolve({ value: undefined, done: true });
    return Promise.resolve({ value: undefined, done: true });
  }

  function deliver(...args) {
    const value = firstArgument ? args[0] : args;
    if (readers.length) readers.shift().resolve({ value, done: false });
    else events.push(value);
  }

  const stops = listenUntilFailure(source, name, deliver, signal, finish);
  for (const closing of close) stops.push(listen(source, closing, () => finish()));
  const iterator = { next: take, return: () => finish(), throw: finish, [Symbol.asyncIterator]: () => iterator };
  return iterator;
}

exports.iterate = iterate;
exports.on = (source, name, options) => iterate(source, name, options);

exports.addAbortListener = (signal, listener) => {
  if (signal.aborted) queueMicrotask(() => listener());
  else signal.addEventListener('abort', listener, { once: true });
  return { [Symbol.dispose]: () => signal.removeEventListener('abort', listener) };
};
