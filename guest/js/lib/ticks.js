// process.nextTick.
'use strict';

const state = native.perRun(() => ({ queue: [], next: 0 }));

native.setHook(native.TICK, () => {
  const ticks = state();
  while (ticks.next < ticks.queue.length) {
    const [callback, args] = ticks.queue[ticks.next];
    ticks.queue[ticks.next++] = undefined;
    if (ticks.next === ticks.queue.length) ticks.next = ticks.queue.length = 0;
    callback(...args);
  }
});

exports.nextTick = function nextTick(callback, ...args) {
  if (typeof callback !== 'function') throw require('errors').badType('callback', 'of type function', callback);
  state().queue.push([callback, args]);
  native.needTicks();
};
