// The parts of sucrase that turn TypeScript into JavaScript. The rest is not built in, and would be slow to load.
'use strict';

const UNUSED = /flow|jsx(?!Pragma)|jest|react|cjs|optionalC|numeric/i;
const PROLOGUE = /^(?:#!.*\n)?(?:(?:\s|\/\/.*\n)*(['"])use strict\1)?/;
const load = require('packages').open((specifier) => (UNUSED.test(specifier) ? {} : undefined));

const part = (name) => load(`sucrase/${name}`);
const { parse } = part('parser/index');
const [NameManager, TokenProcessor, RootTransformer, markShadowed, importedNames] = [
  'NameManager', 'TokenProcessor', 'transformers/RootTransformer', 'identifyShadowedGlobals', 'util/getTSImportedNames',
].map((name) => part(name).default);
const { HelperManager } = part('HelperManager');
const { TokenType } = part('parser/tokenizer/types');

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
  const decorator = tokens.find((token) => token.type === TokenType.at);
  if (!decorator) return;
  const loc = part('parser/traverser/base').locationForIndex(decorator.end);
  throw Object.assign(new SyntaxError('Decorators are not supported: call the function on the class or method'), { loc });
}

// An enum adds to any value that its name has, which must not be one from an earlier run.
function forgetEnums(text, tokens) {
  const names = tokens.filter((token, i) => i && tokens[i - 1].type === TokenType._enum && !token.isType && token.scopeDepth === 0);
  return names.map(({ start, end }) => `var ${text.slice(start, end)} = undefined;`).join('');
}

function emit(text, { tokens, scopes }) {
  if (text.includes('@')) refuseDecorators(tokens);
  const nameManager = new NameManager(text, tokens);
  const helperManager = new HelperManager(nameManager);
  const tokenProcessor = new TokenProcessor(text, tokens, false, true, helperManager);
  const imported = importedNames(tokenProcessor);
  if (imported.size) markShadowed(tokenProcessor, scopes, imported);
  const context = { tokenProcessor, scopes, nameManager, helperManager, importProcessor: null };
  const { code } = new Transformer(context, ['typescript'], false, { disableESTransforms: true }).transform();
  return text.includes('enum') ? code.replace(PROLOGUE, (prologue) => `${prologue};${forgetEnums(text, tokens)}`) : code;
}

module.exports = { part, parse: parseTypeScript, emit };
