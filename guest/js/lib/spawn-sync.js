// Runs a process to its end without the event loop.
'use strict';

const abi = require('abi');
const io = require('io');
const spawn = require('spawn');

// Returns those of the pipes that are ready.
function poll(pipes, deadline) {
  const { SIZE, fd: FD, wanted: WANTED, ready: READY } = abi.poll_fd;
  const table = new DataView(new ArrayBuffer(pipes.length * SIZE));
  pipes.forEach(({ fd, input }, i) => {
    table.setInt32(i * SIZE + FD, fd, true);
    table.setUint16(i * SIZE + WANTED, input ? abi.O_WRITE : abi.O_READ, true);
  });
  const timeout = deadline === Infinity ? -1 : Math.max(Math.ceil((deadline - native.now()) * 1e6), 0);
  io.must(native.sys(abi.SYS_POLL, new Uint8Array(table.buffer), timeout, 0), 'poll');
  return pipes.filter((_, i) => table.getUint16(i * SIZE + READY, true));
}

// Moves some bytes, and returns false once there are no more to move.
function transfer(pipe) {
  if (pipe.input) {
    const written = spawn.writeSome(pipe.fd, pipe.input);
    pipe.input = pipe.input.subarray(written < 0 ? Infinity : written);
    return pipe.input.length > 0;
  }
  const chunk = io.readSome(pipe.fd);
  pipe.chunks.push(chunk);
  pipe.size += chunk.length;
  return chunk.length > 0;
}

// Returns the code of the error that stopped it early, if one did.
function pump(pipes, deadline, maxBuffer) {
  let open = pipes;
  let fault;
  while (open.length && !fault) {
    const finished = poll(open, deadline).filter((pipe) => !transfer(pipe));
    for (const { fd } of finished) spawn.close(fd);
    open = open.filter((pipe) => !finished.includes(pipe));
    if (pipes.some(({ size }) => size > maxBuffer)) fault = 'ENOBUFS';
    else if (open.length && native.now() >= deadline) fault = 'ETIMEDOUT';
  }
  for (const { fd } of open) spawn.close(fd);
  return fault;
}

// The kernel cannot wait for one child with a timeout, so that case looks every millisecond.
function waitUntil(pid, deadline) {
  if (deadline === Infinity) return spawn.decode(io.must(native.sys(abi.SYS_WAIT, pid, 0), 'waitpid'));
  for (;;) {
    const outcome = spawn.reap(pid);
    if (outcome || native.now() >= deadline) return outcome;
    poll([], native.now() + 1);
  }
}

// Returns {pid, code, signal, output: bytes or null by descriptor, fault: the code of an error}.
exports.run = (file, args, options) => {
  const { input, timeout, maxBuffer = 1 << 20, killSignal = 'SIGTERM' } = options;
  const bytes = io.toBytes(input ?? '', undefined, 'options.input');
  const stdio = Array.isArray(options.stdio) ? [...options.stdio] : Array(3).fill(options.stdio);
  if (input !== undefined) stdio[0] = 'pipe';
  const { pid, fds } = spawn.start(file, args, { ...options, stdio });
  const pipes = fds.map((fd, i) => (fd === undefined ? undefined : { fd, input: i === 0 && bytes, chunks: [], size: 0 }));
  const deadline = timeout > 0 ? native.now() + timeout : Infinity;
  let fault = pump(pipes.filter(Boolean), deadline, maxBuffer);
  if (pid < 0) return { pid: 0, code: null, signal: null, output: null, fault: abi.ERRORS[-pid] };
  let outcome = fault ? undefined : waitUntil(pid, deadline);
  if (!outcome) {
    fault ??= 'ETIMEDOUT';
    spawn.kill(pid, require('signals').numberOf(killSignal));
    outcome = waitUntil(pid, Infinity);
  }
  return { pid, ...outcome, output: pipes.map((pipe, i) => (pipe && i ? io.concat(pipe.chunks) : null)), fault };
};
