// The tokens of TypeScript, one at a time, and the edits that make it JavaScript. No edit moves a line.
'use strict';

// It matches everywhere, so it never backtracks into the spaces. `>` stands alone, since it may close type arguments.
const TOKEN =
  /(?:\s+|\/\/.*|\/\*[^]*?\*\/)*(?:(#?[^\s\0-#%-@[\]^`{-\x7f][^\s\0-#%-/:-@[\]^`{-\x7f]*)|([(){}[\],;:>]|=>|\.\.\.|\?\.(?!\d)|\+\+|--|[=!]==?|(?:\*\*|&&|\|\||\?\?|<<|[-+*/%&|^<])=?)|(\.?\d(?:[eE][+-]|[\w.])*|'(?:[^'\\\n]|\\\r\n|\\[^])*'|"(?:[^"\\\n]|\\\r\n|\\[^])*")|([^]?))/y;
const TEMPLATE_TEXT = /(?:[^`\\$]+|\\[^]|\$(?!\{))*/y;
const BREAK = /[\n\r\u2028\u2029]/;

// Thrown for any fault, which is then at the current token.
const MISFIT = {};

// `token` is '' at the end. `before` is where the token before it ended. An edit is [start, end, new text].
// `endOfArguments` is where the last call's arguments ended, and `fault` what refuse() was told.
const at = { text: '', token: '', isName: false, isLiteral: false, start: 0, end: 0, before: 0, endOfArguments: -1, fault: '', edits: [] };

function next() {
  TOKEN.lastIndex = at.before = at.end;
  const match = TOKEN.exec(at.text);
  at.isName = match[1] !== undefined;
  at.isLiteral = match[3] !== undefined;
  at.token = match[1] ?? match[2] ?? match[3] ?? match[4];
  at.start = (at.end = TOKEN.lastIndex) - at.token.length;
}

function begin(text) {
  Object.assign(at, { text, end: text.startsWith('#!') ? /.*/.exec(text)[0].length : 0, endOfArguments: -1, fault: '', edits: [] });
  next();
}

function eat(token) {
  if (at.token !== token) return false;
  next();
  return true;
}

function expect(token) {
  if (at.token !== token) throw MISFIT;
  next();
}

function refuse(fault) {
  at.fault = fault;
  throw MISFIT;
}

function readName() {
  const { token } = at;
  if (!at.isName) throw MISFIT;
  next();
  return token;
}

// Reads what `pattern` matches from the start of this token, in its place.
function rescan(pattern) {
  pattern.lastIndex = at.start;
  if (!pattern.test(at.text)) throw MISFIT;
  at.end = pattern.lastIndex;
  next();
}

function readTemplate(readPart) {
  for (;;) {
    TEMPLATE_TEXT.lastIndex = at.end;
    TEMPLATE_TEXT.test(at.text);
    const closer = at.text[TEMPLATE_TEXT.lastIndex];
    if (closer !== '`' && closer !== '$') throw MISFIT;
    at.end = TEMPLATE_TEXT.lastIndex + (closer === '`' ? 1 : 2);
    next();
    if (closer === '`') return;
    readPart();
    if (at.token !== '}') throw MISFIT;
  }
}

const startsLine = () => at.start > at.before && BREAK.test(at.text.slice(at.before, at.start));

function goBack(start, before) {
  at.end = start;
  next();
  at.before = before;
}

// The token after this one.
function peek() {
  const { token, isName, isLiteral, start, end, before } = at;
  next();
  const after = { token: at.token, isName: at.isName, isLiteral: at.isLiteral, startsLine: startsLine() };
  at.token = token;
  at.isName = isName;
  at.isLiteral = isLiteral;
  at.start = start;
  at.end = end;
  at.before = before;
  return after;
}

// Undoes `read` unless it returns true.
function attempt(read, argument) {
  const { start, before } = at;
  const editCount = at.edits.length;
  try {
    if (read(argument)) return true;
  } catch (error) {
    if (error !== MISFIT) throw error;
  }
  at.edits.length = editCount;
  goBack(start, before);
  return false;
}

// Puts `text` for all that has been read since `start`, and returns the edit.
function replace(start, text) {
  const { edits } = at;
  while (edits.length && edits[edits.length - 1][1] > start) edits.pop();
  return (edits[edits.length] = [start, at.before, text]);
}

const erase = (start) => replace(start, '');
const insert = (text) => replace(at.before, text);

function endStatement() {
  if (eat(';')) return;
  if (at.token !== '}' && at.token !== '' && !startsLine()) throw MISFIT;
  // Without the type that ended it, it could run on into the next line.
  if (at.edits.at(-1)?.[1] === at.before) insert(';');
}

function applyEdits() {
  const { text, edits } = at;
  const parts = [];
  let done = 0;
  for (const { 0: start, 1: end, 2: replacement } of edits) {
    const old = text.slice(start, end);
    const lines = BREAK.test(old) ? old.slice(old.search(BREAK)).replace(/.+/g, (line) => ' '.repeat(line.length)) : '';
    parts.push(text.slice(done, start), lines ? replacement + lines : replacement.padEnd(old.length));
    done = end;
  }
  return parts.join('') + text.slice(done);
}

module.exports = {
  MISFIT, at, begin, next, eat, expect, readName, rescan, readTemplate, startsLine, peek, attempt,
  refuse, replace, erase, insert, endStatement, applyEdits,
};
