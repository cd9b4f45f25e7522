// Finding out which tools were granted.
'use strict';

// Returns the names of the tools whose name or description has every word of the query.
exports.listTools = function listTools(query = '') {
  const words = String(query).toLowerCase().split(/[\s*]+/);
  const matches = (tool) => words.every((word) => `${tool.name} ${tool.description}`.toLowerCase().includes(word));
  return native.allTools().filter(matches).map((tool) => tool.name);
};

exports.getToolInfo = function getToolInfo(name) {
  return native.toolInfo(name);
};
