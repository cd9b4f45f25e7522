// For node --require: a server listens only on loopback, on a free port, which is printed.
const { Server } = require('node:net');

const { listen } = Server.prototype;
Server.prototype.listen = function () {
  return listen.call(this, 0, '127.0.0.1', () => process.stdout.write(`${this.address().port}\n`));
};
console.log = () => {};
