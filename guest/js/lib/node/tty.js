// No descriptor is a terminal.
'use strict';

exports.isatty = () => false;
require('errors').defineAbsent(exports, 'tty', 'ReadStream WriteStream', 'there is no terminal; use process.stdin and process.stdout');
