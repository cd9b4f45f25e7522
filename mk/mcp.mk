# MCP: the official SDKs and servers that the tests use.

HOST_OBJECTS += $(call objects,$(sort $(wildcard src/mcp/*.c)))
