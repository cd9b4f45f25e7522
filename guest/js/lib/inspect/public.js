// util.inspect as scripts see it.
'use strict';

const core = require('inspect');

function inspect(value, options, depth, colors) {
  if (options !== null && typeof options === 'object') return core.inspect(value, options);
  return core.inspect(value, {
    ...(typeof options === 'boolean' && { showHidden: options }),
    ...(depth !== undefined && { depth }),
    ...(colors !== undefined && { colors }),
  });
}

inspect.custom = core.CUSTOM;
Object.defineProperty(inspect, 'defaultOptions', {
  get: () => core.defaults,
  set: (options) => void Object.assign(core.defaults, options),
});
native.defineLazily(inspect, 'colors styles', (name) => require('inspect/colors')[name], true);

module.exports = inspect;
