// ChildProcess.
'use strict';

const abi = require('abi');
const EventEmitter = require('node/events');
const io = require('io');
const signals = require('signals');
const spawn = require('spawn');
const { ReadStream, WriteStream } = require('descriptor-streams');
const { nextTick } = require('ticks');

class ChildProcess extends EventEmitter {
  exitCode = null;
  signalCode = null;
  killed = false;
  connected = false;
  #run = io.currentRun();
  #awaited = 1; // the exit, and each stream of output

  // `failure` makes the error for a code such as ENOENT.
  constructor(file, args, options, failure) {
    super();
    const { pid, fds } = spawn.start(file, args, options);
    this.stdio = fds.map((fd, i) => (fd === undefined ? null : new (i ? ReadStream : WriteStream)(fd)));
    [this.stdin, this.stdout, this.stderr] = this.stdio;
    Object.assign(this, { spawnfile: file, spawnargs: [file, ...args], pid: pid < 0 ? undefined : pid });
    for (const stream of this.#outputs()) {
      this.#awaited++;
      stream.on('close', () => this.#countDown());
    }
    if (pid < 0) {
      nextTick((error) => this.#end(error.errno, null, 'error', error), failure(abi.ERRORS[-pid]));
      return;
    }
    nextTick(() => this.emit('spawn'));
    spawn.whenEnded(pid, ({ code, signal }) => this.#end(code, signals.nameOf(signal), 'exit', code, signals.nameOf(signal)));
    this.#limit(options);
  }

  #outputs() {
    return this.stdio.slice(1).filter(Boolean);
  }

  #limit({ timeout, signal, killSignal }) {
    if (timeout > 0) {
      const timer = require('node/timers').setTimeout(() => this.kill(killSignal), timeout);
      this.once('exit', () => timer.close());
    }
    if (signal) EventEmitter.addAbortListener(signal, () => this.kill(killSignal) && this.emit('error', new (require('errors').AbortError)(signal)));
  }

  #end(exitCode, signalCode, ...event) {
    Object.assign(this, { exitCode, signalCode });
    this.stdin?.destroy();
    this.emit(...event);
    // Output that nobody reads is dropped, or 'close' would never come.
    nextTick(() => this.#outputs().forEach((stream) => stream.readableFlowing === null && !stream.listenerCount('readable') && stream.resume()));
    this.#countDown();
  }

  #countDown() {
    if (--this.#awaited === 0) this.emit('close', this.exitCode, this.signalCode);
  }

  kill(signal = 'SIGTERM') {
    const isRunning = this.pid && this.exitCode === null && this.signalCode === null && this.#run === io.currentRun();
    const wasSent = Boolean(isRunning) && spawn.kill(this.pid, signals.numberOf(signal));
    this.killed ||= wasSent;
    return wasSent;
  }

  // A run waits for every process in any case.
  ref() {}
  unref() {}
  toJSON() {}
}

module.exports = { ChildProcess };
