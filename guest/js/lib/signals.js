// Linux's signals, by name.
'use strict';

const NAMES =
  'HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN TTOU URG ' +
  'XCPU XFSZ VTALRM PROF WINCH IO PWR SYS';

const numbers = Object.fromEntries(NAMES.split(' ').map((name, i) => [`SIG${name}`, i + 1]));

function numberOf(signal) {
  const number = typeof signal === 'number' ? signal : numbers[String(signal).toUpperCase()];
  if (number === undefined) throw require('errors').coded(TypeError, 'ERR_UNKNOWN_SIGNAL', `Unknown signal: ${signal}`);
  return number;
}

module.exports = { numbers, numberOf, nameOf: (number) => Object.keys(numbers)[number - 1] ?? null };
