// Enums and namespaces, each of which becomes an object and the code that fills it.
'use strict';

const { MISFIT, at, next, eat, expect, readName, replace, insert } = require('typescript/scanner');
const { NONE, file, setOf, readAssignment, readStatements } = require('typescript/syntax');

const RESERVED = setOf(
  'arguments await break case catch class const continue debugger default delete do else enum eval export extends false ' +
    'finally for function if implements import in instanceof interface let new null package private protected public ' +
    'return static super switch this throw true try typeof var void while with yield',
);

// A class, function, enum or namespace of the same name is added to, and then declares nothing.
const declarationOf = (name) => (file.declared.includes(name) ? '' : `let ${name} = {};`);

// Each member is also a constant, for the later ones to use.
function readEnum() {
  const { start } = at;
  eat('const');
  next();
  const name = readName();
  const declaration = declarationOf(name);
  expect('{');
  const add = `(key, value) => (${name}[key] = value, typeof value === 'string' || (${name}[value] = key), __last = value)`;
  replace(start, `${declaration}{ let __last = -1; const __add = ${add};`);
  while (at.token !== '}') {
    const { start: member, token, isName } = at;
    if (!isName && !at.isLiteral) throw MISFIT;
    next();
    const constant = isName && !RESERVED[token] && token !== name ? token : `__${member}`;
    const hasValue = eat('=');
    replace(member, `const ${constant} = __add(${isName ? `'${token}'` : token}, ${hasValue ? '' : '__last + 1'}`);
    if (hasValue) readAssignment();
    if (eat(',')) replace(at.before - 1, ');');
    else if (at.token === '}') insert(');');
    else throw MISFIT;
  }
  next();
  return declaration ? [name] : NONE;
}

function readNamespace() {
  const { start } = at;
  const names = [];
  do next(), names.push(readName());
  while (at.token === '.');
  const declaration = declarationOf(names[0]);
  expect('{');
  replace(start, `${declaration};(function (${names.at(-1)}) {`);
  if (!readStatements('}', names.at(-1))) return (file.types[names[0]] = true), null;
  insert(`)(${names.reduce((owner, name) => `(${owner}.${name} ??= {})`)});`);
  return declaration ? [names[0]] : NONE;
}

// The code that makes a namespace's own name a property of it too.
function publish(owner, name, canChange) {
  if (!canChange) return `${owner}.${name} = ${name};`;
  const accessors = `get: () => ${name}, set: (__value) => { ${name} = __value; }`;
  return `Object.defineProperty(${owner}, '${name}', { ${accessors}, enumerable: true, configurable: true });`;
}

module.exports = { readEnum, readNamespace, publish };
