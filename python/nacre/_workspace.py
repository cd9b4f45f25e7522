"""The keyword workspace=, and publishing after a run."""

from __future__ import annotations

import os
from collections.abc import Mapping

from ._config import to_json
from ._native import Box, ConfigError, Done, Error
from ._result import Result

_AFTER_RUNS = ("success", "always")


def open_workspace(box: Box, workspace: object) -> bool:
    """Gives whether runs may publish by themselves. The box is closed after a failure."""
    try:
        settings = dict(workspace) if isinstance(workspace, Mapping) else {"url": workspace}
        url = settings.pop("url", None)
        if not isinstance(url, str | os.PathLike):
            raise ConfigError('workspace must be a folder, "s3://BUCKET/PREFIX", or a mapping with one as its "url"')
        box.open_workspace(os.fsencode(url), to_json(settings, "a workspace's settings"))
    except BaseException:
        box.close()
        raise
    return settings.get("publish") in _AFTER_RUNS


def publish_run(box: Box, done: Done) -> None:
    """The run has had its effects, so a failure to publish carries its result."""
    try:
        box.finish_run(done.status)
    except Error as problem:
        problem.result = Result(done)
        raise
