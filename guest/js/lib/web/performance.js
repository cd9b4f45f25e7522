// The global `performance`.
'use strict';

let entries = [];

class PerformanceEntry {
  constructor(name, entryType, startTime, duration, detail = null) {
    entries.push(Object.assign(this, { name: `${name}`, entryType, startTime, duration, detail }));
  }

  toJSON() {
    return { ...this };
  }
}
class PerformanceMark extends PerformanceEntry {}
class PerformanceMeasure extends PerformanceEntry {}

function timeOf(mark) {
  if (typeof mark !== 'string') return mark;
  const entry = entries.findLast(({ name, entryType }) => name === mark && entryType === 'mark');
  if (!entry) throw new DOMException(`The "${mark}" performance mark has not been set`, 'SyntaxError');
  return entry.startTime;
}

function measure(name, first, endMark) {
  const { start, end = endMark, duration, detail } = Object(first) === first ? first : { start: first };
  const endTime = timeOf(end) ?? (start !== undefined && duration !== undefined ? timeOf(start) + duration : native.now());
  const startTime = timeOf(start) ?? (duration === undefined ? 0 : endTime - duration);
  return new PerformanceMeasure(name, 'measure', startTime, endTime - startTime, detail);
}

const matches = (entry, name, type) => (name === undefined || entry.name === name) && (type === undefined || entry.entryType === type);
const find = (name, type) => entries.filter((entry) => matches(entry, name, type)).sort((a, b) => a.startTime - b.startTime);
const clear = (type) => (name) => void (entries = entries.filter((entry) => !matches(entry, name, type)));

module.exports = {
  now: () => native.now(),
  timeOrigin: Date.now() - native.now(),
  mark: (name, { startTime = native.now(), detail } = {}) => new PerformanceMark(name, 'mark', startTime, 0, detail),
  measure,
  getEntries: () => find(),
  getEntriesByName: find,
  getEntriesByType: (type) => find(undefined, type),
  clearMarks: clear('mark'),
  clearMeasures: clear('measure'),
};
