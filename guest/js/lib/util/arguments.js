// util.parseArgs.
'use strict';

const errors = require('errors');

const refuse = (code, message) => errors.coded(TypeError, `ERR_PARSE_ARGS_${code}`, message);

function* tokenize(args, options) {
  const longName = (letter) => Object.keys(options).find((name) => options[name].short === letter) ?? letter;
  let index = 0;
  // Takes the next argument as the value, if one is needed.
  const option = (name, rawName, inline) => {
    const token = { kind: 'option', name, rawName, index, value: inline, inlineValue: inline === undefined ? undefined : true };
    const takesNext = inline === undefined && options[name]?.type === 'string' && index + 1 < args.length;
    return takesNext ? { ...token, value: args[++index], inlineValue: false } : token;
  };
  for (let hasEnded = false; index < args.length; index++) {
    const arg = args[index];
    if (hasEnded || !/^-./.test(arg)) {
      yield { kind: 'positional', index, value: arg };
    } else if (arg === '--') {
      hasEnded = true;
      yield { kind: 'option-terminator', index };
    } else if (arg.startsWith('--')) {
      const [, name, inline] = /^--(.[^=]*)(?:=(.*))?$/s.exec(arg);
      yield option(name, `--${name}`, inline);
    } else {
      for (let at = 1, inline; at < arg.length && inline === undefined; at++) {
        if (options[longName(arg[at])]?.type === 'string') inline = arg.slice(at + 1) || undefined;
        yield option(longName(arg[at]), `-${arg[at]}`, inline);
      }
    }
  }
}

function checkUse({ name, rawName, value, inlineValue }, option, allowPositionals) {
  if (!option) {
    const advice = `. To specify a positional argument starting with a '-', place it at the end of the command after '--', as in '-- ${JSON.stringify(rawName)}`;
    throw refuse('UNKNOWN_OPTION', `Unknown option '${rawName}'${allowPositionals ? advice : ''}`);
  }
  const names = `${option.short ? `-${option.short}, ` : ''}--${name}`;
  if (option.type === 'string' && value === undefined) throw refuse('INVALID_OPTION_VALUE', `Option '${names} <value>' argument missing`);
  if (option.type === 'boolean' && value !== undefined) throw refuse('INVALID_OPTION_VALUE', `Option '${names}' does not take an argument`);
  if (inlineValue === false && /^-./.test(value)) {
    const example = rawName.startsWith('--') ? `'${rawName}=-XYZ'` : `'--${name}=-XYZ' or '${rawName}-XYZ'`;
    const advice = `Did you forget to specify the option argument for '${rawName}'?\nTo specify an option argument starting with a dash use ${example}.`;
    throw refuse('INVALID_OPTION_VALUE', `Option '${rawName}' argument is ambiguous.\n${advice}`);
  }
}

function defaultArguments() {
  return require('node/process').argv.slice(native.scriptName() === '[eval]' ? 1 : 2);
}

exports.parseArgs = ({ args = defaultArguments(), strict = true, allowPositionals = !strict, allowNegative, tokens: wantsTokens, ...config } = {}) => {
  const options = { __proto__: null, ...config.options };
  for (const [name, { type }] of Object.entries(options)) {
    if (type !== 'string' && type !== 'boolean') throw errors.badType(`options.${name}.type`, "('string|boolean')", type);
  }
  const tokens = [...tokenize(args, options)];
  const values = { __proto__: null };
  const positionals = tokens.filter(({ kind }) => kind === 'positional').map(({ value }) => value);
  for (const token of tokens) {
    if (token.kind === 'positional' && !allowPositionals) {
      throw refuse('UNEXPECTED_POSITIONAL', `Unexpected argument '${token.value}'. This command does not take positional arguments`);
    }
    if (token.kind !== 'option') continue;
    const isNegated = allowNegative && token.name.startsWith('no-') && token.value === undefined && !options[token.name];
    if (isNegated) token.name = token.name.slice('no-'.length);
    if (strict) checkUse(token, options[token.name], allowPositionals);
    const value = token.value ?? !isNegated;
    values[token.name] = options[token.name]?.multiple ? [...(values[token.name] ?? []), value] : value;
  }
  for (const name in options) if (options[name].default !== undefined) values[name] ??= options[name].default;
  return { values, positionals, ...(wantsTokens && { tokens }) };
};
