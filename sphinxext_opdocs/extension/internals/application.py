"""Making and running a Sphinx application."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.builders import Builder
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


def around_each_build(
    app: Sphinx, context: Callable[[], contextlib.AbstractContextManager[None]]
) -> None:
    """No event can do this: ``build-finished`` is skipped on ``SystemExit`` and on Ctrl-C."""
    build = app.build

    def build_in_context(*args: Any, **kwargs: Any) -> None:
        with context():
            build(*args, **kwargs)

    vars(app)["build"] = build_in_context


def html_tags(builder: Builder) -> Tags:
    """The user's tags, with those that an HTML build would have in place of this builder's."""
    own = (builder.name, builder.format, f"builder_{builder.name}", f"format_{builder.format}")
    users = (tag for tag in builder.tags if tag not in own)
    return Tags([*users, "html", "builder_html", "format_html"])
