"""usage: conformance_client.py URL. Makes the calls that the scenario lists, or else calls every tool."""

import os
import sys

import nacre

SCRIPT = """
const samples = {string: 'a', number: 2, integer: 2, boolean: true};
const sampleFor = ({properties = {}}) =>
    Object.fromEntries(Object.entries(properties).map(([key, {type}]) => [key, samples[type]]));
// The scenarios' nulls break their own schemas, so the gate would refuse them.
const context = JSON.parse(fs.readFileSync(0, 'utf8'), (key, value) => value ?? undefined);
const calls = context.toolCalls?.map(call => [`s.${call.name}`, call.arguments])
    ?? listTools().map(name => [name, sampleFor(getToolInfo(name).input_schema)]);
for (const [name, args] of calls) console.log(await tools[name](args));
"""

with nacre.Sandbox(mcpServers={"s": {"url": sys.argv[-1]}}, grants=[{"tool": "s.**"}]) as box:
    result = box.js(SCRIPT, stdin=os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
print(result.text(), file=sys.stderr)
sys.exit(result.exit_code)
