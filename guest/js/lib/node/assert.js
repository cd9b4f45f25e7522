'use strict';

const errors = require('errors');

const inspect = (value) => require('inspect').inspect(value);
const isDeepEqual = (...args) => require('util/equal').isDeepEqual(...args);

class AssertionError extends Error {
  constructor(options) {
    const { message, actual, expected, operator } = errors.check(options, 'object', 'options');
    super(message ?? require('util/assertion-text').describe(actual, expected, operator));
    native.define(this, 'name', 'AssertionError');
    this.stack = this.stack.replace(this.name, `${this.name} [ERR_ASSERTION]`);
    Object.assign(this, { generatedMessage: !message, code: 'ERR_ASSERTION', actual, expected, operator });
  }

  toString() {
    return `${this.name} [${this.code}]: ${this.message}`;
  }
}

// `fallback` is the message when the caller gave none.
function raise(message, details, fallback) {
  if (message instanceof Error) throw message;
  throw Object.assign(new AssertionError({ ...details, message: message ?? fallback }), { generatedMessage: message === undefined || message === null });
}

function ok(...args) {
  if (args[0]) return;
  const call = args.length === 1 && require('util/assertion-text').runningCall();
  const fallback = args.length ? call && `The expression evaluated to a falsy value:\n\n  ${call}\n` : 'No value argument passed to `assert.ok()`';
  raise(args[1], { actual: args[0], expected: true, operator: '==' }, fallback || undefined);
}

const comparing = (operator, holds) => (...args) => {
  if (args.length < 2) throw errors.coded(TypeError, 'ERR_MISSING_ARGS', 'The "actual" and "expected" arguments must be specified');
  if (!holds(args[0], args[1])) raise(args[2], { actual: args[0], expected: args[1], operator });
};

const matching = (operator, wanted, complaint) => (actual, expected, message) => {
  if (!(expected instanceof RegExp)) throw errors.badType('regexp', 'an instance of RegExp', expected);
  if (typeof actual === 'string' && expected.test(actual) === wanted) return;
  const fallback =
    typeof actual === 'string'
      ? `The input ${complaint} the regular expression ${expected}. Input:\n\n${inspect(actual)}\n`
      : `The "string" argument must be of type string. Received type ${typeof actual} (${inspect(actual)})`;
  raise(message, { actual, expected, operator }, fallback);
};

class Comparison {}

function propertyMismatch(actual, expected) {
  if (Object(actual) !== actual) return require('util/assertion-text').describe(actual, expected, 'deepStrictEqual');
  const keys = [...Object.keys(expected), ...(expected instanceof Error ? ['name', 'message'] : [])];
  const matches = (key) => expected[key] instanceof RegExp && typeof actual[key] === 'string' && expected[key].test(actual[key]);
  if (keys.every((key) => matches(key) || (key in actual && isDeepEqual(actual[key], expected[key], true)))) return undefined;
  const pick = (source) => Object.assign(new Comparison(), ...keys.filter((key) => key in source).map((key) => ({ [key]: (matches(key) ? actual : source)[key] })));
  return require('util/assertion-text').describe(pick(actual), pick(expected), 'deepStrictEqual');
}

// Returns why the thrown value is not the expected one, or undefined if it is.
function mismatch(actual, expected) {
  if (expected instanceof RegExp) {
    return expected.test(String(actual)) ? undefined : `The input did not match the regular expression ${expected}. Input:\n\n${inspect(String(actual))}\n`;
  }
  if (typeof expected !== 'function') return propertyMismatch(actual, expected);
  if (expected.prototype && actual instanceof expected) return undefined;
  if (expected === Error || expected.prototype instanceof Error) {
    const received = actual instanceof Error ? `"${actual.constructor.name}"\n\nError message:\n\n${actual.message}` : `"${inspect(actual)}"`;
    return `The error is expected to be an instance of "${expected.name}". Received ${received}`;
  }
  const result = expected.call({}, actual);
  if (result === true) return undefined;
  const caught = actual instanceof Error ? `\n\nCaught error:\n\n${actual}` : '';
  return `The ${expected.name && `"${expected.name}" `}validation function is expected to return "true". Received ${inspect(result)}${caught}`;
}

// `thrown` is empty, or holds what was thrown. `what` is "exception" or "rejection".
function expectFailure(operator, what, thrown, expected, message) {
  if (typeof expected === 'string') [expected, message] = [undefined, expected];
  const details = { actual: thrown[0], expected, operator };
  if (!thrown.length) raise(`Missing expected ${what}${expected?.name ? ` (${expected.name})` : ''}${message ? `: ${message}` : '.'}`, details);
  const fault = expected && mismatch(thrown[0], expected);
  if (fault) raise(message, details, fault);
}

function expectSuccess(operator, what, thrown, expected, message) {
  if (typeof expected === 'string') [expected, message] = [undefined, expected];
  if (!thrown.length) return;
  if (expected && mismatch(thrown[0], expected)) throw thrown[0];
  raise(`Got unwanted ${what}${message ? `: ${message}` : '.'}\nActual message: "${thrown[0]?.message}"`, { actual: thrown[0], expected, operator });
}

function attempt(work) {
  errors.check(work, 'function', 'fn');
  try {
    work();
  } catch (error) {
    return [error];
  }
  return [];
}

function attemptAsync(work) {
  const promise = typeof work === 'function' ? work() : work;
  if (typeof promise?.then !== 'function') throw errors.badType('promiseFn', 'of type function or an instance of Promise', promise);
  return promise.then(() => [], (error) => [error]);
}

function ifError(actual) {
  if (actual === null || actual === undefined) return;
  const text = typeof actual.message === 'string' ? actual.message || actual.constructor?.name : inspect(actual);
  raise(`ifError got unwanted exception: ${text}`, { actual, expected: null, operator: 'ifError' });
}

const looselyEqual = (a, b) => a == b || Object.is(a, b);

const assert = Object.assign((...args) => ok(...args), {
  AssertionError, ok, ifError,
  fail: (message) => raise(message, { operator: 'fail' }, 'Failed'),
  equal: comparing('==', looselyEqual),
  notEqual: comparing('!=', (a, b) => !looselyEqual(a, b)),
  strictEqual: comparing('strictEqual', Object.is),
  notStrictEqual: comparing('notStrictEqual', (a, b) => !Object.is(a, b)),
  deepEqual: comparing('deepEqual', (a, b) => isDeepEqual(a, b, false)),
  notDeepEqual: comparing('notDeepEqual', (a, b) => !isDeepEqual(a, b, false)),
  deepStrictEqual: comparing('deepStrictEqual', (a, b) => isDeepEqual(a, b, true)),
  notDeepStrictEqual: comparing('notDeepStrictEqual', (a, b) => !isDeepEqual(a, b, true)),
  match: matching('match', true, 'did not match'),
  doesNotMatch: matching('doesNotMatch', false, 'was expected to not match'),
  throws: (work, ...rest) => expectFailure('throws', 'exception', attempt(work), ...rest),
  doesNotThrow: (work, ...rest) => expectSuccess('doesNotThrow', 'exception', attempt(work), ...rest),
  rejects: async (work, ...rest) => expectFailure('rejects', 'rejection', await attemptAsync(work), ...rest),
  doesNotReject: async (work, ...rest) => expectSuccess('doesNotReject', 'rejection', await attemptAsync(work), ...rest),
});

const strict = Object.assign((...args) => ok(...args), assert, {
  equal: assert.strictEqual,
  notEqual: assert.notStrictEqual,
  deepEqual: assert.deepStrictEqual,
  notDeepEqual: assert.notDeepStrictEqual,
});
assert.strict = strict.strict = strict;
native.defineLazily(assert, 'CallTracker', (name) => require('errors').absent(`assert.${name}`, 'count the calls yourself'));

module.exports = assert;
