// Rewrites each namespace that holds values as a function that fills an object. Sucrase alone would erase it.
'use strict';

const { parse, part } = require('typescript/sucrase');

const base = part('parser/traverser/base');
const plugin = part('parser/plugins/typescript');
const { IdentifierRole, eat, isTopLevelDeclaration, lookaheadType, match, next } = part('parser/tokenizer/index');
const { ContextualKeyword } = part('parser/tokenizer/keywords');
const { TokenType } = part('parser/tokenizer/types');
const { parseStatement } = part('parser/traverser/statement');
const { canInsertSemicolon, expect } = part('parser/traverser/util');

// While expand() runs: by where it starts, each [end, new text]. The parser may backtrack and make an edit again.
let edits;

const textOf = (token) => base.input.slice(token.start, token.end);
const lastToken = () => base.state.tokens.at(-1);
const isKeyword = (word) => word === ContextualKeyword._namespace || word === ContextualKeyword._module;

const publishConstant = (owner, name) => `${owner}.${name} = ${name};`;
const publishVariable = (owner, name) =>
  `Object.defineProperty(${owner}, '${name}', { get: () => ${name}, set: (_value) => { ${name} = _value; }, enumerable: true, configurable: true });`;

// Returns whether the statement leaves any code.
function readMember(owner) {
  const { state } = base;
  const [first, depth] = [state.tokens.length, state.scopeDepth];
  state.scopeDepth = 0; // so that what the statement itself declares stands out
  parseStatement(true);
  state.scopeDepth = depth;
  const tokens = state.tokens.slice(first).filter((token) => !token.isType);
  if (tokens[0]?.type === TokenType._export) {
    const last = tokens.at(-1);
    edits.set(tokens[0].start, [tokens[0].end, '']);
    const publish = /^(let|var)$/.test(textOf(tokens[1])) ? publishVariable : publishConstant;
    const names = tokens.filter(isTopLevelDeclaration).map((token) => publish(owner, textOf(token)));
    edits.set(last.start, [last.end, `${edits.get(last.start)?.[1] ?? textOf(last)};${names.join('')}`]);
  }
  return tokens.length > 0;
}

// A class, function, enum or namespace of the same name is added to, and not declared again.
const isDeclared = (name) => base.state.tokens.some((token) => !token.isType && isTopLevelDeclaration(token) && textOf(token) === name);

// The keyword has just been read.
function readNamespace() {
  const { state } = base;
  const keywordAt = state.tokens.length - 1;
  const names = [];
  do {
    expect(TokenType.name);
    names.push(textOf(lastToken()));
  } while (eat(TokenType.dot));
  const declares = !isDeclared(names[0]);
  expect(TokenType.braceL);
  const [keyword, brace, bodyAt] = [state.tokens[keywordAt], lastToken(), state.tokens.length];
  let hasValues = false;
  while (!state.error && !eat(TokenType.braceR)) hasValues = readMember(names.at(-1)) || hasValues;
  const isExported = state.tokens[keywordAt - 1]?.type === TokenType._export;
  if (!hasValues) return state.tokens.slice(keywordAt - isExported).forEach((token) => (token.isType = true));
  for (const token of state.tokens.slice(bodyAt)) token.identifierRole = null;
  state.tokens[keywordAt + 1].identifierRole = IdentifierRole.TopLevelDeclaration;
  const breaks = base.input.slice(keyword.start, brace.end).replace(/[^\n]/g, '');
  const declaration = declares ? `var ${names[0]} = {};` : isExported ? '{};' : ';';
  edits.set(keyword.start, [brace.end, `${declaration}(function (${names.at(-1)}) {${breaks}`]);
  const target = names.reduce((owner, name) => `(${owner}.${name} ??= {})`);
  return edits.set(lastToken().start, [lastToken().end, `})(${target});`]);
}

const { tsParseIdentifierStatement, tsParseExportDeclaration } = plugin;

plugin.tsParseIdentifierStatement = (word) => {
  if (edits && !base.state.isType && isKeyword(word) && match(TokenType.name) && !canInsertSemicolon()) readNamespace();
  else tsParseIdentifierStatement(word);
};

plugin.tsParseExportDeclaration = () => {
  const { isType, contextualKeyword } = base.state;
  if (!edits || isType || !isKeyword(contextualKeyword) || lookaheadType() !== TokenType.name) return tsParseExportDeclaration();
  next();
  return readNamespace();
};

// Returns TypeScript with the same lines.
exports.expand = (text) => {
  try {
    edits = new Map();
    parse(text);
    let [result, at] = ['', 0];
    for (const [start, [end, replacement]] of [...edits].sort(([a], [b]) => a - b)) {
      result += text.slice(at, start) + replacement;
      at = end;
    }
    return result + text.slice(at);
  } finally {
    edits = undefined;
  }
};
