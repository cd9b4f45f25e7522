// For node --require: a server listens only on loopback, on a free port, which is all that it prints.
const net = require('node:net');

const { listen } = net.Server.prototype;
net.Server.prototype.listen = function (...args) {
  // Given a host instead of a handle, it would have no address until later.
  listen.call(this, net._createServerHandle('127.0.0.1', 0, 4), ...args.filter((arg) => typeof arg === 'function'));
  process.stdout.write(`${this.address().port}\n`);
  return this;
};
console.log = () => {};
