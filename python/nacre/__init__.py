"""Run a model's code in WebAssembly, in this process, with the tools that it was granted and nothing else.

with nacre.Sandbox(tools=[get_weather]) as box:
    result = box.js("return await get_weather({city: 'Oslo'})")
"""

from ._calls import CallContext, current_call
from ._decisions import ApprovalRequest, Decision
from ._native import VERSION as __version__
from ._native import ConfigError, Error, StaleRevision, WorkspaceLocked
from ._output import Output
from ._result import CallRecord, Failure, Result, Usage
from ._sandbox import Sandbox

__all__ = [
    "ApprovalRequest",
    "CallContext",
    "CallRecord",
    "ConfigError",
    "Decision",
    "Error",
    "Failure",
    "Output",
    "Result",
    "Sandbox",
    "StaleRevision",
    "Usage",
    "WorkspaceLocked",
    "__version__",
    "current_call",
]
