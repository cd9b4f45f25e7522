// The way from console.log to a descriptor, once groups or process.stdout are in use.
'use strict';

// `streams` has process.stdout and process.stderr by descriptor, if the script has asked for them.
const state = native.perRun(() => ({ indent: '', streams: [] }));

const indented = (text, indent) => (indent ? indent + text.replaceAll('\n', `\n${indent}`) : text);

native.printLine = (fd, ...values) => {
  const { indent, streams } = state();
  // Scripts capture what is logged by replacing `write`.
  const isCaptured = streams[fd] && Object.hasOwn(streams[fd], 'write');
  if (!indent && !isCaptured) return native.print(fd, ...values);
  const text = indented(values.map(String).join(' '), indent);
  return void (isCaptured ? streams[fd].write(`${text}\n`) : native.print(fd, text));
};

module.exports = { state, indented };
