"""usage: http_client.py MODE URL TOKEN CODE... Runs each in one session, with the Python SDK."""

import asyncio
import json
import sys

import httpx2
from mcp.client.streamable_http import streamable_http_client
from mcp.types import ElicitResult

from mcp import Client


async def decide(_, question):
    return (
        ElicitResult(action="accept", content={})
        if '"amount":5' in question.message
        else ElicitResult(action="decline")
    )


async def use(mode, url, token, *scripts):
    http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=60, trust_env=False)
    async with (
        http,
        Client(streamable_http_client(url, http_client=http), mode=mode, elicitation_callback=decide) as client,
    ):
        tools = [tool.name for tool in (await client.list_tools()).tools]
        texts = [(await client.call_tool("run", {"code": code, "session": "s"})).content[0].text for code in scripts]
        print(json.dumps({"version": client.protocol_version, "tools": tools, "texts": texts}))


asyncio.run(use(*sys.argv[1:]))
