// Ways to arrange the entries of an object other than one a line.
'use strict';

const { fitsLine } = require('inspect');
const { widthOf } = require('inspect/width');

const GAP = 2; // a comma and a space
const CHARACTER_ASPECT = 2.5;

// Aims at a square block. Returns 1 if the entries are too long or too uneven for columns.
function countColumns(walk, widths, entryCount) {
  const widest = widths.reduce((a, b) => Math.max(a, b), 0);
  const cell = widest + GAP;
  const total = widths.reduce((sum, width) => sum + width + GAP, 0);
  if (cell * 3 + walk.indent >= walk.breakLength || (total / cell <= 5 && widest > 6)) return 1;
  const typical = Math.max(cell - 3 - Math.sqrt(cell - total / entryCount), 1);
  const square = Math.round(Math.sqrt(CHARACTER_ASPECT * typical * widths.length) / typical);
  return Math.min(square, Math.floor((walk.breakLength - walk.indent) / cell), walk.compact * 4, 15);
}

// Returns rows of several entries each. A last "... more items" keeps a row of its own.
exports.arrange = (walk, entries, list) => {
  const cells = walk.maxArrayLength < entries.length ? entries.slice(0, -1) : entries;
  const widths = cells.map(widthOf);
  const columns = countColumns(walk, widths, entries.length);
  if (columns <= 1) return entries;
  const columnWidths = new Array(columns).fill(0);
  widths.forEach((width, i) => (columnWidths[i % columns] = Math.max(columnWidths[i % columns], width)));
  const alignsRight = entries.every((_, i) => typeof list[i] === 'number' || typeof list[i] === 'bigint');
  const rows = [];
  for (let start = 0; start < cells.length; start += columns) {
    const row = cells.slice(start, start + columns).map((cell, column, { length }) => {
      const padding = ' '.repeat(columnWidths[column] - widths[start + column]);
      const gap = column < length - 1 ? ', ' : '';
      return alignsRight ? padding + cell + gap : cell + (gap && gap + padding);
    });
    rows.push(row.join(''));
  }
  return cells === entries ? rows : [...rows, entries.at(-1)];
};

// The layout of `compact: true`.
exports.joinTightly = (walk, entries, { base, open, close }) => {
  const head = base ? `${open} ${base}` : open;
  if (fitsLine(walk, entries, 0, base)) return `${head} ${entries.join(', ')} ${close}`;
  const newline = `\n${' '.repeat(walk.indent)}  `;
  return `${head}${head.length === 1 ? ' ' : newline}${entries.join(`,${newline}`)} ${close}`;
};
