// The global shell().
'use strict';

const abi = require('abi');
const io = require('io');
const spawn = require('spawn');

const OPTIONS = ['stdin', 'cwd', 'env'];

function collect(fd) {
  const chunks = [];
  return new Promise((resolve) => {
    native.watch(fd, abi.O_READ, function take() {
      chunks.push(io.readSome(fd));
      if (chunks.at(-1).length) return native.watch(fd, abi.O_READ, take);
      spawn.close(fd);
      return resolve(native.decode(io.concat(chunks)));
    });
  });
}

exports.shell = async function shell(command, options = {}) {
  if (typeof command !== 'string') throw require('errors').badType('command', 'of type string', command);
  const unknown = Object.keys(options).find((name) => !OPTIONS.includes(name));
  if (unknown) throw new TypeError(`shell() has no option "${unknown}"; it has ${OPTIONS.join(', ')}`);
  const input = io.toBytes(options.stdin ?? '', undefined, 'options.stdin');
  const env = { ...require('node/process').env, ...options.env };
  const { pid, fds } = spawn.start('bash', ['-c', command], { cwd: options.cwd, env });
  if (pid < 0) {
    fds.forEach(spawn.close);
    throw io.systemError(pid, 'spawn bash', options.cwd);
  }
  spawn.feed(fds[0], input, () => spawn.close(fds[0]));
  const ended = new Promise((resolve) => spawn.whenEnded(pid, resolve));
  const [stdout, stderr, { code, signal }] = await Promise.all([collect(fds[1]), collect(fds[2]), ended]);
  return { stdout, stderr, exitCode: code ?? 128 + signal };
};
