"""`make test` installs the frameworks, and so does asking for these tests by their folder's name."""

import os
from importlib.util import find_spec

os.environ.update(
    LANGSMITH_TRACING="false",
    LANGSMITH_TRACING_V2="false",
    LANGCHAIN_TRACING="false",
    LANGCHAIN_TRACING_V2="false",
    OPENAI_AGENTS_DISABLE_TRACING="1",
    LOGFIRE_SEND_TO_LOGFIRE="false",
    PYDANTIC_AI_NO_BANNER="1",
)


def pytest_ignore_collect(collection_path, config):
    """A part of the tests, chosen by -k, does not need them. The whole fails without them."""
    return True if config.option.keyword and not find_spec("langchain") else None
