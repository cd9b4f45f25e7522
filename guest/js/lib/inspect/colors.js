// util.inspect.colors and util.inspect.styles.
'use strict';

const colors = {
  __proto__: null,
  reset: [0, 0], bold: [1, 22], dim: [2, 22], italic: [3, 23], underline: [4, 24], blink: [5, 25], inverse: [7, 27],
  hidden: [8, 28], strikethrough: [9, 29], doubleunderline: [21, 24], framed: [51, 54], overlined: [53, 55],
  gray: [90, 39], grey: [90, 39], bgGray: [100, 49], bgGrey: [100, 49],
};
['black', 'red', 'green', 'yellow', 'blue', 'magenta', 'cyan', 'white'].forEach((name, i) => {
  const background = `bg${name[0].toUpperCase()}${name.slice(1)}`;
  colors[name] = [30 + i, 39];
  colors[`${name}Bright`] = [90 + i, 39];
  colors[background] = [40 + i, 49];
  colors[`${background}Bright`] = [100 + i, 49];
});

const styles = {
  __proto__: null,
  special: 'cyan', number: 'yellow', bigint: 'yellow', boolean: 'yellow', undefined: 'grey', null: 'bold',
  string: 'green', symbol: 'green', date: 'magenta', regexp: 'red', module: 'underline',
};

const paint = (text, color) => (color ? `\x1b[${color[0]}m${text}\x1b[${color[1]}m` : text);

module.exports = { colors, styles, paint, stylize: (text, style) => paint(text, colors[styles[style]]) };
