import pytest

pytest.register_assert_rewrite("serve.served")

from serve.served import Server  # noqa: E402


@pytest.fixture
def start(tmp_path):
    """Starts servers. Each must also stop cleanly."""
    started = []

    def start_one(*options, **config):
        started.append(Server(tmp_path, *options, **config))
        return started[-1]

    yield start_one
    for server in started:
        server.stop()


@pytest.fixture
def server(start):
    return start()
