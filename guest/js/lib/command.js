// The `node` command.
'use strict';

const abi = require('abi');
const io = require('io');

const USAGE = `Usage: node [OPTION...] [FILE | -e CODE | -p CODE | -] [ARGUMENT...]

  -e, --eval CODE      run CODE
  -p, --print CODE     run CODE and print its value
  -c, --check          only check the syntax
  -r, --require NAME   load a module first
  --env-file FILE      add the variables in FILE to the environment
  -v, --version        print the version of Node whose API this follows

With no FILE, the script is read from standard input. NODE_OPTIONS may hold further options.`;

// What these switch on or off is always so here, or is decided by the sandbox's limits.
const NO_EFFECT = /^--(input-type=(module|commonjs)|no-warnings|no-deprecation|trace-(warnings|uncaught)|max-old-space-size=\d+|enable-source-maps|experimental-(strip-types|transform-types|modules|json-modules|detect-module|require-module))$/;

const command = { text: undefined, name: '[eval]', prints: false, checks: false, preloads: [] };

function quit(fd, text, code) {
  native.print(fd, text);
  native.setExitCode(code);
  native.halt();
}

// Takes the options off the front of `args`.
function readOptions(args) {
  while (/^-./.test(args[0])) {
    const word = args.shift();
    if (word === '--') return;
    const [, option, attached] = /^(--[^=]*|.*)(?:=(.*))?$/s.exec(word);
    const value = () => attached ?? args.shift() ?? quit(2, `node: ${option} requires an argument`, 9);
    if (['-e', '--eval'].includes(option)) command.text = value();
    else if (['-p', '--print', '-pe'].includes(option)) {
      command.prints = true;
      if (attached !== undefined || (args.length && !['-e', '--eval'].includes(args[0]))) command.text = value();
    } else if (['-r', '--require'].includes(option)) command.preloads.push(value());
    else if (option === '--env-file') require('node/process').loadEnvFile(value());
    else if (['-c', '--check'].includes(option)) command.checks = true;
    else if (['-v', '--version'].includes(option)) quit(1, require('node/process').version, 0);
    else if (['-h', '--help'].includes(option)) quit(1, USAGE, 0);
    else if (!NO_EFFECT.test(word)) quit(2, `node: bad option: ${word}\nTry 'node --help' for the options that work here.`, 9);
  }
}

function readNodeOptions() {
  const entry = io.startup(abi.STARTUP_ENV).find((each) => each.startsWith('NODE_OPTIONS='));
  if (!entry) return;
  const words = (entry.slice('NODE_OPTIONS='.length).match(/(?:"[^"]*"|[^\s"])+/g) ?? []).map((word) => word.replaceAll('"', ''));
  const refused = words.find((word) => /^(-[ecpvh]|-pe|--(eval|print|check|version|help|env-file))(=|$)/.test(word));
  if (refused) quit(2, `node: ${refused} is not allowed in NODE_OPTIONS`, 9);
  readOptions(words);
}

// Returns the name of the script.
exports.readArguments = () => {
  readNodeOptions();
  const args = io.startup(abi.STARTUP_ARGS).slice(1);
  readOptions(args);
  if (command.text === undefined && (!args.length || args[0] === '-')) {
    command.name = '[stdin]';
    command.text = native.decode(io.readAll(0));
  } else if (command.text === undefined) {
    args[0] = require('node/path').resolve(args[0]);
    command.name = require('require').main().filename = require('resolve').resolve(args[0], '/', 'require');
    command.text = require('fs/calls').calls.readFile(command.name, 'utf8');
  }
  const process = require('node/process');
  process.argv = [process.execPath, ...args];
  return command.name;
};

async function runAsModule() {
  await require('esm').importFrom(command.name, command.name);
  return {};
}

// Returns the script, as native.compile() does.
exports.compile = () => {
  const [script, imports, awaits] = native.compile(native.TYPED, command.text, command.name);
  if (command.checks) native.halt();
  for (const name of command.preloads) require('require').require(name);
  // A script's exports go nowhere, but the modules that a file imports may import it in turn.
  if (imports && require('require').main().filename && /^export\b/m.test(command.text)) return [runAsModule, undefined, true];
  if (!command.prints) return [script, imports, awaits];
  const printing = async () => {
    const completion = await script.call(globalThis);
    console.log('return' in completion ? completion.return : completion.value);
    return {};
  };
  return [printing, imports, awaits];
};
