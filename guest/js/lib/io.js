// System calls with Node's errors, and whole reads and writes.
'use strict';

const abi = require('abi');
const { sys } = native;

const CHUNK = 1 << 16;

function systemError(result, syscall, path, dest) {
  const code = typeof result === 'string' ? result : abi.ERRORS[-result];
  const [number, description] = require('errno')[code];
  const paths = (path === undefined ? '' : ` '${path}'`) + (dest === undefined ? '' : ` -> '${dest}'`);
  const error = Object.assign(new Error(`${code}: ${description}, ${syscall}${paths}`), { errno: -number, code, syscall });
  if (path !== undefined) error.path = path;
  if (dest !== undefined) error.dest = dest;
  return error;
}

function must(result, syscall, path, dest) {
  if (typeof result === 'number' && result < 0) throw systemError(result, syscall, path, dest);
  return result;
}

function concat(chunks) {
  if (chunks.length === 1) return chunks[0];
  const whole = new Uint8Array(chunks.reduce((size, chunk) => size + chunk.length, 0));
  chunks.reduce((at, chunk) => (whole.set(chunk, at), at + chunk.length), 0);
  return whole;
}

let scratch;

// Returns no bytes at the end.
function readSome(fd) {
  scratch ??= new Uint8Array(CHUNK);
  return scratch.slice(0, must(sys(abi.SYS_READ, fd, scratch, -1), 'read'));
}

function readAll(fd, expectedSize = 0) {
  const first = new Uint8Array(expectedSize);
  let size = 0;
  for (let got = 1; got && size < expectedSize; size += got) got = must(sys(abi.SYS_READ, fd, first.subarray(size), -1), 'read');
  const chunks = size ? [size < expectedSize ? first.slice(0, size) : first] : [];
  for (let chunk; (chunk = readSome(fd)).length; ) chunks.push(chunk);
  return concat(chunks);
}

function writeAll(fd, bytes, position = -1) {
  for (let done = 0; done < bytes.length; ) {
    done += must(sys(abi.SYS_WRITE, fd, done ? bytes.subarray(done) : bytes, position < 0 ? -1 : position + done), 'write');
  }
  return bytes.length;
}

const isUtf8 = (encoding) => encoding === 'utf8' || encoding === 'utf-8';

// Returns a Uint8Array. Text in UTF-8, the usual case, does not need Buffer loaded.
function toBytes(data, encoding, name = 'data') {
  if (typeof data === 'string') return !encoding || isUtf8(encoding) ? native.encode(data) : require('encodings').find(encoding).encode(data);
  if (data instanceof Uint8Array) return data;
  if (ArrayBuffer.isView(data)) return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  throw require('errors').badType(name, 'of type string or an instance of Buffer, TypedArray, or DataView', data);
}

// Takes over the bytes. Returns a Buffer if there is no encoding.
function fromBytes(bytes, encoding) {
  if (isUtf8(encoding)) return native.decode(bytes);
  if (encoding && encoding !== 'buffer') return require('encodings').find(encoding).decode(bytes);
  return Object.setPrototypeOf(bytes, require('node/buffer').Buffer.prototype);
}

// Descriptors close when a run ends. Whatever keeps one compares this, so as not to use another file's number later.
const currentRun = native.perRun(() => ({}));

const startup = (what) => native.fetch(abi.SYS_STARTUP, what).split('\0').slice(0, -1);
const cwd = () => must(native.fetch(abi.SYS_REALPATH, '.'), 'uv_cwd');

module.exports = { systemError, must, concat, readSome, readAll, writeAll, toBytes, fromBytes, currentRun, startup, cwd };
