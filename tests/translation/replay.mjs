// usage: node replay.mjs BUILD < RECORDING
// Runs each call that record.c saw again under V8: on the module as it was linked, and as the fuel pass left it. At
// each system call and at the end, the arguments, all of the memory and the fuel must be as they were in our engine.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';

const [BEGIN, PATCH, ANSWER] = [0, 1, 2];
const [SYSCALL, RETURN, TRAP] = [1n, 2n, 3n];
const FORK = 4n; // Its stack pointer is its parent's, and cannot be set from here.
const PAGE = 65536;
const BYTES_PER_STEP = 32;
const FREE_COPY = 64;
const STEPS_PER_GROWTH = 256;
const TRAPS = {
  'memory access out of bounds': /out of bounds/,
  'integer overflow': /unrepresentable/,
  'integer division by zero': /by zero/,
  'invalid conversion to an integer': /float unrepresentable/,
  'unreachable code was reached': /unreachable/,
  'invalid indirect call': /table index|null function|signature mismatch/,
};

function readTraces(bytes) {
  const traces = new Map();
  for (let at = 0; at < bytes.length; ) {
    const [kind, number, size, ...values] = Array.from({ length: 11 }, (_, i) => bytes.readBigUInt64LE(at + 8 * i));
    const data = bytes.subarray((at += 88), (at += Number(size)));
    if (Number(kind) === BEGIN) traces.set(number, []);
    traces.get(number).push({ kind: Number(kind), values, data });
  }
  return [...traces.values()];
}

function checksum(words) {
  let sum = 0;
  for (let i = 0; i < words.length; i++) sum = Math.imul(((sum << 5) | (sum >>> 27)) ^ words[i], 0x9e3779b1);
  return BigInt(sum >>> 0);
}

const modules = new Map();
function compile(path) {
  if (!modules.has(path)) modules.set(path, new WebAssembly.Module(readFileSync(path)));
  return modules.get(path);
}

const ended = Symbol('the kernel never answered');

function replay([begin, ...events], isMetered, totals) {
  const path = `${process.argv[2]}/${isMetered ? 'guests' : 'wasm'}/${begin.data}.wasm`;
  let next = 0;
  let fuel = 0;
  const bytes = (start, size) => {
    if ((start >>> 0) + (size >>> 0) > memory.buffer.byteLength) throw new WebAssembly.RuntimeError('out of bounds');
    return new Uint8Array(memory.buffer, start >>> 0, size >>> 0);
  };
  const hear = () => {
    for (; events[next]?.kind === PATCH; next++) new Uint8Array(memory.buffer).set(events[next].data, Number(events[next].values[0]));
    if (next === events.length) throw ended;
    return events[next].kind === ANSWER ? events[next++].values[0] : 0n;
  };
  const expect = (reason, ...values) => {
    const where = `${path}, event ${next}`;
    const [ourReason, ourSum, ourFuel, ...ourValues] = events[next++].values;
    assert.deepEqual([ourReason, ...ourValues.slice(0, values.length)], [reason, ...values.map((n) => BigInt.asUintN(64, n))], where);
    assert.equal(ourSum, checksum(new Int32Array(memory.buffer)), `${where}: the memories differ`);
    if (!isMetered) return;
    // Growth is the one charge that cannot be seen from here.
    const growths = (Number(ourFuel) - fuel) / STEPS_PER_GROWTH;
    const pages = (memory.buffer.byteLength - Number(begin.values[3])) / PAGE;
    assert(Number.isInteger(growths) && growths >= Math.sign(pages) && growths <= pages, `${where}: fuel ${ourFuel}, not ${fuel}`);
    totals.exits++;
  };
  const burn = () => void fuel++;
  const nacre = {
    enter: burn,
    tick: burn,
    jump: burn,
    stack_left: () => 1 << 22,
    copy(to, from, size) {
      bytes(to, size).set(bytes(from, size));
      if (size > FREE_COPY) fuel += Math.floor(size / BYTES_PER_STEP);
    },
    fill(to, byte, size) {
      bytes(to, size).fill(byte);
      fuel += Math.floor(size / BYTES_PER_STEP);
    },
    syscall(number, ...args) {
      expect(SYSCALL, BigInt(number >>> 0), ...args);
      return hear();
    },
  };
  const { memory, entry } = new WebAssembly.Instance(compile(path), { nacre }).exports;
  memory.grow((Number(begin.values[3]) - memory.buffer.byteLength) / PAGE);
  try {
    hear();
    expect(RETURN, BigInt(entry(...begin.values.slice(0, 3).map(Number)) >>> 0));
  } catch (error) {
    if (error instanceof WebAssembly.RuntimeError) {
      expect(TRAP);
      assert.match(error.message, TRAPS[events[next - 1].data]);
      if (isMetered) totals.traps++;
    } else if (error !== ended) {
      throw error;
    }
  }
  if (isMetered) totals.fuel += fuel;
}

const totals = { guests: {}, exits: 0, traps: 0, fuel: 0 };
for (const trace of readTraces(readFileSync(0)).filter(([begin]) => begin.values[0] !== FORK)) {
  for (const isMetered of [false, true]) replay(trace, isMetered, totals);
  totals.guests[trace[0].data] = true;
}
console.log(JSON.stringify({ ...totals, guests: Object.keys(totals.guests).sort() }));
