// Describes what a script threw and did not catch.
'use strict';

function lineIn(stack, script) {
  for (const frame of stack) {
    const at = frame.lastIndexOf(`${script}:`);
    if (at > 0 && ' ('.includes(frame[at - 1])) return parseInt(frame.slice(at + script.length + 1), 10) | 0;
  }
  return 0;
}

const framesOf = (stack) => String(stack ?? '').split('\n').filter((line) => line.startsWith('    at '));

function causesOf(error) {
  const lines = [];
  for (let { cause } = error; cause !== undefined && lines.length < 5; cause = cause?.cause) {
    lines.push(`Caused by ${cause instanceof Error ? cause : require('inspect').inspect(cause)}`);
  }
  return lines;
}

// `thrownAt` is a stack or a line. It matters when the thrown value has no stack of its own.
exports.describe = (thrown, thrownAt, script) => {
  const isError = thrown instanceof Error;
  const kind = (isError && String(thrown.name)) || 'Error';
  const message = isError ? String(thrown.message) : require('inspect').format(undefined, [thrown]);
  let frames = isError ? framesOf(thrown.stack) : [];
  if (!frames.length) frames = typeof thrownAt === 'number' ? [`    at ${script}:${thrownAt}`] : framesOf(thrownAt);
  const heading = isError ? `${kind}: ${message}` : `Uncaught ${message}`;
  const hint = kind === 'SyntaxError' || kind === 'ReferenceError' ? require('hints').hintFor(thrown, script) : undefined;
  const notes = [...(isError ? causesOf(thrown) : []), ...(hint ? [hint] : [])];
  return [kind, hint ? `${message}. ${hint}` : message, lineIn(frames, script), `${[heading, ...frames, ...notes].join('\n')}\n`];
};
