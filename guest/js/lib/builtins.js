// Which of Node's modules there are.
'use strict';

const NAMES = (
  'assert assert/strict buffer child_process console constants crypto events fs fs/promises module os path ' +
  'path/posix perf_hooks process punycode querystring readline readline/promises stream stream/consumers ' +
  'stream/promises stream/web string_decoder timers timers/promises tty url util util/types zlib'
).split(' ');

const NO_NETWORK = 'there are no sockets; use fetch() if http.request is granted, or a tool from listTools()';
const ONE_THREAD = 'there is one thread; use promises, or child_process to run another script';
const ADVICE = {
  __proto__: null,
  http: NO_NETWORK, https: NO_NETWORK, http2: NO_NETWORK, net: NO_NETWORK, tls: NO_NETWORK, dgram: NO_NETWORK,
  dns: NO_NETWORK, 'dns/promises': NO_NETWORK, worker_threads: ONE_THREAD, cluster: ONE_THREAD,
  async_hooks: 'pass the context as an argument',
  vm: 'use new Function() or eval()',
  'path/win32': 'turn each \\ into / and use path',
  v8: 'use structuredClone() or JSON',
  'node:test': 'call the tests yourself, with the assert module',
  'node:sqlite': 'run the sqlite3 command with shell()',
};

const bare = (specifier) => specifier.replace(/^node:/, '');
const has = (specifier) => NAMES.includes(bare(specifier));

const ALIASES = {
  __proto__: null,
  console: () => console,
  constants: () => require('fs/arguments').constants,
  'assert/strict': () => require('node/assert').strict,
  'path/posix': () => require('node/path'),
  'stream/promises': () => require('node/stream').promises,
};

// Returns undefined for what is not one of them.
function find(specifier) {
  if (specifier === 'nacre:amla') return require('amla/globals');
  return has(specifier) ? (ALIASES[bare(specifier)]?.() ?? require(`node/${bare(specifier)}`)) : undefined;
}

const adviceFor = (specifier) => ADVICE[bare(specifier)] ?? ADVICE[specifier];

module.exports = { NAMES, has, find, adviceFor };
