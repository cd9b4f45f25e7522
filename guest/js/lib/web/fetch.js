'use strict';

module.exports = async function fetch(input) {
  const message = `fetch failed: no network was granted, so ${input?.url ?? input} cannot be reached; listTools() shows what was`;
  throw Object.assign(new TypeError(message), { code: 'ERR_NOT_AVAILABLE' });
};
