"""Using Sphinx outside ``sphinx-build``."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sphinx.config import Config
from sphinx.util.docutils import docutils_namespace, patch_docutils
from sphinx.util.tags import Tags


def run_conf(conf: Path) -> dict[str, Any]:
    """The names that *conf* sets."""
    return Config.read(conf.parent, overrides={}, tags=Tags())._raw_config


@contextlib.contextmanager
def docutils_prepared(conf_folder: Path) -> Iterator[None]:
    """An application has to be made and used inside this."""
    with patch_docutils(conf_folder), docutils_namespace():
        yield
