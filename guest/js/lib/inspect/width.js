// How many columns text takes in a terminal.
'use strict';

const ESCAPE_SEQUENCE = /[\x1b\x9b](?:\][^\x07\x1b]*(?:\x07|\x1b\\)|[[()#;?]*(?:\d{1,4}(?:;\d{0,4})*)?[\dA-PR-TZcf-nq-uy=><~])/g;

const stripColors = (text) => text.replace(ESCAPE_SEQUENCE, '');

function widthOf(text) {
  if (/^[ -~]*$/.test(text)) return text.length;
  return require('inspect/wide').widthOf(stripColors(text).normalize('NFC'));
}

module.exports = { stripColors, widthOf };
