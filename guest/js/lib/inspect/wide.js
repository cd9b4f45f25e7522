// The width of text beyond ASCII: East Asian characters and emoji take two columns, and marks none.
'use strict';

const NONE = /[\p{Cc}\p{Cf}\p{Me}\p{Mn}\p{Emoji_Modifier}]/u;
const DOUBLE =
  /[\p{Emoji_Presentation}\u1100-\u115f\u2329\u232a\u2e80-\u303e\u3040-\u3247\u3250-\u4dbf\u4e00-\ua4c6\ua960-\ua97c\uac00-\ud7a3\uf900-\ufaff\ufe10-\ufe19\ufe30-\ufe6b\uff01-\uff60\uffe0-\uffe6\u{1b000}-\u{1b2ff}\u{1f200}-\u{1f251}\u{20000}-\u{3fffd}]/u;

exports.widthOf = (text) => {
  let width = 0;
  for (const character of text) if (character === '\xad' || !NONE.test(character)) width += DOUBLE.test(character) ? 2 : 1;
  return width;
};
