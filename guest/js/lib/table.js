// console.table.
'use strict';

const { inspect } = require('inspect');
const { widthOf } = require('inspect/width');

function showCell(value) {
  const isLarge = value !== null && typeof value === 'object' && !Array.isArray(value) && Object.keys(value).length > 2;
  return inspect(value, { depth: isLarge ? -1 : 0, maxArrayLength: 3, breakLength: Infinity });
}

// `columns` is a list of [heading, cells].
function render(columns) {
  const height = columns[0][1].length;
  const rows = [columns.map(([heading]) => heading)];
  for (let i = 0; i < height; i++) rows.push(columns.map(([, cells]) => cells[i] ?? ''));
  const widths = columns.map((_, i) => rows.reduce((widest, row) => Math.max(widest, widthOf(row[i])), 0));
  const rule = (left, middle, right) => left + widths.map((width) => '─'.repeat(width + 2)).join(middle) + right;
  const [head, ...body] = rows.map((row) => `│ ${row.map((cell, i) => cell + ' '.repeat(widths[i] - widthOf(cell))).join(' │ ')} │`);
  return [rule('┌', '┬', '┐'), head, rule('├', '┼', '┤'), ...body, rule('└', '┴', '┘')].join('\n');
}

function iterationColumns(data, kind) {
  let items = [...(kind.endsWith('Iterator') ? [] : data)];
  let isKeyed = kind === 'Map';
  if (kind.endsWith('Iterator')) {
    const [isOfEntries, ...left] = native.peek(data);
    isKeyed = isOfEntries && kind === 'Map Iterator';
    items = isKeyed ? Array.from({ length: left.length / 2 }, (_, i) => left.slice(2 * i, 2 * i + 2)) : left;
  }
  const index = ['(iteration index)', items.map((_, i) => String(i))];
  if (!isKeyed) return [index, ['Values', items.map(showCell)]];
  return [index, ['Key', items.map(([key]) => showCell(key))], ['Values', items.map(([, value]) => showCell(value))]];
}

function propertyColumns(data, wanted) {
  const keys = Object.keys(data);
  const cells = { __proto__: null };
  const primitives = [];
  keys.forEach((key, row) => {
    const item = data[key];
    const isObject = Object(item) === item;
    if (!isObject && !wanted) primitives[row] = showCell(item);
    for (const column of wanted ?? (isObject ? Object.keys(item) : [])) {
      (cells[column] ??= [])[row] = isObject && Object.hasOwn(item, column) ? showCell(item[column]) : '';
    }
  });
  return [['(index)', keys], ...Object.entries(cells), ...(primitives.length ? [['Values', primitives]] : [])];
}

exports.draw = (data, wanted) => {
  if (wanted !== undefined && !Array.isArray(wanted)) throw require('errors').badType('properties', 'an instance of Array', wanted);
  const kind = native.kind(data);
  return render(/^(Map|Set)/.test(kind) ? iterationColumns(data, kind) : propertyColumns(data, wanted));
};
