// With one thread every operation is atomic already. Scripts use wait() as a sleep that blocks.
'use strict';

function indexIn(array, index) {
  if (!/(Int|Uint)\d+Array$/.test(native.kind(array))) throw new TypeError(`${Object.prototype.toString.call(array)} is not an integer typed array.`);
  const at = Math.trunc(index) || 0;
  if (at < 0 || at >= array.length) throw new RangeError('Invalid atomic access index');
  return at;
}

const asElement = (array, value) => new globalThis[native.kind(array)]([value])[0];

const changing = (change) => (array, index, ...values) => {
  const at = indexIn(array, index);
  const old = array[at];
  array[at] = change(old, ...values.map((value) => asElement(array, value)));
  return old;
};

const load = (array, index) => array[indexIn(array, index)];

function wait(array, index, value, timeout = Infinity) {
  if (load(array, index) !== asElement(array, value)) return 'not-equal';
  if (!(timeout < Infinity)) throw new Error('Atomics.wait without a timeout would never end: there is no other thread');
  const { SYS_POLL } = require('abi');
  for (let left = timeout, end = native.now() + left; left > 0; left = end - native.now()) native.sys(SYS_POLL, '', Math.ceil(left * 1e6), 0);
  return 'timed-out';
}

module.exports = {
  load,
  wait,
  store: (array, index, value) => (array[indexIn(array, index)] = typeof value === 'bigint' ? value : Math.trunc(value) || 0),
  add: changing((old, value) => old + value),
  sub: changing((old, value) => old - value),
  and: changing((old, value) => old & value),
  or: changing((old, value) => old | value),
  xor: changing((old, value) => old ^ value),
  exchange: changing((old, value) => value),
  compareExchange: changing((old, expected, value) => (old === expected ? value : old)),
  notify: (array, index) => (indexIn(array, index), 0),
  isLockFree: (size) => [1, 2, 4, 8].includes(size),
};
native.define(module.exports, Symbol.toStringTag, 'Atomics');
