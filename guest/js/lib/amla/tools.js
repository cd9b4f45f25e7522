// The tools of nacre.amla. They all go through one tool of Nacre's, whose grants judge the name and the arguments, so
// nothing here has any authority. python/nacre/amla/runtime/_gate.py is the other side.
'use strict';

const info = native.toolInfo('amla.explain');
if (!info) throw new Error('nacre:amla works only in a sandbox that nacre.amla made');

// Each has the `name` it was registered under, the `id` that capabilities match, and its `global`.
exports.catalog = info.input_schema.catalog;

const FAILURE = /^CallFailure: /;

// Resolves to the result, or to Amla's words for why there is none.
exports.attempt = async function attempt(id, params) {
  const request = { path: String(id).split('/'), params: params ?? {} };
  try {
    return { value: JSON.parse(await native.callTool('amla.call', request)) };
  } catch (error) {
    if (error.code === 'failed') return { problem: error.message.replace(FAILURE, '') };
    const reason = await native.callTool('amla.explain', request).catch(() => null);
    return { problem: reason ?? `${error.code}: ${error.message.replaceAll('amla.call', id).replaceAll('params.', '')}` };
  }
};

exports.call = async function call(id, params) {
  const { value, problem } = await exports.attempt(id, params);
  if (problem !== undefined) throw new Error(`tool call '${id}' failed: ${problem}`);
  return value;
};
