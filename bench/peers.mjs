// The peers that run in Node. usage: peers.mjs FOLDER WORK < ARGUMENT. FOLDER has their node_modules.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';

const [folder, name] = process.argv.slice(2);
const require = createRequire(`${folder}/`);
const quickjs = () => require('quickjs-emscripten').getQuickJS();

function load(name) {
  const entry = JSON.parse(readFileSync(`${folder}/node_modules/${name}/package.json`)).exports['.'].import;
  return import(pathToFileURL(`${folder}/node_modules/${name}/${entry.default ?? entry}`));
}

// Gives [seconds for each unit, the answer]. The first two passes let V8 optimise.
async function timed(work, repeats, units = 1) {
  let best = Infinity, answer;
  for (let pass = 0; pass < 3; pass++) {
    const start = performance.now();
    for (let i = 0; i < repeats; i++) {
      answer = work();
      if (answer instanceof Promise) answer = await answer;
    }
    best = Math.min(best, (performance.now() - start) / 1000 / repeats / units);
  }
  return [best, answer];
}

const evaluate = (context, code) => context.unwrapResult(context.evalCode(code)).consume(context.dump);

const works = {
  async 'emscripten-script'(source) {
    const context = (await quickjs()).newContext();
    return JSON.parse(evaluate(context, `var printed, print = (text) => { printed = text };${source};printed`));
  },
  async 'emscripten-start'(code) {
    const engine = await quickjs();
    return timed(() => {
      const context = engine.newContext(), answer = evaluate(context, code);
      context.dispose();
      return answer;
    }, 500);
  },
  async 'run-start'(code) {
    const { run } = await load('run');
    return timed(async () => (await run({ source: `return ${code}` })).value, 20);
  },
  async 'run-calls'([source, count]) {
    const { run } = await load('run');
    const options = { source: `const add = tools.add; ${source}`, hostFunctions: { tools: { add: ({ a, b }) => a + b } } };
    return timed(async () => (await run(options)).value, 1, count);
  },
  // Gives [seconds, output] for each case.
  async 'just-bash'(cases) {
    const { Bash } = await load('just-bash');
    const results = [];
    for (let pass = 0; pass < 2; pass++) {
      results.length = 0;
      for (const { script, files } of cases) {
        const start = performance.now();
        const placed = Object.entries(files ?? {}).map(([path, text]) => [`/workspace/${path}`, text]);
        const bash = new Bash({ cwd: '/workspace', files: Object.fromEntries(placed) });
        const { stdout } = await bash.exec(script).catch(() => ({ stdout: null }));
        results.push([(performance.now() - start) / 1000, stdout]);
      }
    }
    return results;
  },
};

const result = await works[name](JSON.parse(readFileSync(0, 'utf8')));
process.stdout.write(JSON.stringify(result), () => process.exit());
