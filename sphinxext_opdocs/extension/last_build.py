"""What one build leaves for the next. It is pickled with the environment."""

from __future__ import annotations

from dataclasses import dataclass, field

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment


@dataclass
class LastBuild:
    """The state that tells the next build which pages are up to date."""

    #: The names of the generated pages.
    generated: set[str] = field(default_factory=set)
    #: A digest of what each page's directives show. A page has none until its second reading.
    fingerprints: dict[str, str] = field(default_factory=dict)


def last_build(env: BuildEnvironment) -> LastBuild:
    """Return the state that is kept on *env*. A new environment gets an empty one."""
    found: LastBuild = vars(env).setdefault("opdocs_last_build", LastBuild())
    return found


def forget_page(app: Sphinx, env: BuildEnvironment, docname: str) -> None:
    """Drop the fingerprint of a page whose doctree Sphinx discards, so that it is filled again."""
    last_build(env).fingerprints.pop(docname, None)
