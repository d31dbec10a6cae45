import os
from pathlib import Path

import pytest
from hypothesis import settings
from sites import Site

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    for item in items:
        if {"site", "shared"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path / "a project")


@pytest.fixture
def shared():
    folder = os.environ.get("OPDOCS_SHARED")
    if not folder:
        pytest.skip("OPDOCS_SHARED does not name the folder of real declaration files")
    return Path(folder)
