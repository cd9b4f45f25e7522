// TypeScript, made into JavaScript with the same lines. Nothing checks the types.
'use strict';

const { MISFIT, at } = require('typescript/scanner');
const { toJavaScript } = require('typescript/syntax');

function describeFault() {
  if (at.fault) return at.fault;
  if (at.token === '@') return 'Decorators are not supported: call the function on the class or method';
  if (at.start === at.endOfArguments) return 'missing ) after argument list';
  if (at.token === "'" || at.token === '"') return 'Invalid or unexpected token';
  if (at.token === '') return 'Unexpected end of input';
  if (at.isLiteral) return /^['"]/.test(at.token) ? 'Unexpected string' : 'Unexpected number';
  return `Unexpected ${at.isName ? 'identifier' : 'token'} '${at.token}'`;
}

function strip(text, name) {
  try {
    return toJavaScript(text);
  } catch (error) {
    if (error !== MISFIT) throw error;
    const lines = text.slice(0, at.start).split('\n');
    const fault = new SyntaxError(describeFault());
    fault.stack = `${fault}\n    at ${name}:${lines.length}:${lines.at(-1).length + 1}`;
    throw fault;
  } finally {
    Object.assign(at, { text: '', edits: [] });
  }
}

function placeOf(error) {
  const [, line, column] = /\n {4}at .*?:(\d+):(\d+)/.exec(error?.stack) ?? [0, 0, 0];
  return line * 2 ** 26 + +column;
}

// `asJavaScript` is why the text was not taken for JavaScript. Of two faults, the later is the true one.
// At one place, ours is closer to V8's words, except after `await`.
function compileScript(text, name, asJavaScript) {
  if (!(asJavaScript instanceof SyntaxError)) throw asJavaScript;
  let code;
  try {
    code = strip(text, name);
  } catch (error) {
    throw placeOf(error) + !asJavaScript.message.startsWith('await') > placeOf(asJavaScript) ? error : asJavaScript;
  }
  return native.compile(native.SCRIPT, code, name);
}

module.exports = { strip, compileScript };
