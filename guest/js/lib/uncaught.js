// Describes what a script threw and did not catch.
'use strict';

function lineIn(stack, script) {
  for (const frame of stack) {
    const at = frame.lastIndexOf(`${script}:`);
    if (at > 0 && ' ('.includes(frame[at - 1])) return parseInt(frame.slice(at + script.length + 1), 10) | 0;
  }
  return 0;
}

// <input> is the text that JSON.parse was given.
const framesOf = (stack) => String(stack ?? '').split('\n').filter((line) => /^ {4}at (?!<input>:)/.test(line));

const showBriefly = (value) => (value instanceof Error ? value : require('inspect').inspect(value));

function causesOf(error) {
  const lines = [];
  for (let { cause } = error; cause !== undefined && lines.length < 5; cause = cause?.cause) {
    lines.push(`Caused by ${showBriefly(cause)}`);
  }
  const members = error instanceof AggregateError && Array.isArray(error.errors) ? error.errors.slice(0, 5) : [];
  return [...lines, ...members.map((member) => `Including ${showBriefly(member)}`)];
}

// `thrownAt` is a stack or a line. It matters when the thrown value has no frame in the script.
exports.describe = (thrown, thrownAt, script) => {
  const isError = thrown instanceof Error;
  const kind = (isError && String(thrown.name)) || 'Error';
  const message = isError ? String(thrown.message) : require('inspect').format(undefined, [thrown]);
  const frames = isError ? framesOf(thrown.stack) : [];
  if (!lineIn(frames, script)) {
    const later = typeof thrownAt === 'number' ? [`    at ${script}:${thrownAt}`] : framesOf(thrownAt);
    frames.push(...later.filter((frame) => !frames.includes(frame)));
  }
  const heading = isError ? `${kind}: ${message}` : `Uncaught ${message}`;
  const hint = kind === 'SyntaxError' || kind === 'ReferenceError' ? require('hints').hintFor(thrown, script) : undefined;
  const notes = [...(isError ? causesOf(thrown) : []), ...(hint ? [hint] : [])];
  return [kind, hint ? `${message}. ${hint}` : message, lineIn(frames, script), `${[heading, ...frames, ...notes].join('\n')}\n`];
};
