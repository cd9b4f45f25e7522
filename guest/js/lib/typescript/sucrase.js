// The parts of sucrase that turn TypeScript into JavaScript. The rest is not built in, and would be slow to load.
'use strict';

const UNUSED = /flow|jsx(?!Pragma)|jest|react|cjs|optionalC|numeric/i;
const load = require('packages').open((specifier) => (UNUSED.test(specifier) ? {} : undefined));

const part = (name) => load(`sucrase/${name}`);
const { parse } = part('parser/index');
const [NameManager, TokenProcessor, RootTransformer, markShadowed, importedNames] = [
  'NameManager', 'TokenProcessor', 'transformers/RootTransformer', 'identifyShadowedGlobals', 'util/getTSImportedNames',
].map((name) => part(name).default);
const { HelperManager } = part('HelperManager');

// Returns {tokens, scopes}. A SyntaxError has `loc`.
const parseTypeScript = (text) => parse(text, false, true, false);

// As tsc does, declares a constructor's parameter properties before the other fields, which decides the order of keys.
class Transformer extends RootTransformer {
  processClassBody(classInfo, className) {
    const { tokens } = this;
    const fields = classInfo.constructorInitializerStatements.map((statement) => `${statement.split(' = ')[1]};`);
    tokens.copyExpectedToken = (openingBrace) => {
      delete tokens.copyExpectedToken;
      tokens.copyExpectedToken(openingBrace);
      tokens.appendCode(fields.join(''));
    };
    super.processClassBody(classInfo, className);
  }
}

function refuseDecorators(tokens) {
  const { at } = part('parser/tokenizer/types').TokenType;
  const decorator = tokens.find((token) => token.type === at);
  if (!decorator) return;
  const loc = part('parser/traverser/base').locationForIndex(decorator.end);
  throw Object.assign(new SyntaxError('Decorators are not supported: call the function on the class or method'), { loc });
}

function emit(text, { tokens, scopes }) {
  if (text.includes('@')) refuseDecorators(tokens);
  const nameManager = new NameManager(text, tokens);
  const helperManager = new HelperManager(nameManager);
  const tokenProcessor = new TokenProcessor(text, tokens, false, true, helperManager);
  const imported = importedNames(tokenProcessor);
  if (imported.size) markShadowed(tokenProcessor, scopes, imported);
  const context = { tokenProcessor, scopes, nameManager, helperManager, importProcessor: null };
  return new Transformer(context, ['typescript'], false, { disableESTransforms: true }).transform().code;
}

module.exports = { part, parse: parseTypeScript, emit };
