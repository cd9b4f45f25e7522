// The events of `process` that the event loop raises, once native.needLifecycle() has been called.
'use strict';

const process = require('node/process');
const state = native.perRun(() => ({ isExiting: false }));

// Returns true if a listener has dealt with the error. `promise` is the one that it rejected, if any.
exports.offer = (error, promise) => {
  if (promise && process.emit('unhandledRejection', error, promise)) return true;
  const origin = promise ? 'unhandledRejection' : 'uncaughtException';
  process.emit('uncaughtExceptionMonitor', error, origin);
  return process.emit('uncaughtException', error, origin);
};

exports.beforeExit = () => void process.emit('beforeExit', native.exitCode());

exports.exit = () => {
  if (state().isExiting) return;
  state().isExiting = true;
  process.emit('exit', native.exitCode());
};
