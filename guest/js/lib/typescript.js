// TypeScript, made into JavaScript with the same lines. Nothing checks the types.
'use strict';

const sucrase = require('typescript/sucrase');

const MAY_HAVE_NAMESPACE = /\b(?:namespace|module)[ \t]+[\w$.]+\s*\{/;

function strip(text, name) {
  try {
    const mayHave = (text.includes('namespace') || text.includes('module')) && MAY_HAVE_NAMESPACE.test(text);
    const plain = mayHave ? require('typescript/namespaces').expand(text) : text;
    return sucrase.emit(plain, sucrase.parse(plain));
  } catch (error) {
    if (!error?.loc) throw error;
    const fault = new SyntaxError(error.message.replace(/ \(\d+:\d+\)$/, ''));
    fault.stack = `${fault}\n    at ${name}:${error.loc.line}:${error.loc.column}`;
    throw fault;
  }
}

function placeOf(error) {
  const [, line, column] = /\n {4}at .*?:(\d+):(\d+)/.exec(error?.stack) ?? [0, 0, 0];
  return line * 2 ** 26 + +column;
}

// `asJavaScript` is why the text was not taken for JavaScript. Of two faults, the later is the true one.
function compileScript(text, name, asJavaScript) {
  if (!(asJavaScript instanceof SyntaxError)) throw asJavaScript;
  let code;
  try {
    code = strip(text, name);
  } catch (error) {
    throw placeOf(error) > placeOf(asJavaScript) ? error : asJavaScript;
  }
  return native.compile(native.SCRIPT, code, name);
}

module.exports = { strip, compileScript };
