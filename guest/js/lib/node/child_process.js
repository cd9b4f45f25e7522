'use strict';

const errors = require('errors');
const io = require('io');

// Returns [file, args, options, callback]. Any but the first may have been left out.
function sortArguments(file, rest) {
  const args = Array.isArray(rest[0]) ? rest[0].map(String) : [];
  const options = rest.find((item) => item && typeof item === 'object' && !Array.isArray(item)) ?? {};
  return [errors.check(file, 'string', 'file'), args, options, rest.find((item) => typeof item === 'function')];
}

function throughShell(file, args, { shell }) {
  return shell ? [typeof shell === 'string' ? shell : '/bin/sh', ['-c', [file, ...args].join(' ')]] : [file, args];
}

function asShell(command, rest) {
  const [, , options, callback] = sortArguments(errors.check(command, 'string', 'command'), rest);
  return [command, { ...options, shell: options.shell || true }, callback];
}

function spawnError(verb, file, args, code) {
  const errno = -require('errno')[code][0];
  return Object.assign(new Error(`${verb} ${file} ${code}`), { errno, code, syscall: `${verb} ${file}`, path: file, spawnargs: args });
}

function spawn(command, ...rest) {
  const [name, words, options] = sortArguments(command, rest);
  const [file, args] = throughShell(name, words, options);
  return new (require('child').ChildProcess)(file, args, options, (code) => spawnError('spawn', file, args, code));
}

function spawnSync(command, ...rest) {
  const [name, words, options] = sortArguments(command, rest);
  const [file, args] = throughShell(name, words, options);
  const { pid, code, signal, fault, output: bytes } = require('spawn-sync').run(file, args, options);
  const output = bytes?.map((part) => part && io.fromBytes(part, options.encoding)) ?? null;
  const result = { status: code, signal: signal && require('signals').nameOf(signal), output, pid, stdout: output?.[1] ?? null, stderr: output?.[2] ?? null };
  return fault ? { error: spawnError('spawnSync', file, args, fault), ...result } : result;
}

function execFileSync(command, ...rest) {
  const [file, args, options] = sortArguments(command, rest);
  const { error, ...result } = spawnSync(file, args, options);
  if (!options.stdio && result.stderr) io.writeAll(2, io.toBytes(result.stderr));
  if (!error && result.status === 0) return result.stdout;
  const detail = result.stderr?.length ? `\n${result.stderr}` : '';
  throw Object.assign(error ?? new Error(`Command failed: ${[file, ...args].join(' ')}${detail}`), result);
}

// Returns a function that gives what the stream has had so far.
function gather(stream, { encoding = 'utf8', maxBuffer = 1 << 20 }, overflow) {
  const chunks = [];
  let size = 0;
  if (encoding && encoding !== 'buffer') stream.setEncoding(encoding);
  stream.on('data', (chunk) => {
    chunks.push(io.toBytes(chunk, encoding));
    size += chunks.at(-1).length;
    if (size > maxBuffer) overflow();
  });
  return () => io.fromBytes(io.concat(chunks).slice(0, maxBuffer), encoding);
}

function execFile(command, ...rest) {
  const [file, args, options, callback] = sortArguments(command, rest);
  const child = spawn(file, args, { ...options, stdio: 'pipe' });
  const cmd = [file, ...args].join(' ');
  let failure;
  const outputs = ['stdout', 'stderr'].map((name) =>
    gather(child[name], options, () => {
      failure ??= errors.coded(RangeError, 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER', `${name} maxBuffer length exceeded`);
      child.kill(options.killSignal);
      child[name].destroy();
    }),
  );
  child.on('error', (error) => (failure ??= error));
  child.on('close', (code, signal) => {
    const [stdout, stderr] = outputs.map((take) => take());
    if (code !== 0) failure ??= Object.assign(new Error(`Command failed: ${cmd}\n${stderr}`), { code, killed: child.killed, signal });
    callback?.(failure ? Object.assign(failure, { cmd }) : null, stdout, stderr);
  });
  return child;
}

const exec = (command, ...rest) => execFile(...asShell(command, rest));
const execSync = (command, ...rest) => execFileSync(...asShell(command, rest));

for (const start of [exec, execFile]) {
  native.define(start, Symbol.for('nodejs.util.promisify.custom'), (...args) => {
    const { promise, resolve, reject } = Promise.withResolvers();
    promise.child = start(...args, (error, stdout, stderr) => (error ? reject(Object.assign(error, { stdout, stderr })) : resolve({ stdout, stderr })));
    return promise;
  });
}

module.exports = { spawn, spawnSync, exec, execSync, execFile, execFileSync };
native.defineLazily(module.exports, 'ChildProcess', (name) => require('child')[name], true);
errors.defineAbsent(module.exports, 'child_process', 'fork', "use spawn('node', [file]), and exchange JSON over its pipes");
