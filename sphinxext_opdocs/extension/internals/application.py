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
    """Run the ``conf.py`` at *conf*, and return the names that it sets."""
    return Config.read(conf.parent, overrides={}, tags=Tags())._raw_config


@contextlib.contextmanager
def docutils_prepared(conf_folder: Path) -> Iterator[None]:
    """Patch docutils as ``sphinx-build`` does. Make and use an application only inside this."""
    with patch_docutils(conf_folder), docutils_namespace():
        yield


def around_each_build(
    app: Sphinx, context: Callable[[], contextlib.AbstractContextManager[None]]
) -> None:
    """Run every build of *app* inside a new *context*.

    No pair of events can do this, because ``build-finished`` is skipped on ``SystemExit`` and on
    Ctrl-C.
    """
    build = app.build

    def build_in_context(*args: Any, **kwargs: Any) -> None:
        with context():
            build(*args, **kwargs)

    vars(app)["build"] = build_in_context


def html_tags(builder: Builder) -> Tags:
    """Return the tags of an HTML build: the user's, with HTML's in place of this builder's own."""
    own = (builder.name, builder.format, f"builder_{builder.name}", f"format_{builder.format}")
    user_tags = [tag for tag in builder.tags if tag not in own]
    return Tags([*user_tags, "html", "builder_html", "format_html"])
