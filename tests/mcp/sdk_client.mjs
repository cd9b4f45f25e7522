// usage: node sdk_client.mjs PACKAGES (1 | 2) COMMAND [ARG...]. Uses a server through the official TypeScript SDK.
import { createRequire } from 'node:module';

const [packages, major, command, ...args] = process.argv.slice(2);
const require = createRequire(`${packages}/`);
const isOld = major === '1';
const { Client } = require(isOld ? '@modelcontextprotocol/sdk/client/index.js' : '@modelcontextprotocol/client');
const { StdioClientTransport } = require(
  isOld ? '@modelcontextprotocol/sdk/client/stdio.js' : '@modelcontextprotocol/client/stdio',
);

const client = new Client(
  { name: 'test', version: '1' },
  { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode: { pin: '2026-07-28' } } },
);
const elicit = isOld ? require('@modelcontextprotocol/sdk/types.js').ElicitRequestSchema : 'elicitation/create';
client.setRequestHandler(elicit, ({ params }) =>
  params.message.includes('good') ? { action: 'accept', content: { scope: 'once' } } : { action: 'decline' },
);
await client.connect(new StdioClientTransport({ command, args }));

const seen = [(await client.listTools()).tools.map((tool) => tool.name)];
for (const [name, given] of JSON.parse(require('node:fs').readFileSync(0, 'utf8'))) {
  const result = await client.callTool({ name, arguments: given });
  seen.push([result.isError, result.content[0].text]);
}
await client.close();
console.log(JSON.stringify(seen));
