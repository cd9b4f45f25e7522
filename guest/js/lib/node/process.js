'use strict';

const abi = require('abi');
const EventEmitter = require('node/events');
const io = require('io');
const { nextTick } = require('ticks');

const EXECUTABLE = '/usr/bin/node';
const VERSION = '20.20.0';
const LIFECYCLE = ['exit', 'beforeExit', 'uncaughtException', 'uncaughtExceptionMonitor', 'unhandledRejection'];

const process = Object.create(Object.create(EventEmitter.prototype, { constructor: { value: function process() {} } }));

// What belongs to one run, listeners included. A script may replace any of these.
const state = native.perRun(() => ({ _events: { __proto__: null }, _eventsCount: 0 }));

function definePerRun(name, make) {
  const get = () => (state()[name] ??= make());
  Object.defineProperty(process, name, { get, set: (value) => void (state()[name] = value), configurable: true });
}

definePerRun('_events');
definePerRun('_eventsCount');
definePerRun('argv', () => [EXECUTABLE, require('require').scriptGlobal('__filename'), ...io.startup(abi.STARTUP_ARGS).slice(1)]);
definePerRun('stdin', () => require('descriptor-streams').openStandardInput());
definePerRun('stdout', () => require('stdout').open(1));
definePerRun('stderr', () => require('stdout').open(2));

for (const method of ['on', 'addListener', 'prependListener']) {
  native.define(process, method, (name, listener) => {
    if (LIFECYCLE.includes(name)) native.needLifecycle();
    return EventEmitter.prototype[method].call(process, name, listener);
  });
}

function setExitCode(code) {
  const number = typeof code === 'string' && code !== '' && Number.isInteger(+code) ? +code : (code ?? 0);
  if (!Number.isInteger(number)) require('errors').checkInteger(number, 'code');
  state().exitCode = code;
  native.setExitCode(number & 0xff);
}

Object.defineProperties(process, {
  exitCode: { get: () => state().exitCode, set: setExitCode, enumerable: true },
  pid: { get: () => native.sys(abi.SYS_GETPID), enumerable: true },
  [Symbol.toStringTag]: { value: 'process' },
  mainModule: { get: () => require('require').mainModule() },
  toJSON: { value() {} },
});

function readEnvironment() {
  const pairs = io.startup(abi.STARTUP_ENV).map((entry) => /^([^=]*)=?(.*)$/s.exec(entry).slice(1));
  return new Proxy(Object.fromEntries(pairs), {
    set: (target, name, value) => Reflect.set(target, name, `${value}`) && (native.setTimeZone(target.TZ), true),
    deleteProperty: (target, name) => Reflect.deleteProperty(target, name) && (native.setTimeZone(target.TZ), true),
  });
}
native.defineLazily(process, 'env', readEnvironment, true);

const nanoseconds = () => native.sys(abi.SYS_CLOCK, abi.CLOCK_MONOTONIC);

function hrtime([seconds, rest] = [0, 0]) {
  const elapsed = nanoseconds() - seconds * 1e9 - rest;
  return [Math.floor(elapsed / 1e9), elapsed % 1e9];
}
hrtime.bigint = () => BigInt(nanoseconds());

function memoryUsage() {
  const size = native.memoryUsed();
  return { rss: size, heapTotal: size, heapUsed: size, external: 0, arrayBuffers: 0 };
}
memoryUsage.rss = native.memoryUsed;

function emitWarning(warning, type = 'Warning', code) {
  const options = typeof type === 'object' ? { type: 'Warning', ...type } : { type, code };
  const error = typeof warning === 'string' ? Object.assign(new Error(warning), { name: options.type }) : warning;
  if (options.code) error.code = options.code;
  nextTick(() => {
    native.print(2, `(node:${process.pid}) ${error.code ? `[${error.code}] ` : ''}${error.name}: ${error.message}`);
    process.emit('warning', error);
  });
}

function exit(code) {
  if (code !== undefined) setExitCode(code);
  if (process.listenerCount('exit')) require('lifecycle').exit();
  native.halt();
}

function kill(pid, signal = 'SIGTERM') {
  const number = require('signals').numberOf(signal);
  if (pid !== process.pid || number === 0) return io.must(native.sys(abi.SYS_KILL, pid, number), 'kill') === 0;
  // A signal to itself must not cost the session its variables.
  const name = require('signals').nameOf(number);
  if (process.listenerCount(name)) require('node/timers').setImmediate(() => process.emit(name, name, number));
  else exit(128 + number);
  return true;
}

module.exports = Object.assign(process, {
  title: 'node',
  version: `v${VERSION}`,
  versions: { node: VERSION },
  release: { name: 'node' },
  platform: 'linux',
  arch: 'wasm32',
  argv0: 'node',
  execPath: EXECUTABLE,
  execArgv: [],
  ppid: 0,
  nextTick,
  hrtime,
  memoryUsage,
  emitWarning,
  exit,
  kill,
  abort: () => exit(128 + abi.SIGABRT),
  cwd: io.cwd,
  chdir(folder) {
    const result = native.sys(abi.SYS_CHDIR, require('errors').check(folder, 'string', 'directory'));
    if (result < 0) throw io.systemError(result, 'chdir', io.cwd(), folder);
  },
  umask: (mask = -1) => native.sys(abi.SYS_UMASK, typeof mask === 'string' ? parseInt(mask, 8) : mask),
  uptime: () => native.now() / 1000,
  cpuUsage: ({ user = 0 } = {}) => ({ user: Math.round(native.sys(abi.SYS_CLOCK, abi.CLOCK_CPU) / 1000) - user, system: 0 }),
  resourceUsage: () => ({ userCPUTime: process.cpuUsage().user, systemCPUTime: 0, maxRSS: native.memoryUsed() >> 10 }),
  openStdin: () => process.stdin.resume(),
  loadEnvFile(path = '.env') {
    const values = require('util/dotenv').parse(require('fs/calls').calls.readFile(path, 'utf8'));
    for (const name in values) process.env[name] ??= values[name];
  },
  getBuiltinModule: (name) => require('builtins').find(name),
});
for (const name of ['getuid', 'geteuid', 'getgid', 'getegid']) process[name] = () => 1000;
native.defineLazily(process, 'setuid setgid seteuid setegid setgroups getgroups initgroups', (name) => require('errors').absent(`process.${name}`, 'there is one user, so leave the call out'));
native.defineLazily(process, 'binding dlopen', (name) => require('errors').absent(`process.${name}`, 'native code cannot be loaded; use require()'));
native.defineLazily(process, 'availableMemory constrainedMemory getActiveResourcesInfo', (name) => require('errors').absent(`process.${name}`, 'use process.memoryUsage()'));
native.defineLazily(process, 'setUncaughtExceptionCaptureCallback', (name) => require('errors').absent(`process.${name}`, 'listen for uncaughtException'));
