// The parts of fs that have no meaning here.
'use strict';

const { defineAbsent } = require('errors');

defineAbsent(exports, 'fs', 'watch watchFile unwatchFile', 'call fs.stat again to see whether a file has changed');
defineAbsent(exports, 'fs', 'chown chownSync fchown fchownSync lchown lchownSync', 'every file belongs to the one user; fs.chmod works');
defineAbsent(exports, 'fs', 'statfs statfsSync', 'fs.stat gives the size of a file');
