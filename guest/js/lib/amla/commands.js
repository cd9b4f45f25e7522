// The shell commands `tool` and `tools`, as Amla has them.
'use strict';

const { catalog, attempt } = require('amla/tools');

const TOOL_USAGE = `tool - Invoke external tools from the shell

Usage:
  tool <name> [--param value]...    Call a tool and print its result as JSON
  tool <name> --json <object>       The same, with the parameters as JSON
  tool --list [provider]            List the tools
  tool --help <name>                Describe a tool and its parameters

Examples:
  tool stripe.charge --amount 500 --currency usd
  tool stripe.charge --json '{"amount": 500}' | jq .id`;

const TOOLS_USAGE = `tools - search and discover available tools

Usage: tools <subcommand> [options]

Subcommands:
  search <query>   Rank the tools by the words of their names and descriptions (BM25)
  list             List the tools
  info <name>      Describe a tool and its parameters

Options:
  -n <limit>       The most results of a search (default: 5)
  -c <category>    Only the tools of this provider`;

class Failure extends Error {}

function fail(message) {
  throw new Failure(message);
}

const print = (...lines) => lines.forEach((line) => native.print(1, line));
const dotted = (name) => name.replaceAll(':', '.');
const find = (name) => catalog.find((tool) => tool.name === name) ?? catalog.find((tool) => dotted(tool.name) === dotted(name));
const ofProvider = (provider) => catalog.filter((tool) => provider === undefined || dotted(tool.name).startsWith(`${provider}.`));
const summary = (tool) => tool.description.split('\n')[0];
const isObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);
const requiredOf = (tool) => tool.schema.required ?? [];

function parametersOf(tool) {
  return Object.entries(tool.schema.properties ?? {}).map(([name, { type = 'any', description = '' }]) => {
    return { name, description, kind: `(${type}, ${requiredOf(tool).includes(name) ? 'required' : 'optional'})` };
  });
}

// ---- tool

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const BOOLEANS = { __proto__: null, true: true, 1: true, yes: true, false: false, 0: false, no: false };

function parseJson(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function toNumber(word) {
  if (!NUMBER.test(word)) return undefined;
  return /^-?\d+$/.test(word) && !Number.isSafeInteger(Number(word)) ? BigInt(word) : Number(word);
}

// A word that does not fit its type stays a string, for the gate to refuse.
function toValue(word, schema) {
  const type = [schema?.type].flat()[0];
  if (type === 'string') return word;
  if (type === 'integer' || type === 'number') return toNumber(word) ?? word;
  if (type === 'boolean') return BOOLEANS[word.toLowerCase()] ?? word;
  if (type === 'object') return parseJson(word) ?? word;
  if (type === 'array') {
    const list = parseJson(word);
    return Array.isArray(list) ? list : word.split(',').map((item) => toValue(item.trim(), schema.items));
  }
  return toNumber(word) ?? (word === 'true' || word === 'false' ? word === 'true' : word);
}

function readObject(text = fail('tool: --json requires a value')) {
  const value = parseJson(text);
  if (value === undefined) fail(`tool: invalid JSON: ${text}`);
  return isObject(value) ? value : fail('tool: --json value must be an object');
}

function readParameters(words, tool) {
  const params = { __proto__: null };
  while (words.length) {
    const word = words.shift();
    const [, name, attached] = /^--([^=]+)(?:=(.*))?$/s.exec(word) ?? fail(`tool: unexpected argument: ${word}`);
    const text = attached ?? (words[0]?.startsWith('--') ? undefined : words.shift());
    if (name === 'json') Object.assign(params, readObject(text));
    else params[name] = text === undefined || toValue(text, tool.schema.properties?.[name]);
  }
  const missing = requiredOf(tool).find((name) => !(name in params));
  return missing === undefined ? params : fail(`tool: missing required parameter: --${missing}`);
}

const mustFind = (name) => find(name) ?? fail(`tool: unknown tool: ${name}\nUse 'tool --list' to see available tools.`);

function listTools(provider) {
  if (!catalog.length) fail('tool: no tools available');
  const tools = ofProvider(provider);
  if (!tools.length) print(`No tools found for provider: ${provider}`);
  for (const tool of tools) print(`  ${dotted(tool.name).padEnd(30)} ${summary(tool)}`);
}

function explainTool(tool) {
  print(`Tool: ${dotted(tool.name)}`, `Description: ${tool.description}`, '', 'Parameters:');
  for (const { name, kind, description } of parametersOf(tool)) print(`  --${name.padEnd(20)} ${kind} ${description}`.trimEnd());
  print('', 'Usage:', `  tool ${dotted(tool.name)}${requiredOf(tool).map((name) => ` --${name} <value>`).join('')}`);
}

async function toolCommand(words) {
  const [first, second] = words;
  if (first === '--list' || first === '-l') return listTools(second);
  if (first === undefined || first === '--help' || first === '-h') return second ? explainTool(mustFind(second)) : print(TOOL_USAGE);
  const [name] = words.splice(first === '--json' ? 2 : 0, 1);
  if (name?.startsWith('-')) fail(`tool: unknown option: ${name}`);
  const tool = mustFind(name ?? fail('tool: missing tool name'));
  const { value, problem } = await attempt(tool.id, readParameters(words, tool));
  return problem === undefined ? print(JSON.stringify(value, null, 2)) : fail(`tool: ${tool.name} failed: ${problem}`);
}

// ---- tools

const termsOf = (text) => (text.replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2').toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).map((term) => term.replace(/s$/, ''));

// Okapi BM25, with its usual constants.
function rank(tools, query) {
  const [K, B] = [1.2, 0.75];
  const texts = tools.map((tool) => termsOf(`${tool.name} ${tool.description}`));
  const meanLength = texts.flat().length / texts.length;
  const scored = tools.map((tool) => ({ tool, score: 0 }));
  for (const term of termsOf(query)) {
    const counts = texts.map((text) => text.filter((each) => each === term).length);
    const holders = counts.filter(Boolean).length;
    const rarity = Math.log(1 + (texts.length - holders + 0.5) / (holders + 0.5));
    counts.forEach((count, i) => (scored[i].score += (rarity * count * (K + 1)) / (count + K * (1 - B + (B * texts[i].length) / meanLength))));
  }
  return scored.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score);
}

function search(tools, query, limit) {
  const found = rank(tools, query || fail('Usage: tools search <query>')).slice(0, limit);
  if (!found.length) print('No matching tools found.');
  found.forEach(({ tool, score }, i) => print(`${i + 1}. ${tool.name} (score: ${score.toFixed(3)})`, `   ${summary(tool)}`, ''));
}

function showTool(wanted) {
  const tool = find(wanted || fail('Usage: tools info <name>')) ?? fail(`Tool '${wanted}' not found.`);
  print(`Tool: ${tool.name}`, `Description: ${tool.description}`, '', 'Parameters:');
  for (const { name, kind, description } of parametersOf(tool)) print(`  ${name} ${kind}${description && `: ${description}`}`);
}

function toolsCommand(words) {
  const operands = [];
  let limit = 5;
  let provider;
  while (words.length) {
    const word = words.shift();
    if (word === '--help' || word === '-h') return print(TOOLS_USAGE);
    if (word === '-n') limit = /^\d+$/.test(words[0]) ? Number(words.shift()) : fail('tools: -n requires a number');
    else if (word === '-c') provider = words.shift() ?? fail('tools: -c requires a value');
    else if (word === '--semantic') native.print(2, 'tools: there is no embedding model, so the search is by words');
    else if (!word.startsWith('-')) operands.push(word);
    else if (word !== '--bm25') fail(`tools: unknown option: ${word}`);
  }
  const [subcommand, ...rest] = operands;
  if (subcommand === 'list') return print(...ofProvider(provider).map((tool) => `${tool.name.padEnd(25)} [-] ${summary(tool)}`));
  if (subcommand === 'info') return showTool(rest[0]);
  if (subcommand === 'search') return search(ofProvider(provider), rest.join(' '), limit);
  if (subcommand === 'embed') fail('tools: embed: there is no embedding model; use tools search');
  print(TOOLS_USAGE);
  return subcommand === undefined || fail(`tools: unknown subcommand: ${subcommand}`);
}

exports.run = async (name, words) => {
  try {
    await (name === 'tool' ? toolCommand : toolsCommand)(words);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    native.print(2, error.message);
    native.setExitCode(1);
  }
};
