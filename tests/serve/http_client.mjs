// usage: node http_client.mjs PACKAGES (1 | 2) URL TOKEN CODE... Runs each in one session, with the TypeScript SDK.
import { createRequire } from 'node:module';

const [packages, major, url, token, ...scripts] = process.argv.slice(2);
const load = createRequire(`${packages}/`);
const old = (file) => load(`@modelcontextprotocol/sdk/${file}.js`);
const sdk =
  major === '1'
    ? { ...old('client/index'), ...old('client/streamableHttp'), question: old('types').ElicitRequestSchema }
    : { ...load('@modelcontextprotocol/client'), question: 'elicitation/create' };

const options = { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode: { pin: '2026-07-28' } } };
const client = new sdk.Client({ name: 'test', version: '1' }, options);
client.setRequestHandler(sdk.question, ({ params }) =>
  params.message.includes('"amount":5') ? { action: 'accept', content: {} } : { action: 'decline' },
);
const requestInit = { headers: { Authorization: `Bearer ${token}` } };
const transport = new sdk.StreamableHTTPClientTransport(new URL(url), { requestInit });
await client.connect(transport);

const tools = (await client.listTools()).tools.map(({ name }) => name);
const texts = [];
for (const code of scripts)
  texts.push((await client.callTool({ name: 'run', arguments: { code, session: 's' } })).content[0].text);
console.log(JSON.stringify({ version: transport.protocolVersion, tools, texts }));
await transport.terminateSession();
await client.close();
