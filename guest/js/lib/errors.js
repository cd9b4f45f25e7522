// Errors with Node's codes and wording, and the checks that throw them.
'use strict';

function coded(Type, code, message, details) {
  const error = new Type(message);
  error.stack = error.stack.replace(error.name, `${error.name} [${code}]`);
  native.define(error, 'toString', () => `${error.name} [${code}]: ${error.message}`);
  return Object.assign(error, { code }, details);
}

const show = (value) => require('inspect').inspect(value);

function describe(value) {
  if (value === undefined || value === null) return String(value);
  if (typeof value === 'function') return `function ${value.name}`;
  if (typeof value === 'object') return value.constructor?.name ? `an instance of ${value.constructor.name}` : show(value);
  return `type ${typeof value} (${show(typeof value === 'string' && value.length > 28 ? `${value.slice(0, 25)}...` : value)})`;
}

const roleOf = (name) => (name.includes('.') ? 'property' : 'argument');
const subject = (name) => (name.endsWith(' argument') ? name : `"${name}" ${roleOf(name)}`);

const badType = (name, wanted, value) =>
  coded(TypeError, 'ERR_INVALID_ARG_TYPE', `The ${subject(name)} must be ${wanted}. Received ${describe(value)}`);

const badValue = (name, value, reason = 'is invalid') =>
  coded(TypeError, 'ERR_INVALID_ARG_VALUE', `The ${roleOf(name)} '${name}' ${reason}. Received ${show(value)}`);

function outOfRange(name, range, value) {
  const isLarge = (Number.isInteger(value) || typeof value === 'bigint') && (value > 2 ** 32 || value < -(2 ** 32));
  const shown = require('inspect').inspect(value, { numericSeparator: isLarge });
  return coded(RangeError, 'ERR_OUT_OF_RANGE', `The value of "${name}" is out of range. It must be ${range}. Received ${shown}`);
}

function check(value, type, name) {
  if (typeof value !== type || value === null) throw badType(name, `of type ${type}`, value);
  return value;
}

function checkInteger(value, name, least = 0, most = Number.MAX_SAFE_INTEGER) {
  if (!Number.isInteger(check(value, 'number', name))) throw outOfRange(name, 'an integer', value);
  if (value < least || value > most) throw outOfRange(name, `>= ${least} && <= ${most}`, value);
  return value;
}

class AbortError extends Error {
  constructor(signal) {
    super('The operation was aborted', { cause: signal?.reason });
    this.code = 'ABORT_ERR';
    this.name = 'AbortError';
  }
}

const unavailable = (name, advice) =>
  Object.assign(new Error(`${name} is not available in this sandbox: ${advice}`), { code: 'ERR_NOT_AVAILABLE' });

// Returns a function, which may be used with `new`, that only says what to use instead.
const absent = (name, advice) =>
  function () {
    throw unavailable(name, advice);
  };

// `names` has spaces between them.
function defineAbsent(object, owner, names, advice) {
  for (const name of names.split(' ')) object[name] = absent(`${owner}.${name}`, advice);
}

module.exports = { coded, badType, badValue, outOfRange, check, checkInteger, AbortError, unavailable, absent, defineAbsent };
