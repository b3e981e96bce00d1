import pytest

from detscore.distributed.cluster import connected


@pytest.fixture(scope="package")
def client():
    """Two worker processes on loopback."""
    with connected(None, 2, None) as client:
        yield client
