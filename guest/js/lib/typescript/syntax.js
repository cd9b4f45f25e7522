// Follows statements and expressions, to find the types in them. It builds no tree, ignores precedence, and leaves most
// faults for the engine to find. Reading a statement gives the names that it declares, or null if it leaves no code.
'use strict';

const scanner = require('typescript/scanner');
const { skipNested, skipType, skipTypeParameters, skipTypeArguments, skipToEndOfArguments } = require('typescript/types');

const { MISFIT, at, next, eat, expect, readName, rescan, readTemplate, startsLine, peek, attempt } = scanner;
const { refuse, replace, erase, insert, endStatement } = scanner;

function setOf(words) {
  const set = { __proto__: null };
  for (const word of words.split(' ')) set[word] = true;
  return set;
}

const PREFIXES = setOf('! - + ~ ++ -- ... typeof void delete new await');
const OPERATORS = setOf('+ - * / % ** & | ^ && || ?? << < <= == != === !== in instanceof');
// Of the operators that bind at least as tightly as `as`. A `>` may begin a shift.
const STRENGTHS = { __proto__: null, '<': 0, '<=': 0, in: 0, instanceof: 0, '>': 1, '<<': 1, '+': 2, '-': 2, '*': 3, '/': 3, '%': 3, '**': 4 };
const ASSIGNMENTS = setOf('= += -= *= /= %= **= &= |= ^= &&= ||= ??= <<=');
const CLOSERS = setOf(') ] } , ; : ? ?. = ');
const TYPE_MODIFIERS = setOf('public private protected readonly override abstract declare');
const MODIFIERS = setOf('static async get set accessor');
const REGEXP = /\/(?:[^\\/[\n]|\\.|\[(?:[^\\\]\n]|\\.)*\])+\/\w*/y;
const GREATER = />{1,3}=?/y;
const NONE = [];

// `used` has the names that expressions mention, `types` those declared only as types, and `declared` this block's values.
// `owner` is the namespace whose block this is. `deferred` holds what to do at the end, given the top level's values.
const file = { used: null, types: null, declared: null, owner: '', deferred: null, notArrows: null };

// ---- Parts of functions and classes

function eraseAnnotation() {
  const { start } = at;
  if (at.token === '?' || at.token === '!') next();
  if (eat(':')) skipType();
  if (at.start !== start) erase(start);
}

function eraseTypeParameters() {
  if (at.token !== '<') return;
  const { start } = at;
  skipTypeParameters();
  erase(start);
}

function readKey() {
  if (at.isName || at.isLiteral) return next();
  expect('[');
  readAssignment();
  return expect(']');
}

function readBinding(names) {
  if (at.isName) {
    names?.push(at.token);
    return next();
  }
  const closer = at.token === '[' ? ']' : '}';
  expect(closer === ']' ? '[' : '{');
  while (at.token !== closer) {
    if (eat(',')) continue;
    if (!eat('...') && closer === '}' && (!at.isName || peek().token === ':')) readKey(), expect(':');
    readBinding(names);
    if (eat('=')) readAssignment();
    if (!eat(',')) break;
  }
  return expect(closer);
}

function isModifier() {
  const after = peek();
  if (after.startsLine && at.token !== 'static' && at.token !== 'get' && at.token !== 'set') return false;
  return after.isName || after.isLiteral || after.token === '[' || after.token === '*' || after.token === '{';
}

// Follows the `(`. A constructor gives a list for its parameter properties.
function readParameters(properties) {
  while (at.token !== ')') {
    const { start, token } = at;
    while (properties && TYPE_MODIFIERS[at.token] && peek().isName) next();
    if (at.start !== start) erase(start), properties.push(at.token);
    eat('...');
    readBinding();
    eraseAnnotation();
    if (eat('=')) readAssignment();
    const hasMore = eat(',');
    if (token === 'this') erase(start);
    if (!hasMore) break;
  }
  expect(')');
}

// Returns whether there is a body.
function readSignature(properties) {
  eraseTypeParameters();
  expect('(');
  readParameters(properties);
  if (at.token === ':') eraseAnnotation();
  return at.token === '{';
}

// Parameter properties are set at the start, or once super() has been called.
function readConstructorBody(properties) {
  const assignments = properties.map((name) => `this.${name} = ${name};`).join('');
  expect('{');
  let edit = insert(assignments);
  readStatements('}', '', (first) => {
    if (first !== 'super' || !edit) return;
    edit[2] = '';
    edit = void insert(`;${assignments}`);
  });
}

// Returns whether it leaves any code. `fields` is the edit that declares parameter properties, which tsc puts first.
function readMember(fields) {
  let isReal = true;
  while ((TYPE_MODIFIERS[at.token] || MODIFIERS[at.token]) && isModifier()) {
    const { start, token } = at;
    next();
    if (TYPE_MODIFIERS[token]) erase(start);
    if (token === 'abstract' || token === 'declare') isReal = false;
  }
  if (at.token === '{') return readBlock(), true;
  eat('*');
  const properties = at.token === 'constructor' ? [] : undefined;
  if (at.token === '[' && attempt(() => (next(), readName(), eat(':')))) skipType(), expect(']'), (isReal = false);
  else readKey();
  if (at.token === '?' || at.token === '!') erase((next(), at.before - 1));
  if (at.token !== '(' && at.token !== '<') {
    eraseAnnotation();
    if (eat('=')) readAssignment();
    if (at.token !== ';') insert(''); // The next member may lose the word that kept the two apart.
    endStatement();
    return isReal;
  }
  if (!readSignature(properties)) return endStatement(), false;
  if (!properties?.length) return readBlock(), true;
  fields[2] = `${properties.join(';')};`;
  return readConstructorBody(properties), true;
}

function readClass() {
  next();
  const names = at.isName && at.token !== 'extends' && at.token !== 'implements' ? [readName()] : NONE;
  eraseTypeParameters();
  if (eat('extends')) readOperand();
  const { start } = at;
  if (at.token === '<') skipTypeArguments();
  if (eat('implements')) {
    do skipType();
    while (eat(','));
  }
  if (at.start !== start) erase(start);
  expect('{');
  const fields = insert('');
  while (!eat('}')) {
    const member = at.start;
    if (!eat(';') && !readMember(fields)) erase(member);
  }
  return names;
}

// Returns null for a signature with no body.
function readFunction() {
  next();
  eat('*');
  const names = at.isName ? [readName()] : NONE;
  return readSignature() ? (readBlock(), names) : null;
}

// ---- Expressions

// No line may end before the `(` or the `=>`, so each moves to the start of the type beside it.
function readArrowHead(isBranch) {
  const { start } = at;
  if (at.token === '<') skipTypeParameters(), expect('('), replace(start, '(');
  else next();
  readParameters();
  if (at.token !== ':') return eat('=>') && (!isBranch || (readArrowBody(true), true));
  const { before } = at;
  next();
  skipType();
  expect('=>');
  replace(before, '=>');
  // In `a ? (b) : c => d`, c is a type only if another `:` follows.
  return !isBranch || (readArrowBody(true), at.token === ':');
}

const readArrowBody = (isBranch) => (at.token === '{' ? readBlock() : readAssignment(isBranch));

// At a `(` or `<`. What has failed is not tried again, or nested parentheses would take exponential time.
function readArrow(isBranch) {
  const { start } = at;
  if (file.notArrows.has(start)) return false;
  if (!attempt(readArrowHead, isBranch)) return file.notArrows.add(start), false;
  if (!isBranch) readArrowBody();
  return true;
}

function readObject() {
  next();
  while (at.token !== '}') {
    if (at.token === '...') readAssignment();
    else readProperty();
    if (!eat(',')) break;
  }
  expect('}');
}

function readProperty() {
  if (MODIFIERS[at.token] && isModifier()) next();
  eat('*');
  const { token } = at;
  readKey();
  if (eat(':')) return readAssignment();
  if (at.token === '(' || at.token === '<') return readSignature(), readBlock();
  file.used[token] = true;
  return eat('=') && readAssignment();
}

function readList(closer, isCall) {
  next();
  while (at.token !== closer) {
    if (at.token !== ',') readAssignment();
    if (isCall && at.token !== ',') at.endOfArguments = at.start;
    if (!eat(',')) break;
  }
  expect(closer);
}

// After a `<`, as tsc decides: they are type arguments unless an operand follows, which could be compared.
function readTypeArguments() {
  const { start } = at;
  skipToEndOfArguments();
  if (at.text[at.end] === '=' || at.text[at.end] === '>') return false;
  next();
  erase(start);
  const { token } = at;
  if (token === '(' || token === '`') return true;
  if (token === '+' || token === '-' || token === '<' || token === '>') return false;
  return CLOSERS[token] || OPERATORS[token] || token === 'as' || token === 'satisfies' || startsLine();
}

// Returns true after an arrow function, which no operator can follow.
function readPrimary(isBranch) {
  const { token } = at;
  if (at.isName) {
    if (token === 'function') return readFunction() === null && expect('{');
    if (token === 'class') return void readClass();
    next();
    if (token === 'async' && !startsLine()) {
      if (at.token === 'function') return readPrimary();
      if ((at.token === '(' || at.token === '<') && readArrow(isBranch)) return true;
      if (at.isName && peek().token === '=>') next();
    }
    if (eat('=>')) return readArrowBody(isBranch), true;
    file.used[token] = true;
  } else if (at.isLiteral) next();
  else if (token === '(') return readArrow(isBranch) || readList(')');
  else if (token === '{') readObject();
  else if (token === '[') readList(']');
  else if (token === '`') readTemplate(readExpression);
  else if (token === '<') return readArrow(isBranch) || readCast();
  else if (token === '/' || token === '/=') rescan(REGEXP);
  else throw MISFIT;
  return false;
}

// The parentheses keep `() => <T>{}` an object.
function readCast() {
  const { start } = at;
  skipTypeArguments();
  replace(start, '(');
  readOperand();
  insert(')');
}

function readOperand(isBranch) {
  while (PREFIXES[at.token]) {
    next();
    if (at.token === '.') return readSuffixes(); // new.target
  }
  return readPrimary(isBranch) || readSuffixes();
}

function readSuffixes() {
  for (;;) {
    const { token } = at;
    if (token === '.') next(), readName();
    else if (CLOSERS[token] && token !== '?.') return;
    else if (token === '(') readList(')', true);
    else if (token === '[') readList(']');
    else if (token === '?.') next(), at.isName && next();
    else if (token === '`') readTemplate(readExpression);
    else if (token === '!' && !startsLine()) erase((next(), at.before - 1));
    else if ((token === '++' || token === '--') && !startsLine()) next();
    else if (token !== '<' || !attempt(readTypeArguments)) return;
  }
}

// With `isBranch`, it is between a `?` and its `:`.
function readAssignment(isBranch) {
  for (let weakest = Infinity; ; ) {
    if (eat('yield')) {
      if (eat('*') || !(CLOSERS[at.token] || startsLine())) continue;
      return;
    }
    if (readOperand(isBranch)) return;
    while ((at.token === 'as' || at.token === 'satisfies') && !startsLine()) {
      const { start } = at;
      next();
      skipType();
      erase(start);
      // `a + b as T * c` means `(a + b) * c`, which it would not once erased.
      if (STRENGTHS[at.token] + (at.token === '**') > weakest) refuse('Put the expression before `as` in parentheses, with its type');
    }
    const { token } = at;
    weakest = token in STRENGTHS ? Math.min(weakest, token === '>' ? 0 : STRENGTHS[token]) : Infinity;
    if (token === '?') next(), readAssignment(true), expect(':');
    else if (token === '>') rescan(GREATER);
    else if (OPERATORS[token] || ASSIGNMENTS[token]) next();
    else return;
  }
}

function readExpression() {
  do readAssignment();
  while (eat(','));
}

// ---- Statements

function readVariables() {
  const names = [];
  do {
    next();
    readBinding(names);
    if (at.token === ':' || (at.token === '!' && !startsLine())) eraseAnnotation();
    if (eat('=')) readAssignment();
  } while (at.token === ',');
  return names;
}

function isDeclaring() {
  const { token } = at;
  if (token === 'const' || token === 'var') return true;
  if (token !== 'let' && token !== 'using') return false;
  const after = peek();
  if (token === 'using') return after.isName && !after.startsLine && after.token !== 'of' && !OPERATORS[after.token];
  return (after.isName && !OPERATORS[after.token]) || after.token === '[' || after.token === '{';
}

function readCondition() {
  expect('(');
  readExpression();
  expect(')');
}

function readForHead() {
  eat('await');
  expect('(');
  if (at.token === 'await' && peek().token === 'using') next();
  if (isDeclaring()) readVariables();
  else if (at.token !== ';') readExpression();
  if (eat('of') || eat('in')) readExpression();
  while (eat(';')) if (at.token !== ';' && at.token !== ')') readExpression();
  expect(')');
}

function readTry() {
  readBlock();
  if (eat('catch')) {
    if (eat('(')) readParameters();
    readBlock();
  }
  if (eat('finally')) readBlock();
}

// At `type` or `interface`.
function skipTypeDeclaration() {
  const isAlias = readName() === 'type';
  file.types[readName()] = true;
  if (at.token === '<') skipTypeParameters();
  if (isAlias) return expect('='), skipType(), endStatement();
  if (eat('extends')) {
    do skipType();
    while (eat(','));
  }
  return at.token === '{' ? skipNested() : expect('{');
}

function skipAmbient() {
  next();
  if (at.token !== 'global' && at.token !== 'module' && at.token !== 'namespace') {
    for (const name of readDeclaration() ?? NONE) file.types[name] = true;
    return;
  }
  next();
  while (at.token !== '{' && at.token !== ';' && at.token !== '' && !startsLine()) next();
  if (at.token === '{') skipNested();
}

// Returns undefined if the word is only a variable's name.
function readAfterContextualWord() {
  const { start, token } = at;
  const after = peek();
  if (!after.isName || after.startsLine || OPERATORS[after.token] || after.token === 'as' || after.token === 'satisfies') return undefined;
  switch (token) {
    case 'async':
      return after.token === 'function' ? (next(), readDeclaration()) : undefined;
    case 'await':
      return after.token === 'using' ? (next(), readDeclaration()) : undefined;
    case 'abstract':
      return next(), erase(start), readDeclaration();
    case 'declare':
      return skipAmbient(), null;
    case 'namespace':
    case 'module':
      return require('typescript/namespaces').readNamespace();
    default:
      return skipTypeDeclaration(), null;
  }
}

const CONTEXTUAL_WORDS = setOf('async await abstract declare namespace module type interface');
const KEYWORDS = setOf('if for while with switch do try return throw break continue case default');

function readControl(keyword) {
  switch (keyword) {
    case 'return':
    case 'throw':
    case 'break':
    case 'continue':
      if (!CLOSERS[at.token] && !startsLine()) readExpression();
      return endStatement();
    case 'if':
      readCondition();
      readStatement();
      return eat('else') && readStatement();
    case 'for':
      return readForHead(), readStatement();
    case 'try':
      return readTry();
    case 'do':
      return readStatement(), expect('while'), readCondition(), eat(';');
    case 'case':
      return readAssignment(true), expect(':');
    case 'default':
      return expect(':');
    default:
      return readCondition(), readStatement();
  }
}

// Any statement, though one that leaves no code is for the caller to erase.
function readDeclaration() {
  const { token, start } = at;
  if (KEYWORDS[token]) return readControl(readName()), NONE;
  if (token === '{') return readBlock(), NONE;
  if (token === ';') return next(), NONE;
  if (token === 'function') return readFunction() ?? (endStatement(), null);
  if (token === 'class') return readClass();
  if (token === 'enum' || (token === 'const' && peek().token === 'enum')) return require('typescript/namespaces').readEnum();
  if (token === 'export') return require('typescript/modules').readExport();
  if (token === 'import' && !'(.'.includes(peek().token)) return require('typescript/modules').readImport(start);
  let names = CONTEXTUAL_WORDS[token] ? readAfterContextualWord() : undefined;
  if (names !== undefined) return names;
  if (isDeclaring()) names = readVariables();
  else readExpression();
  if (at.token === ':' && at.before === start + token.length) next(), readStatement(); // That was a label.
  else endStatement();
  return names ?? NONE;
}

function readStatement() {
  const { start } = at;
  const names = readDeclaration();
  if (!names) replace(start, ';');
  return names;
}

// Returns whether they leave any code. `onEach` gets each statement's first token, once the statement has been read.
function readStatements(closer, owner, onEach) {
  const { declared, owner: outer } = file;
  let hasCode = false;
  file.declared = closer ? [] : declared;
  file.owner = owner;
  try {
    while (at.token !== closer) {
      const { token } = at;
      const names = readStatement();
      if (names) hasCode = true;
      if (names?.length) file.declared.push(...names);
      onEach?.(token);
    }
  } finally {
    file.declared = declared;
    file.owner = outer;
  }
  next();
  return hasCode;
}

function readBlock() {
  expect('{');
  readStatements('}', '');
}

// Throws MISFIT, and the scanner is then at the fault.
function toJavaScript(text) {
  Object.assign(file, { used: { __proto__: null }, types: { __proto__: null }, declared: [], deferred: [], notArrows: new Set() });
  scanner.begin(text);
  readStatements('', '');
  for (const finish of file.deferred) finish();
  return scanner.applyEdits();
}

module.exports = { NONE, file, setOf, readAssignment, readDeclaration, readStatements, toJavaScript };
