// Runs once, at build time, so whatever it makes is in every sandbox's start image. Keep it small: anything that a
// short script does not need belongs in a module that is loaded on first use.
'use strict';

const { defineProperty, setPrototypeOf } = Object;
const global = globalThis;
const modules = { __proto__: null };

function load(name) {
  if (name in modules) return modules[name].exports;
  const body = native.load(name);
  if (!body) throw new Error(`no built-in module "${name}"`);
  const module = (modules[name] = { exports: {} });
  body(module, module.exports, load, native);
  return module.exports;
}

function define(object, name, value, enumerable = false) {
  defineProperty(object, name, { __proto__: null, value, writable: true, configurable: true, enumerable });
  return value;
}

// The globals `names` come from the module's exports, when a script first asks for one.
function defineLazily(moduleName, names) {
  for (const name of names) {
    defineProperty(global, name, {
      get: () => define(global, name, load(moduleName)[name]),
      set: (value) => void define(global, name, value),
      configurable: true,
    });
  }
}

// ---- What must not outlive a run

const endOfRun = [];
native.setHook(native.END_RUN, () => {
  for (let i = 0; i < endOfRun.length; i++) endOfRun[i]();
});
// `forget` is called after each run in which native.needEndRun() was.
native.onEndRun = (forget) => void (endOfRun[endOfRun.length] = forget);

// ---- console

function isPlain(values) {
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    if (typeof value === 'string' ? i === 0 && values.length > 1 && value.includes('%') : typeof value !== 'number' || value === 0) {
      return false;
    }
  }
  return true;
}

const printer = (fd) => (...values) =>
  isPlain(values) ? native.print(fd, ...values) : native.print(fd, load('inspect').format(...values));

define(global, 'console', { log: printer(1), info: printer(1), debug: printer(1), warn: printer(2), error: printer(2) });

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
  const tool = (args = {}, ...more) => native.callTool(name, more.length && more[0] !== undefined && !isMapCall(more) ? [args, ...more] : args);
  tool[NAME] = name;
  return setPrototypeOf(tool, anyName);
}

// As in `rows.map(tools.save)`.
const isMapCall = (more) => more.length === 2 && typeof more[0] === 'number' && typeof more[1] === 'object';

const tools = define(global, 'tools', setPrototypeOf({ [NAME]: '' }, anyName));
const known = { __proto__: null };

function install(name) {
  if (name in known) return known[name];
  const dot = name.lastIndexOf('.');
  const key = name.slice(dot + 1);
  const tool = (known[name] = define(dot < 0 ? tools : install(name.slice(0, dot)), key, newTool(name), true));
  if (dot < 0 && !(key in global)) define(global, key, tool);
  return tool;
}

native.setHook(native.INSTALL_TOOLS, (names) => {
  for (const name of names.split('\n')) if (name) install(name);
});

// ---- The rest

native.setHook(native.DESCRIBE, (thrown, stack, script) => load('uncaught').describe(thrown, stack, script));
defineLazily('catalog', ['listTools', 'getToolInfo']);
defineLazily('timers', ['setTimeout', 'setInterval', 'setImmediate', 'clearTimeout', 'clearInterval', 'clearImmediate']);
