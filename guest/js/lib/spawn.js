// Starting processes and waiting for them. Our ends of their pipes never block, so no pair of pipes can deadlock.
'use strict';

const abi = require('abi');
const io = require('io');
const { sys } = native;

const close = (fd) => void sys(abi.SYS_CLOSE, fd);
const pack = (strings) => strings.map((text) => `${text}\0`).join('');

function checkStrings(strings, name) {
  const bad = strings.find((text) => text.includes('\0'));
  if (bad !== undefined) throw require('errors').badValue(name, bad, 'must be a string without null bytes');
  return strings;
}

// Returns [our end, the child's end].
function openPipe(weWrite) {
  const ends = new Int32Array(2);
  io.must(sys(abi.SYS_PIPE, new Uint8Array(ends.buffer), abi.O_CLOEXEC), 'pipe');
  sys(abi.SYS_FD_FLAGS, ends[+weWrite], abi.O_CLOEXEC | abi.O_NONBLOCK);
  return [ends[+weWrite], ends[+!weWrite]];
}

// Returns [our descriptor or undefined, the child's, whether the child's was opened for it].
function connect(choice, fd) {
  if (choice === 'inherit') return [undefined, fd, false];
  if (choice === 'ignore') return [undefined, io.must(sys(abi.SYS_OPEN, '/dev/null', abi.O_READ | abi.O_WRITE | abi.O_CLOEXEC, 0), 'open', '/dev/null'), true];
  if (choice === 'pipe' || choice === 'overlapped') return [...openPipe(fd === 0), true];
  if (choice === 'ipc') throw require('errors').unavailable("stdio: 'ipc'", 'exchange JSON over standard input and output');
  if (!Number.isInteger(choice.fd ?? choice)) throw require('errors').badValue('stdio', choice);
  return [undefined, choice.fd ?? choice, false];
}

// Returns the command that the kernel knows, and its arguments. Scripts go to the shell, which knows #!.
function commandFor(file, args) {
  const name = file.replace(/^(\/usr)?(\/local)?\/bin\//, '');
  if (native.fetch(abi.SYS_STARTUP, abi.STARTUP_COMMANDS).split(' ').includes(name)) return [name, [name, ...args]];
  const isScript = file.includes('/') && require('fs/stats').typeAt(file) === abi.TYPE_FILE;
  return isScript ? ['bash', ['bash', '-c', '"$0" "$@"', file, ...args]] : ['', []];
}

function inFolder(folder, work) {
  if (!folder) return work();
  const before = io.cwd();
  const result = sys(abi.SYS_CHDIR, require('fs/arguments').toPath(folder, 'options.cwd'));
  if (result < 0) return result;
  try {
    return work();
  } finally {
    sys(abi.SYS_CHDIR, before);
  }
}

// Returns {pid, fds}. The pid is minus an error if it could not start, and then our pipes are at their end.
function start(file, args, { cwd, env = require('node/process').env, stdio = 'pipe' }) {
  const variables = Object.entries(env).filter(([, value]) => value !== undefined).map(([name, value]) => `${name}=${value}`);
  checkStrings([file, ...args], 'args');
  checkStrings(variables, 'options.env');
  const choices = Array.from({ length: Array.isArray(stdio) ? Math.max(stdio.length, 3) : 3 }, (_, fd) => (Array.isArray(stdio) ? stdio[fd] : stdio));
  const ends = choices.map((choice, fd) => connect(choice ?? (fd < 3 ? 'pipe' : 'ignore'), fd));
  const pid = inFolder(cwd, () => {
    const [command, words] = commandFor(file, args);
    return sys(abi.SYS_SPAWN, command, pack(words), pack(variables), new Uint8Array(Int32Array.from(ends, (end) => end[1]).buffer));
  });
  for (const [, theirs, isTheirsAlone] of ends) if (isTheirsAlone) close(theirs);
  return { pid, fds: ends.map(([ours]) => ours) };
}

// Returns the bytes written or minus an error. A child that has stopped reading must not end us with SIGPIPE.
function writeSome(fd, bytes) {
  const action = sys(abi.SYS_SIGNAL, abi.SIGPIPE, abi.SIGNAL_IGNORE);
  const result = sys(abi.SYS_WRITE, fd, bytes, -1);
  sys(abi.SYS_SIGNAL, abi.SIGPIPE, action);
  return result === -abi.EAGAIN ? 0 : result;
}

// Writes all the bytes, through the event loop.
function feed(fd, bytes, done) {
  const result = writeSome(fd, bytes);
  if (result < 0) done(io.systemError(result, 'write'));
  else if (result === bytes.length) done();
  else native.watch(fd, abi.O_WRITE, () => feed(fd, bytes.subarray(result), done));
}

// Returns {code, signal}, one of them null, or undefined if the child still runs.
function decode(status) {
  const signal = (status >> 8) & 0xff;
  return status ? { code: signal ? null : status & 0xff, signal: signal || null } : undefined;
}

const reap = (pid) => decode(io.must(sys(abi.SYS_WAIT, pid, abi.O_NONBLOCK), 'waitpid'));

const waiters = native.perRun(() => new Map());

function watchChildren() {
  if (!waiters().size) return native.unwatch(native.ANY_CHILD);
  return native.watch(native.ANY_CHILD, 0, () => {
    // One at a time, so that a callback that throws loses no other child.
    for (const [pid, callback] of waiters()) {
      const outcome = reap(pid);
      if (!outcome) continue;
      waiters().delete(pid);
      watchChildren();
      return callback(outcome);
    }
    return watchChildren();
  });
}

function whenEnded(pid, callback) {
  waiters().set(pid, callback);
  watchChildren();
}

const kill = (pid, signal) => sys(abi.SYS_KILL, pid, signal, abi.KILL_TREE) === 0;

module.exports = { start, close, writeSome, feed, decode, reap, whenEnded, kill };
