// Reads past types. They are parsed only as far as it takes to find their ends, and to tell them from expressions.
'use strict';

const { MISFIT, at, next, eat, expect, readName, readTemplate, startsLine, peek, attempt } = require('typescript/scanner');

// What is between braces or brackets, where no expression could be meant.
function skipNested() {
  let depth = 0;
  do {
    const { token } = at;
    if (token === '{' || token === '[') depth++;
    else if (token === '}' || token === ']') depth--;
    else if (token === '') throw MISFIT;
    if (token === '`') readTemplate(skipType);
    else next();
  } while (depth);
}

function skipTypeParameters() {
  expect('<');
  do {
    if (at.token === '>') break;
    do readName();
    while (at.isName && at.token !== 'extends'); // after `const`, `in` or `out`
    if (eat('extends')) skipType();
    if (eat('=')) skipType();
  } while (eat(','));
  expect('>');
}

// Stops at the `>`.
function skipToEndOfArguments() {
  if (at.token === '<<') at.end--;
  next();
  do skipType();
  while (eat(',') && at.token !== '>');
  if (at.token !== '>') throw MISFIT;
}

function skipTypeArguments() {
  skipToEndOfArguments();
  next();
}

function skipSignatureToArrow() {
  if (at.token === '<') skipTypeParameters();
  expect('(');
  while (at.token !== ')') {
    eat('...');
    if (at.token === '{' || at.token === '[') skipNested();
    else readName();
    eat('?');
    if (eat(':')) skipType();
    if (!eat(',')) break;
  }
  return eat(')') && eat('=>');
}

function skipTuple() {
  next();
  while (at.token !== ']') {
    eat('...');
    skipType();
    eat('?');
    if (eat(':')) skipType(); // That was its label.
    if (!eat(',')) break;
  }
  expect(']');
}

// After `infer T`, unless this `extends` begins a conditional type.
function skipConstraint(isCondition) {
  next();
  skipType(true);
  return isCondition || at.token !== '?';
}

function skipNamed(isCondition) {
  const word = readName();
  switch (word) {
    case 'keyof':
    case 'readonly':
    case 'unique':
    case 'typeof':
      return skipOperand(isCondition);
    case 'infer':
      if (!at.isName) break;
      next();
      return at.token === 'extends' && attempt(skipConstraint, isCondition);
    case 'abstract':
      if (!eat('new')) break;
    // falls through
    case 'new':
      if (!skipSignatureToArrow()) throw MISFIT;
      return skipType();
    case 'import':
      expect('(');
      do skipType();
      while (eat(',') && at.token !== ')');
      expect(')');
      break;
    case 'asserts':
      if (at.isName && at.token !== 'is' && !startsLine()) next();
  }
  while (eat('.')) readName();
  if (at.token === 'is' && !startsLine()) return next(), skipType();
  return (at.token === '<' || at.token === '<<') && !startsLine() && skipTypeArguments();
}

function skipOperand(isCondition) {
  const { token } = at;
  if (at.isName) skipNamed(isCondition);
  else if (at.isLiteral) next();
  else if (token === '{') skipNested();
  else if (token === '[') skipTuple();
  else if (token === '`') readTemplate(skipType);
  else if (token === '-' && peek().isLiteral) next(), next();
  else if ((token === '(' || token === '<') && attempt(skipSignatureToArrow)) skipType();
  else expect('('), skipType(), expect(')');
  while (at.token === '[' && !startsLine()) {
    next();
    if (at.token !== ']') skipType();
    expect(']');
  }
}

// With `isCondition`, it follows the `extends` of a conditional type, and so cannot be one itself.
function skipType(isCondition) {
  do {
    while (at.token === '|' || at.token === '&') next();
    skipOperand(isCondition);
  } while (at.token === '|' || at.token === '&');
  if (at.token !== 'extends' || isCondition || startsLine()) return;
  next();
  skipType(true);
  expect('?');
  skipType();
  expect(':');
  skipType();
}

module.exports = { skipNested, skipType, skipTypeParameters, skipTypeArguments, skipToEndOfArguments };
