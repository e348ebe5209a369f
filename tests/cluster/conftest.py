import pytest

from tests.cluster.support import local_cluster


@pytest.fixture(scope="package")
def client():
    with local_cluster(3) as client:
        yield client
