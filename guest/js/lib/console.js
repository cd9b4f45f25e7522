// The methods of `console` other than those in boot.js, and the Console class.
'use strict';

const { format, inspect } = require('inspect');
const output = require('output');

function showDuration(ms) {
  if (ms < 1000) return `${Number(ms.toFixed(3))}ms`;
  if (ms < 60000) return `${(ms / 1000).toFixed(3)}s`;
  const clock = new Date(ms).toISOString().slice(11, 23);
  return ms < 3600000 ? `${clock.slice(3).replace(/^0/, '')} (m:ss.mmm)` : `${clock.replace(/^0/, '')} (h:mm:ss.mmm)`;
}

// `state` gives the object that has the indentation.
function methodsOf(console, state, step = 2) {
  const counts = new Map();
  const starts = new Map();
  const warn = (text) => console.warn('%s', `Warning: ${text}`);

  function logTime(method, label, data) {
    if (!starts.has(label)) return warn(`No such label '${label}' for console.${method}()`);
    console.log('%s: %s', label, showDuration(native.now() - starts.get(label)), ...data);
  }

  function group(...label) {
    if (label.length) console.log(...label);
    state().indent += ' '.repeat(step);
  }

  return {
    group,
    groupCollapsed: group,
    groupEnd: () => void (state().indent = state().indent.slice(step)),
    assert(holds, ...data) {
      if (!holds) console.warn(data.length ? `Assertion failed: ${data[0]}` : 'Assertion failed', ...data.slice(1));
    },
    clear() {}, // It acts only on a terminal.
    timeStamp() {}, // These three act only in a debugger.
    profile() {},
    profileEnd() {},
    count(label = 'default') {
      const count = (counts.get(`${label}`) ?? 0) + 1;
      counts.set(`${label}`, count);
      console.log(`${label}: ${count}`);
    },
    countReset(label = 'default') {
      if (!counts.delete(`${label}`)) warn(`Count for '${label}' does not exist`);
    },
    dir: (value, options) => console.log(inspect(value, { customInspect: false, ...options })),
    dirxml: (...data) => console.log(...data),
    table: (data, columns) => console.log(Object(data) === data ? require('table').draw(data, columns) : data),
    time(label = 'default') {
      if (starts.has(`${label}`)) warn(`Label '${label}' already exists for console.time()`);
      else starts.set(`${label}`, native.now());
    },
    timeLog: (label = 'default', ...data) => logTime('timeLog', `${label}`, data),
    timeEnd(label = 'default') {
      logTime('timeEnd', `${label}`, []);
      starts.delete(`${label}`);
    },
    trace(...data) {
      const trace = { name: 'Trace', message: format(undefined, data) };
      Error.captureStackTrace(trace);
      console.error(trace.stack);
    },
  };
}

class Console {
  constructor(first, second) {
    const options = typeof first?.write === 'function' ? { stdout: first, stderr: second } : (first ?? {});
    const { stdout, stderr = stdout, inspectOptions, groupIndentation } = options;
    if (typeof stdout?.write !== 'function') {
      throw require('errors').coded(TypeError, 'ERR_CONSOLE_WRITABLE_STREAM', 'Console expects a writable stream instance for stdout');
    }
    const state = { indent: '' };
    const printer = (stream) => (...values) => void stream.write(`${output.indented(format(inspectOptions, values), state.indent)}\n`);
    this.log = this.info = this.debug = printer(stdout);
    this.warn = this.error = printer(stderr);
    Object.assign(this, methodsOf(this, () => state, groupIndentation));
  }
}

module.exports = { ...methodsOf(console, output.state), Console };
