'use strict';

const readline = require('node/readline');

class Interface extends readline.Interface {
  question(query, options = {}) {
    return new Promise((resolve, reject) => {
      const { signal } = options;
      if (signal) require('node/events').addAbortListener(signal, () => reject(new (require('errors').AbortError)(signal)));
      super.question(query, options, resolve);
    });
  }
}

module.exports = { Interface, createInterface: (...args) => new Interface(...args) };
