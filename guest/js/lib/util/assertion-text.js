// The messages that assert writes itself.
'use strict';

const { inspect } = require('inspect');

const HEADINGS = {
  deepStrictEqual: 'Expected values to be strictly deep-equal:',
  strictEqual: 'Expected values to be strictly equal:',
  deepEqual: 'Expected values to be loosely deep-equal:',
  notDeepStrictEqual: 'Expected "actual" not to be strictly deep-equal to:',
  notStrictEqual: 'Expected "actual" to be strictly unequal to:',
  notDeepEqual: 'Expected "actual" not to be loosely deep-equal to:',
};
const SHORT = 12;
const MOST_LINES = 50;

const isObject = (value) => Object(value) === value;
const show = (value) => inspect(value, { compact: false, customInspect: false, depth: 1000, maxArrayLength: null, sorted: true, getters: true });

// A long stretch of equal lines keeps only its ends.
const abridge = (lines, head, tail) => (lines.length > head + tail + 1 ? [...lines.slice(0, head), '...', ...lines.slice(lines.length - tail)] : lines);

// Compares line with line after taking off a common ending, as Node 20 does.
function diffLines(actual, expected) {
  const ending = [];
  while (actual.length && expected.length && actual.at(-1) === expected.at(-1)) ending.unshift(`  ${(expected.pop(), actual.pop())}`);
  const lines = [];
  let [same, removed] = [[], []];
  for (let i = 0; i < Math.max(actual.length, expected.length); i++) {
    const [left, right] = [actual[i], expected[i]];
    if (left !== undefined && right !== undefined && left.replace(/,$/, '') === right.replace(/,$/, '')) {
      lines.push(...removed.splice(0));
      same.push(`  ${left.length > right.length ? left : right}`);
      continue;
    }
    lines.push(...abridge(same.splice(0), 2, 2));
    if (left !== undefined) lines.push(`+ ${left}`);
    if (right !== undefined) removed.push(`- ${right}`);
  }
  if (ending.length > 4) ending.splice(1, ending.length - 4, '...');
  const all = [...lines, ...removed, ...same.slice(0, 2), ...ending];
  return all.length > MOST_LINES ? [...all.slice(0, MOST_LINES), '...'] : all;
}

function difference(actual, expected, operator) {
  const [left, right] = [show(actual), show(expected)];
  const areObjects = isObject(actual) && isObject(expected);
  if (left === right) return `Values have same structure but are not reference-equal:\n\n${left}\n`;
  const heading = operator === 'strictEqual' && areObjects ? 'Expected "actual" to be reference-equal to "expected":' : HEADINGS[operator];
  const length = (left + right).includes('\n') ? Infinity : left.length + right.length;
  if (length <= SHORT && !isObject(actual) && !isObject(expected) && (actual !== 0 || expected !== 0)) return `${heading}\n\n${left} !== ${right}\n`;
  const lines = diffLines(left.split('\n'), right.split('\n'));
  let column = 0;
  while (length > SHORT && length < 80 && left[column] === right[column]) column++;
  if (column > 2) lines.push(`  ${' '.repeat(column)}^`);
  return `${heading}\n+ actual - expected${lines.includes('...') ? ' ... Lines skipped' : ''}\n\n${lines.join('\n')}`;
}

exports.describe = (actual, expected, operator) => {
  if (operator === 'strictEqual' || operator === 'deepStrictEqual') return difference(actual, expected, operator);
  const shown = show(actual);
  if (operator === 'deepEqual') return `${HEADINGS[operator]}\n\n${shown}\n\nshould loosely deep-equal\n\n${show(expected)}`;
  if (!HEADINGS[operator]) return `${shown} ${operator} ${show(expected)}`;
  const heading = operator === 'notStrictEqual' && isObject(actual) ? 'Expected "actual" not to be reference-equal to "expected":' : HEADINGS[operator];
  if (operator === 'notDeepEqual') return `${heading}\n\n${shown}`;
  return shown.includes('\n') ? `${heading}\n\n${shown}\n` : `${heading}${shown.length > 5 ? '\n\n' : ' '}${shown}`;
};

function sourceOf(file) {
  const abi = require('abi');
  if (require('fs/stats').typeAt(file) === abi.TYPE_FILE) return require('fs/calls').calls.readFile(file, 'utf8');
  return file === native.scriptName() && !file.startsWith('[') ? native.fetch(abi.SYS_STARTUP, abi.STARTUP_SCRIPT) : '';
}

// Returns the text of the call to assert that is running, if it can be found.
exports.runningCall = () => {
  const [, file, line, column] = /^ {4}at .*?\((.*):(\d+):(\d+)\)$/m.exec(new Error().stack) ?? [];
  const text = (file && sourceOf(file).split('\n')[line - 1]) ?? '';
  const calls = [...text.matchAll(/\b(assert|ok|strict)(\.ok)?\(/g)];
  const call = calls.findLast(({ index }) => index <= column) ?? calls[0];
  if (!call) return undefined;
  let depth = 0;
  for (const { 0: token, index } of text.slice(call.index).matchAll(/[()]|(["'`])(?:\\.|(?!\1).)*\1/g)) {
    depth += (token === '(') - (token === ')');
    if (depth === 0) return text.slice(call.index, call.index + index + 1);
  }
  return undefined;
};
