// What it tells is about the sandbox, never the host.
'use strict';

const { env, arch, platform, uptime } = require('node/process');

const MEMORY = 2 ** 31; // the most that a process can address
const homedir = () => env.HOME || '/workspace';

module.exports = {
  EOL: '\n',
  devNull: '/dev/null',
  arch: () => arch,
  machine: () => arch,
  platform: () => platform,
  type: () => 'Linux',
  release: () => '6.1.0',
  version: () => 'nacre',
  hostname: () => 'sandbox',
  endianness: () => 'LE',
  homedir,
  tmpdir: () => (env.TMPDIR || '/tmp').replace(/(?<=.)\/$/, ''),
  userInfo: () => ({ uid: 1000, gid: 1000, username: env.USER || 'user', homedir: homedir(), shell: '/bin/bash' }),
  availableParallelism: () => 1,
  cpus: () => [{ model: 'WebAssembly', speed: 0, times: { user: 0, nice: 0, sys: 0, idle: 0, irq: 0 } }],
  loadavg: () => [0, 0, 0],
  totalmem: () => MEMORY,
  freemem: () => MEMORY - native.memoryUsed(),
  networkInterfaces: () => ({}),
  uptime,
};
require('errors').defineAbsent(module.exports, 'os', 'getPriority setPriority', 'processes take equal turns, so leave the call out');
native.defineLazily(module.exports, 'constants', () => ({
  signals: require('signals').numbers,
  errno: Object.fromEntries(Object.entries(require('errno')).map(([name, [number]]) => [name, number])),
}), true);
