import pytest

from tests.engines.conftest import cheap_forks, how, process_pool  # noqa: F401


@pytest.fixture
def path(tmp_path):
    return tmp_path / "job.db"
