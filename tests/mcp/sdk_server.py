"""usage: sdk_server.py (stdio | json | events). A server on the official Python SDK. Over HTTP it prints its port."""

import socket
import sys
from typing import Annotated

import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from pydantic import BaseModel, Field

server = MCPServer("test", log_level="ERROR")


class Report(BaseModel):
    region: str
    revision: str


@server.tool()
def report(region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})], ctx: Context) -> Report:
    return Report(region=region, revision=ctx.protocol_version)


@server.tool()
async def grow(ctx: Context) -> None:
    server.add_tool(lambda: "grown", name="branch")
    await ctx.notify_tools_changed()


if sys.argv[1] == "stdio":
    server.run()
else:
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    app = server.streamable_http_app(json_response=sys.argv[1] == "json")
    uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
