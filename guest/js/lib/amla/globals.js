// `require('nacre:amla')`: replaces Node's globals with those that scripts written for Amla expect.
'use strict';

const { catalog, call } = require('amla/tools');
const process = require('node/process');
const { define, defineLazily } = native;
const global = globalThis;

// ---- console

function toJson(root) {
  const ancestors = [];
  return JSON.stringify(root, function replace(key, value) {
    if (typeof value === 'bigint') return `${value}n`;
    if (typeof value !== 'object' || value === null) return value;
    ancestors.length = ancestors.lastIndexOf(this) + 1;
    if (ancestors.includes(value)) return '[Circular]';
    ancestors.push(value);
    return value;
  });
}

function show(value) {
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value === 'function') return '[Function]';
  if (value instanceof Error) return `${value.name}: ${value.message}`;
  return String(typeof value === 'object' ? toJson(value) : value);
}

const printer = (fd) => (...values) => native.print(fd, values.map(show).join(' '));
for (const name of ['log', 'info', 'debug']) console[name] = printer(1);
for (const name of ['warn', 'error']) console[name] = printer(2);

// Amla's scripts leave promises unwatched and go on.
process.on('unhandledRejection', (error) => console.error('Unhandled rejection:', error));

// ---- What Amla lacks, and its scripts test for

const refuse = (what, advice) => {
  throw new Error(`${what} unavailable. ${advice} (QuickJS sandbox, not Node.js)`);
};

function absent(name, advice) {
  const refuseMember = (target, key) => refuse(`${name}.${String(key)}`, advice);
  const refuseCall = () => refuse(name, advice);
  const traps = { get: refuseMember, set: refuseMember, apply: refuseCall, construct: refuseCall };
  define(global, name, new Proxy(name === 'Buffer' ? class {} : {}, traps));
}

absent('process', 'Use shell("env") for the environment');
absent('Buffer', 'Use strings, or btoa and atob');
absent('path', 'Use template literals or shell');
for (const name of ['module', 'exports']) absent(name, 'There are no modules');
define(global, 'require', (name) => refuse(`require('${name}')`, 'Use the fs and shell globals'));
for (const name of ['__dirname', '__filename']) {
  Object.defineProperty(global, name, { get: () => refuse(name, 'Use shell("pwd")'), configurable: true });
}
delete global.tools;
delete global.amla;

// ---- shell and __amla__

const exec = (command) => require('shell').shell(command);
const shell = Object.assign((command) => exec(command), {
  exec,
  async run(command) {
    const { stdout, stderr, exitCode } = await exec(command);
    if (exitCode !== 0) throw new Error(`Command failed (exit ${exitCode}): ${stderr}`);
    return stdout;
  },
});

const unsupported = (what) => async (subject) => {
  throw new Error(`${what}${typeof subject === 'string' ? ` '${subject}'` : ''} not supported in standalone mode`);
};

const amla = {
  toolCall: call,
  shell: exec,
  sleep: (ms) => new Promise((resolve) => require('node/timers').setTimeout(resolve, ms, null)),
  log: printer(1),
  fetch: unsupported('fetch'),
  memoryRead: unsupported('memory read'),
  memoryWrite: unsupported('memory write'),
  memoryDelete: unsupported('memory delete'),
  spawn: unsupported('spawn'),
  llm: unsupported('llm'),
};
defineLazily(amla, 'fs', () => ({ ...require('amla/files'), readDir: require('amla/files').readdir }), true);
define(amla, 'command', (name) => require('amla/commands').run(name, process.argv.slice(1)));

delete global.fs;
defineLazily(global, 'fs', () => require('amla/files'));
for (const [name, value] of Object.entries({ shell, fetch: amla.fetch, __amla__: amla })) define(global, name, value);

// ---- Tools, which may shadow any of the above

const table = Object.fromEntries(catalog.map(({ global: name, id, description }) => [name, { id, description }]));
define(global, '__tools__', table);
define(global, 'listTools', () => Object.keys(table));
define(global, 'getToolInfo', (name) => (Object.hasOwn(table, name) ? table[name] : null));
for (const { global: name, id } of catalog) define(global, name, (params) => call(id, params), true);

// Runs a script's body, prints what it returns, and gives that as JSON text.
exports.run = async (body) => {
  const value = await body();
  if (value === undefined) return null;
  const json = toJson(value);
  native.print(1, typeof value === 'string' ? value : String(json));
  return json ?? null;
};
