// Advice for a script that failed because it is not JavaScript, or not for Node.
'use strict';

const abi = require('abi');

const SHELL = 'This looks like shell, not JavaScript: run it as shell, or as `await shell("...")`.';
const PYTHON = 'This looks like Python, but scripts here are JavaScript: use console.log() to print.';
const MARKDOWN = 'If this is Markdown, send one block of code and no text around it.';

const SHELL_WORDS = 'awk cat cd cp curl echo find git grep head jq ls mkdir mv node npm pip printf pwd python python3 rm sed source tail wc';
const SHELL_SYNTAX = /^(#!.*\b(ba|z)?sh\b|(export +)?[A-Z_]+=\S|set -[euxo]|if \[|(for \w+ in|while|until) .*\bdo$|for \w+ in |\.\/[\w-])/;
const PYTHON_SYNTAX = /^(#!.*python|import [\w., ]+$|from [\w.]+ import |(def|class|if|for|while|with) .*:$|print\()/;

// Whether the line begins with a command, and does not use that word as JavaScript would.
function startsWithCommand(line) {
  const [, word] = /^([\w-]+)(?:$| +[^ =(.+?]| +\.[ ./]| +\.$)/.exec(line) ?? [];
  return `${SHELL_WORDS} ${native.fetch(abi.SYS_STARTUP, abi.STARTUP_COMMANDS)}`.split(' ').includes(word);
}

const NO_SOCKETS = 'There are no sockets here: use fetch() if http.request is granted, or a tool from listTools().';
const ABSENT_GLOBALS = [
  ['window document navigator location localStorage sessionStorage DOMParser alert prompt', 'This is Node, not a browser: use fs to keep data, and string methods on HTML.'],
  ['XMLHttpRequest WebSocket EventSource', NO_SOCKETS],
  ['Worker BroadcastChannel', 'There is one thread: use promises, or child_process to run another script.'],
  ['WebAssembly', 'WebAssembly cannot be loaded here: use plain JavaScript.'],
  ['PerformanceObserver', 'Use performance.getEntries().'],
  ['Deno Bun', "This has Node's API: use the modules fs and child_process, and `process`."],
  ['Temporal', 'Use Date and Intl.DateTimeFormat.'],
  ['describe it test expect', 'There is no test runner: call the code yourself, and check it with the assert module.'],
];

// Advice for a script that uses what other runtimes have.
const hintForAbsent = (missing) => ABSENT_GLOBALS.find(([names]) => names.split(' ').includes(missing))?.[1];

// Advice for `get_weather` or `getWeather`, when the tool is get-weather or forecast.get_weather.
function hintForTool(missing) {
  const letters = (name) => name.toLowerCase().replace(/[-_.:]/g, '');
  const isMeant = (name) => [name, name.split('.').at(-1)].some((part) => letters(part) === letters(missing));
  const name = native.allTools().map((tool) => tool.name).find(isMeant);
  return name && `Did you mean ${/^[\w$.]+$/.test(name) ? `tools.${name}` : `tools[${JSON.stringify(name)}]`}?`;
}

function hintForLanguage(error, script) {
  const source = script.startsWith('[') || require('require').main().filename ? '' : native.fetch(abi.SYS_STARTUP, abi.STARTUP_SCRIPT);
  if (error.name === 'SyntaxError' && /^```\w*\r?$/m.test(source) && !/^\s*```(?![^]*\n```\w)/.test(source)) return MARKDOWN;
  const line = source.split('\n', 50).map((text) => text.trim()).find((text) => text && !/^(```|#(?!!))/.test(text)) ?? '';
  if (error.name === 'ReferenceError' && !line.startsWith(error.message.split(' ')[0])) return undefined;
  if (PYTHON_SYNTAX.test(line)) return PYTHON;
  return SHELL_SYNTAX.test(line) || startsWithCommand(line) ? SHELL : undefined;
}

exports.hintFor = (error, script) => {
  const missing = /^(\S+) is not defined$/.exec(error.message)?.[1];
  return hintForLanguage(error, script) ?? (missing && (hintForTool(missing) ?? hintForAbsent(missing)));
};
