from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


@dataclass
class ToolDefinition:
    """A tool as scripts see it. `parameters` is a JSON Schema, which every call must fit."""

    name: str
    description: str
    parameters: dict[str, Any] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        """In the form that MCP uses."""
        return {"name": self.name, "description": self.description, "inputSchema": self.parameters}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> ToolDefinition:
        return cls(data["name"], data["description"], data.get("inputSchema", data.get("parameters", {})))
