// Runs once, at build time, so whatever it makes is in every sandbox's start image. Keep it small: anything that a
// short script does not need belongs in a module that is loaded on first use.
'use strict';

const { defineProperty, setPrototypeOf } = Object;
const { callTool, defineLazily } = native;
const global = globalThis;
const modules = { __proto__: null };

// A module is kept only once it is whole, since a run can be stopped anywhere. So two cannot need each other to load.
function load(name) {
  if (name in modules) return modules[name];
  const body = native.load(name);
  if (!body) throw new Error(`no built-in module "${name}"`);
  const module = { exports: {} };
  body(module, module.exports, load, native);
  return (modules[name] = module.exports);
}
native.setHook(native.LOAD, load);

function define(object, name, value, enumerable = false) {
  defineProperty(object, name, { __proto__: null, value, writable: true, configurable: true, enumerable });
  return value;
}

native.define = define;

// ---- What must not outlive a run

const endOfRun = [];
native.setHook(native.END_RUN, () => {
  for (let i = 0; i < endOfRun.length; i++) endOfRun[i]();
});
// `forget` is called after each run in which native.needEndRun() was.
native.onEndRun = (forget) => void (endOfRun[endOfRun.length] = forget);
// Returns a function that gives what `make` made, and calls it again in each run.
native.perRun = (make) => {
  let value;
  native.onEndRun(() => (value = undefined));
  return () => value ?? (native.needEndRun(), (value = make()));
};

// ---- console

function isPlain(values) {
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    if (typeof value === 'string') {
      if (i === 0 && values.length > 1 && value.includes('%')) return false;
    } else if (typeof value === 'number' ? 1 / value === -Infinity : typeof value !== 'boolean' && value != null) {
      return false;
    }
  }
  return true;
}

// lib/output.js takes this over once a line may need indenting, or may have to go through process.stdout.
native.printLine = native.print;
const printer = (fd) => (...values) =>
  isPlain(values) ? native.printLine(fd, ...values) : native.printLine(fd, load('inspect').format(undefined, values));

const console = define(global, 'console', {});
define(console, Symbol.toStringTag, 'console');
for (const name of ['log', 'info', 'debug']) console[name] = printer(1);
for (const name of ['warn', 'error']) console[name] = printer(2);
defineLazily(
  console,
  'assert clear count countReset dir dirxml group groupCollapsed groupEnd table time timeEnd timeLog timeStamp profile profileEnd trace Console',
  (name) => load('console')[name],
  true,
);

// ---- Tools

class ToolError extends Error {}
define(ToolError.prototype, 'name', 'ToolError');
define(global, 'ToolError', ToolError);

native.setHook(native.TOOL_ERROR, (code, cause, tool, script, line) => {
  const message = typeof cause === 'string' ? cause : `cannot send these arguments to ${tool}: ${cause?.message}`;
  const error = new ToolError(message);
  error.code = code;
  error.tool = tool;
  define(error, 'stack', `ToolError: ${message}\n    at ${tool} (${script}${line ? `:${line}` : ''})`);
  return error;
});

const NAME = Symbol('tool');
const { get: getProperty } = Reflect;

// Any name can be called, so that a tool that does not exist fails as a ToolError, with the gate's advice.
const anyName = new Proxy(() => {}, {
  get(target, key, parent) {
    if (typeof key === 'symbol' || key in target || key === 'then' || key === 'toJSON') return getProperty(target, key, parent);
    return newTool(parent[NAME] ? `${parent[NAME]}.${key}` : key);
  },
});

function newTool(name) {
  // More than one argument goes on as a list, which the gate refuses with the right form.
  const tool = (args = {}, second, third) => callTool(name, second === undefined || isMapCall(second, third) ? args : [args, second]);
  tool[NAME] = name;
  return setPrototypeOf(tool, anyName);
}

// As in `rows.map(tools.save)`.
const isMapCall = (second, third) => typeof second === 'number' && typeof third === 'object';

const tools = define(global, 'tools', setPrototypeOf({ [NAME]: '' }, anyName));
const known = { __proto__: null };

// As in `node -e`. They are only a convenience, so they give way to a tool of the same name.
const MODULE_GLOBALS = 'assert child_process events os path querystring readline stream url util zlib';

function install(name) {
  if (name in known) return known[name];
  const dot = name.lastIndexOf('.');
  const key = name.slice(dot + 1);
  const tool = (known[name] = define(dot < 0 ? tools : install(name.slice(0, dot)), key, newTool(name), true));
  if (dot < 0 && (!(key in global) || ` ${MODULE_GLOBALS} `.includes(` ${key} `))) define(global, key, tool);
  return tool;
}

native.setHook(native.INSTALL_TOOLS, (names) => {
  for (const name of names.split('\n')) if (name) install(name);
});

// ---- The rest

const from = (moduleName) => (name) => load(moduleName)[name];
const own = (folder) => (name) => load(folder + name);

define(global, 'global', global);
defineLazily(global, 'listTools getToolInfo', from('catalog'));
defineLazily(global, 'setTimeout setInterval setImmediate clearTimeout clearInterval clearImmediate', from('node/timers'));
defineLazily(global, 'require', from('require'));
defineLazily(global, 'Intl', () => load('intl/namespace'));
defineLazily(global, 'shell', from('shell'));
defineLazily(global, 'fs', () => load('fs/global'));
defineLazily(global, 'Buffer', from('node/buffer'));
defineLazily(global, `process ${MODULE_GLOBALS}`, own('node/'));
defineLazily(global, 'URL URLSearchParams TextEncoder TextDecoder structuredClone performance crypto', own('web/'));
defineLazily(global, 'fetch Headers FormData Atomics', own('web/'));
defineLazily(global, 'Request Response', from('web/messages'));
defineLazily(global, 'MessageChannel MessagePort MessageEvent', from('web/channels'));
native.base64 = { atob, btoa };
defineLazily(global, 'atob btoa', from('web/base64'));
defineLazily(global, 'AbortController AbortSignal Event EventTarget CustomEvent', from('web/events'));
defineLazily(global, 'Blob File', from('web/blobs'));
defineLazily(
  global,
  'ReadableStream WritableStream TransformStream ByteLengthQueuingStrategy CountQueuingStrategy TextEncoderStream ' +
    'TextDecoderStream CompressionStream DecompressionStream',
  from('node/stream/web'),
);

// These belong to the run's own script.
for (const name of ['module', 'exports', '__filename', '__dirname']) {
  defineProperty(global, name, {
    get: () => load('require').scriptGlobal(name),
    set: (value) => void define(global, name, value),
    configurable: true,
  });
}
