"""usage: sdk_client.py MODE COMMAND [ARG...]. Uses a server through the official Python SDK."""

import asyncio
import json
import sys

from mcp.types import ElicitResult

from mcp import Client, StdioServerParameters


async def answer(context, params):
    if "good" in params.message:
        return ElicitResult(action="accept", content={"scope": "once"})
    return ElicitResult(action="decline")


async def main(mode, command, *args):
    server = StdioServerParameters(command=command, args=list(args))
    async with Client(server, mode=mode, elicitation_callback=answer) as client:
        assert client.protocol_version == ("2025-11-25" if mode == "legacy" else "2026-07-28")
        seen = [[tool.name for tool in (await client.list_tools()).tools]]
        for name, arguments in json.load(sys.stdin):
            result = await client.call_tool(name, arguments)
            seen.append([result.is_error, result.content[0].text])
    print(json.dumps(seen))


asyncio.run(main(*sys.argv[1:]))
