// setTimeout and its family, on the event loop's one timer.
//
// A timer fires when its real time has come, but its place in the order goes by a steadier clock, which moves as
// timers fire and otherwise only once it lags by SLACK. So a pause of the host between two calls cannot swap them.
'use strict';

const LONGEST_DELAY = 2 ** 31 - 1;
const SLACK = 10;

// `queue` is a binary heap of entries, `active` has the latest of each timer by id, and `held` counts those with a ref.
const loop = native.perRun(() => ({ queue: [], active: new Map(), held: 0, clock: native.now(), hasTurned: false }));
let lastId = 0;
let lastOrder = 0;

const before = (a, b) => (a.place - b.place || a.isImmediate - b.isImmediate || a.order - b.order) < 0;

function push(queue, entry) {
  let at = queue.length;
  for (let parent; at > 0 && before(entry, queue[(parent = (at - 1) >> 1)]); at = parent) queue[at] = queue[parent];
  queue[at] = entry;
}

function pop(queue) {
  const entry = queue.pop();
  let at = 0;
  for (let child; (child = 2 * at + 1) < queue.length; at = child) {
    if (child + 1 < queue.length && before(queue[child + 1], queue[child])) child++;
    if (!before(queue[child], entry)) break;
    queue[at] = queue[child];
  }
  if (queue.length) queue[at] = entry;
}

// Cleared timers stay in the heap until they reach its top.
function arm() {
  const { queue, active, held } = loop();
  while (queue.length && active.get(queue[0].id) !== queue[0]) pop(queue);
  native.setTimer(queue[0]?.time, held > 0);
}

function remove(id) {
  const state = loop();
  if (state.active.get(id)?.holds) state.held--;
  state.active.delete(id);
}

function schedule(id, fire, delay, holds) {
  const state = loop();
  const now = native.now();
  if (now - state.clock > SLACK) state.clock = now;
  const isImmediate = delay === 0;
  // When Node's loop first turns, a timer of 1 ms is nearly always due, and so comes before any immediate.
  const place = state.clock + (isImmediate && !state.hasTurned ? 1 : delay);
  const entry = { id, fire, holds, isImmediate, place, time: now + delay, order: ++lastOrder };
  remove(id);
  state.active.set(id, entry);
  if (holds) state.held++;
  push(state.queue, entry);
  arm();
}

native.setHook(native.TIMER, () => {
  const state = loop();
  const { id, fire, place } = state.queue[0];
  state.clock = Math.max(state.clock, place);
  state.hasTurned = true;
  remove(id);
  arm();
  fire();
});

class Timer {
  #id = ++lastId;
  #holds = true;
  #fire;
  #delay;

  constructor(callback, args, delay, repeats) {
    if (typeof callback !== 'function') throw require('errors').badType('callback', 'of type function', callback);
    this.#delay = delay;
    this.#fire = () => {
      if (repeats) this.refresh();
      callback.apply(this, args);
    };
    this.refresh();
  }

  refresh() {
    if (this.#fire) schedule(this.#id, this.#fire, this.#delay, this.#holds);
    return this;
  }

  close() {
    this.#fire = undefined;
    remove(this.#id);
    arm();
    return this;
  }

  #hold(holds) {
    const entry = loop().active.get(this.#id);
    if (entry) {
      loop().held += holds - entry.holds;
      entry.holds = holds;
      arm();
    }
    this.#holds = holds;
    return this;
  }

  ref() {
    return this.#hold(true);
  }

  unref() {
    return this.#hold(false);
  }

  hasRef() {
    return this.#holds;
  }

  [Symbol.toPrimitive]() {
    return this.#id;
  }

  [Symbol.dispose]() {
    this.close();
  }

  // So that a script whose last line sets a timer has no value.
  toJSON() {}
}

class Timeout extends Timer {}
class Immediate extends Timer {}

function clear(timer) {
  if (timer instanceof Timer) return void timer.close();
  if (typeof timer !== 'number' && typeof timer !== 'string') return;
  remove(+timer);
  arm();
}

const clamp = (delay) => (delay >= 1 && delay <= LONGEST_DELAY ? Math.trunc(delay) : 1);

module.exports = {
  setTimeout: (callback, delay, ...args) => new Timeout(callback, args, clamp(+delay), false),
  setInterval: (callback, delay, ...args) => new Timeout(callback, args, clamp(+delay), true),
  setImmediate: (callback, ...args) => new Immediate(callback, args, 0, false),
  clearTimeout: clear,
  clearInterval: clear,
  clearImmediate: clear,
};

native.defineLazily(module.exports, 'promises', () => require('node/timers/promises'), true);
for (const name of ['setTimeout', 'setImmediate']) {
  const get = () => require('node/timers/promises')[name];
  Object.defineProperty(module.exports[name], Symbol.for('nodejs.util.promisify.custom'), { get });
}
