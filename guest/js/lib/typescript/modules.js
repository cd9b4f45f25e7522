// `import` and `export`. Which of their names are only types is known at the end of the file, so the edits wait for it.
'use strict';

const { MISFIT, at, next, eat, expect, readName, peek, replace, erase, insert, endStatement } = require('typescript/scanner');
const { NONE, file, readAssignment, readDeclaration } = require('typescript/syntax');
const { skipNested } = require('typescript/types');

// Reads `a` or `a as b`. Returns {first, last, text, isType}.
function readSpecifier() {
  const words = [];
  for (; at.isName || at.isLiteral || at.token === '*'; next()) words.push(at.token);
  if (!words.length) throw MISFIT;
  const isType = words[0] === 'type' && words.length % 2 === 0;
  return { first: words[+isType], last: words.at(-1), text: words.join(' '), isType };
}

function readSpecifiers() {
  const specifiers = [];
  expect('{');
  while (at.token !== '}') {
    specifiers.push(readSpecifier());
    if (!eat(',')) break;
  }
  expect('}');
  return specifiers;
}

const listOf = (specifiers) => `{ ${specifiers.map(({ text }) => text).join(', ')} }`;

// Returns the module's name and attributes, on one line.
function readSource() {
  const { start } = at;
  if (!at.isLiteral) throw MISFIT;
  next();
  if ((at.token === 'with' || at.token === 'assert') && peek().token === '{') next(), skipNested();
  return at.text.slice(start, at.before).replace(/[\n\r]/g, ' ');
}

function replaceLater(start, make) {
  endStatement();
  const edit = erase(start);
  file.deferred.push(() => (edit[2] = `${make()};`));
}

function isTypeOnly() {
  if (at.token !== 'type') return false;
  const { token } = peek();
  return token !== 'from' && token !== ',' && token !== '=';
}

function readImport(start) {
  next();
  if (at.isLiteral) return readSource(), endStatement(), NONE;
  const onlyTypes = isTypeOnly() && eat('type');
  const whole = [];
  if (at.isName) {
    const name = readName();
    if (eat('=')) {
      replace(start, `const ${name} =`);
      readAssignment();
      endStatement();
      return onlyTypes ? null : [name];
    }
    whole.push({ last: name, text: name });
    eat(',');
  }
  if (eat('*')) expect('as'), whole.push({ last: at.token, text: `* as ${readName()}` });
  const named = at.token === '{' ? readSpecifiers() : [];
  expect('from');
  const source = readSource();
  for (const { last, isType } of [...whole, ...named]) if (onlyTypes || isType) file.types[last] = true;
  if (onlyTypes) return endStatement(), null;
  replaceLater(start, () => {
    const isUsed = ({ last, isType }) => !isType && file.used[last];
    const clauses = whole.filter(isUsed).map(({ text }) => text);
    if (named.some(isUsed)) clauses.push(listOf(named.filter(isUsed)));
    return clauses.length ? `import ${clauses.join(', ')} from ${source}` : '';
  });
  return [...whole, ...named].filter(({ isType }) => !isType).map(({ last }) => last);
}

const isValue = (name) => !file.types[name] || file.declared.includes(name);

function readExportList(start) {
  const specifiers = readSpecifiers().filter(({ isType }) => !isType);
  const source = eat('from') ? ` from ${readSource()}` : '';
  if (!source) for (const { first } of specifiers) file.used[first] = true;
  replaceLater(start, () => `export ${listOf(specifiers.filter(({ first }) => source || isValue(first)))}${source}`);
  return NONE;
}

function readExportAll() {
  next();
  if (eat('as')) next();
  expect('from');
  readSource();
  endStatement();
  return NONE;
}

function readExportDefault(start) {
  const { token, isName } = at;
  const after = peek();
  const isDeclaration = token === 'async' ? after.token === 'function' : /^(abstract|interface)$/.test(token) && after.isName;
  if (isDeclaration || token === 'function' || token === 'class') return readDeclaration();
  const { end } = at;
  readAssignment();
  if (isName && at.before === end) replaceLater(start, () => (isValue(token) ? `export default ${token}` : ''));
  else endStatement();
  return NONE;
}

function readExportedDeclaration(start) {
  const { owner } = file;
  const canChange = at.token === 'let' || at.token === 'var';
  const keyword = erase(start);
  const names = readDeclaration();
  if (names?.length && owner) insert(`;${names.map((name) => require('typescript/namespaces').publish(owner, name, canChange)).join('')}`);
  else if (names?.length) keyword[2] = 'export';
  return names;
}

exports.readImport = readImport;

exports.readExport = () => {
  const { start } = at;
  next();
  if (at.token === 'type' && '{*'.includes(peek().token)) {
    next();
    if (at.token === '*') readExportAll();
    else readSpecifiers(), eat('from') && readSource(), endStatement();
    return null;
  }
  if (at.token === '{') return readExportList(start);
  if (at.token === '*') return readExportAll();
  if (eat('default')) return readExportDefault(start);
  if (eat('as')) return expect('namespace'), readName(), endStatement(), null;
  if (!eat('=')) return readExportedDeclaration(start);
  replace(start, 'module.exports =');
  readAssignment();
  endStatement();
  return NONE;
};
