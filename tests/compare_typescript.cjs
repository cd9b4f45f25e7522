// compare_typescript.cjs TYPESCRIPT FILE...
// Strips each file with guest/js/lib/typescript.js and with tsc, and prints a line of JSON with the verdict.
'use strict';

const { readFileSync } = require('fs');
const { join } = require('path');

const [compiler, ...files] = process.argv.slice(2);
const ts = require(compiler);
const { SyntaxKind } = ts;

const modules = new Map();
function load(name) {
  if (!modules.has(name)) {
    const module = { exports: {} };
    const source = readFileSync(join(__dirname, '../guest/js/lib', `${name}.js`), 'utf8');
    new Function('module', 'exports', 'require', source)(module, module.exports, load);
    modules.set(name, module.exports);
  }
  return modules.get(name);
}

const parse = (text, kind) => ts.createSourceFile('file', text, ts.ScriptTarget.Latest, false, kind);
const isEmpty = (node) =>
  node.kind === SyntaxKind.EmptyStatement || node.kind === SyntaxKind.SemicolonClassElement ||
  (ts.isExportDeclaration(node) && node.exportClause?.elements?.length === 0);

// The syntax tree as words, without what means nothing.
function wordsOf(code) {
  const tree = parse(code, ts.ScriptKind.JS);
  const words = tree.parseDiagnostics.map(({ messageText }) => messageText);
  const visit = (node) => {
    if (isEmpty(node)) return;
    if (ts.isParenthesizedExpression(node)) return visit(node.expression);
    words.push(node.text ?? SyntaxKind[node.kind]);
    ts.forEachChild(node, visit);
    words.push(')');
  };
  tree.statements.forEach(visit);
  return words;
}

// Enums and namespaces get other code than tsc's, so the recorded cases compare what they do.
const makesObjects = (node) => ts.isEnumDeclaration(node) || ts.isModuleDeclaration(node) || ts.forEachChild(node, makesObjects);

function judge(file) {
  const source = readFileSync(file, 'utf8');
  const code = load('typescript').strip(source, file);
  if (code.split('\n').length !== source.split('\n').length) return 'its lines moved';
  if (makesObjects(parse(source, ts.ScriptKind.TS))) return 'read';
  const compilerOptions = { target: ts.ScriptTarget.ESNext, module: ts.ModuleKind.Preserve };
  const [ours, theirs] = [code, ts.transpileModule(source, { compilerOptions }).outputText].map(wordsOf);
  const at = [...ours, undefined].findIndex((word, i) => word !== theirs[i]);
  return at < 0 ? 'same' : [ours, theirs].map((words) => words.slice(Math.max(at - 10, 0), at + 10).join(' ')).join(' against ');
}

console.log(JSON.stringify(Object.fromEntries(files.map((file) => [file, judge(file)]))));
