import pytest

from detscore.distributed.connecting import client_of, local_cluster


@pytest.fixture(scope="package")
def client():
    """Two worker processes on loopback."""
    with local_cluster(2) as cluster, client_of(cluster) as client:
        yield client
