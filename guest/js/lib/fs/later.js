// The asynchronous forms do their work at once, so that an error names the caller's line, and report it a turn later.
'use strict';

const { setImmediate } = require('node/timers');

function callLater(work, succeed, fail) {
  let result;
  try {
    result = work();
  } catch (error) {
    return void setImmediate(fail, error);
  }
  if (result instanceof Promise) result.then((value) => setImmediate(succeed, value), (error) => setImmediate(fail, error));
  else setImmediate(succeed, result);
}

const promiseOf = (work) => new Promise((resolve, reject) => callLater(work, resolve, reject));

module.exports = { callLater, promiseOf };
