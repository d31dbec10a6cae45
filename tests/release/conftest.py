import shutil
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture
def released(site):
    """A copy of the released files, which a test may change."""
    return Path(shutil.copytree(HERE, site.root / "released"))
