// Advice for a script that failed because it is not JavaScript.
'use strict';

const abi = require('abi');

const SHELL = 'This looks like shell, not JavaScript: run it as shell, or as `await shell("...")`.';
const PYTHON = 'This looks like Python, but scripts here are JavaScript: use console.log() to print.';

const SHELL_WORDS = 'awk cat cd cp curl echo find git grep head jq ls mkdir mv node npm pip printf pwd python python3 rm sed source tail wc';
const SHELL_SYNTAX = /^(#!.*\b(ba|z)?sh\b|(export +)?[A-Z_]+=\S|set -[euxo]|if \[|(for \w+ in|while|until) .*\bdo$|for \w+ in |\.\/[\w-])/;
const PYTHON_SYNTAX = /^(#!.*python|import [\w., ]+$|from [\w.]+ import |(def|class|if|for|while|with) .*:$|print\()/;

// Whether the line begins with a command, and does not use that word as JavaScript would.
function startsWithCommand(line) {
  const [, word] = /^([\w-]+)(?:$| +[^ =(.+?]| +\.[ ./]| +\.$)/.exec(line) ?? [];
  return `${SHELL_WORDS} ${native.fetch(abi.SYS_STARTUP, abi.STARTUP_COMMANDS)}`.split(' ').includes(word);
}

exports.hintFor = (error, script) => {
  const source = script.startsWith('[') || require('require').main().filename ? '' : native.fetch(abi.SYS_STARTUP, abi.STARTUP_SCRIPT);
  const line = source.split('\n', 50).map((text) => text.trim()).find((text) => text && !/^(```|#(?!!))/.test(text)) ?? '';
  if (error.name === 'ReferenceError' && !line.startsWith(error.message.split(' ')[0])) return undefined;
  if (PYTHON_SYNTAX.test(line)) return PYTHON;
  return SHELL_SYNTAX.test(line) || startsWithCommand(line) ? SHELL : undefined;
};
