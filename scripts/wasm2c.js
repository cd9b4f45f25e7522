// usage: node wasm2c.js PATH_OF_WASM2C ARGS...
// wabt's npm build has a stack of 64 KiB, which the nested blocks of an interpreter overflow. Run it with its stack
// moved to the top of a memory that its heap comes nowhere near filling.
'use strict';

const { readFileSync } = require('node:fs');

const MEMORY_BYTES = 2 ** 31 - 2 ** 20;

const [program] = process.argv.splice(2, 1);
const source = readFileSync(program, 'utf8').replace(/^#!.*/, '');
const moveStack = `
  Module.onRuntimeInitialized = () => {
    _emscripten_resize_heap(${MEMORY_BYTES});
    stackAlloc(stackAlloc(0) - ${MEMORY_BYTES});
  };`;
new Function('require', '__filename', '__dirname', `${source};${moveStack}`)(require, program, '.');
