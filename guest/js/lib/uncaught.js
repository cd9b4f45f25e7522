// Describes what a script threw and did not catch.
'use strict';

function lineIn(stack, script) {
  for (const frame of stack) {
    const at = frame.lastIndexOf(`${script}:`);
    if (at > 0 && ' ('.includes(frame[at - 1])) return parseInt(frame.slice(at + script.length + 1), 10) | 0;
  }
  return 0;
}

// The script's own frames. Those of the library and of built-ins would only distract.
const framesOf = (stack) =>
  String(stack ?? '').split('\n').filter((line) => line.startsWith('    at ') && !/\((native\)$|nacre:)/.test(line));

// `thrownAt` is a stack or a line. It matters when the thrown value has no stack of its own.
exports.describe = (thrown, thrownAt, script) => {
  const isError = thrown instanceof Error;
  const kind = (isError && String(thrown.name)) || 'Error';
  const message = isError ? String(thrown.message) : require('inspect').format(thrown);
  let frames = isError ? framesOf(thrown.stack) : [];
  if (!frames.length) frames = typeof thrownAt === 'number' ? [`    at ${script}:${thrownAt}`] : framesOf(thrownAt);
  const heading = isError ? `${kind}: ${message}` : `Uncaught ${message}`;
  return [kind, message, lineIn(frames, script), `${[heading, ...frames].join('\n')}\n`];
};
