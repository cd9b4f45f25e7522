// setTimeout and its family, on the event loop's one timer.
'use strict';

const LONGEST_DELAY = 2 ** 31 - 1;

let queue = []; // a binary heap, by time and then by order of scheduling
let active = new Map(); // by id
let lastId = 0;
let lastOrder = 0;

native.onEndRun(() => {
  queue = [];
  active = new Map();
});

const before = (a, b) => a.time < b.time || (a.time === b.time && a.order < b.order);

function push(entry) {
  let at = queue.length;
  for (let parent; at > 0 && before(entry, queue[(parent = (at - 1) >> 1)]); at = parent) queue[at] = queue[parent];
  queue[at] = entry;
}

function pop() {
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
  while (queue.length && active.get(queue[0].id) !== queue[0]) pop();
  native.setTimer(queue[0]?.time);
}

function schedule(id, callback, args, delay, repeats) {
  const entry = { id, callback, args, delay, repeats, time: native.now() + delay, order: ++lastOrder };
  native.needEndRun();
  active.set(id, entry);
  push(entry);
  arm();
  return id;
}

native.setHook(native.TIMER, () => {
  const { id, callback, args, delay, repeats } = queue[0];
  if (repeats) schedule(id, callback, args, delay, true);
  else clear(id);
  callback(...args);
});

function start(callback, args, delay, repeats) {
  if (typeof callback !== 'function') throw new TypeError('The "callback" argument must be of type function');
  return schedule(++lastId, callback, args, delay, repeats);
}

function clear(id) {
  if (active.delete(+id)) arm();
}

const clamp = (delay) => (delay >= 1 && delay <= LONGEST_DELAY ? Math.trunc(delay) : 1);

exports.setTimeout = (callback, delay, ...args) => start(callback, args, clamp(+delay), false);
exports.setInterval = (callback, delay, ...args) => start(callback, args, clamp(+delay), true);
exports.setImmediate = (callback, ...args) => start(callback, args, 0, false);
exports.clearTimeout = exports.clearInterval = exports.clearImmediate = clear;
