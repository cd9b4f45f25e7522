'use strict';

const timers = require('node/timers');

function wait(start, value, { signal, ref = true } = {}) {
  return new Promise((resolve, reject) => {
    const aborted = () => reject(new (require('errors').AbortError)(signal));
    if (signal?.aborted) return aborted();
    const timer = start(() => {
      signal?.removeEventListener('abort', abort);
      resolve(value);
    });
    const abort = () => {
      timer.close();
      aborted();
    };
    signal?.addEventListener('abort', abort, { once: true });
    if (!ref) timer.unref();
  });
}

const setTimeout = (delay, value, options) => wait((done) => timers.setTimeout(done, delay), value, options);
const setImmediate = (value, options) => wait(timers.setImmediate, value, options);

async function* setInterval(delay, value, options) {
  for (let due = native.now(); ; ) {
    due += Math.max(delay || 1, 1);
    yield await setTimeout(Math.ceil(due - native.now()), value, options);
  }
}

const scheduler = { wait: (delay, options) => setTimeout(delay, undefined, options), yield: () => setImmediate() };

module.exports = { setTimeout, setImmediate, setInterval, scheduler };
