"""What one build leaves for the next. It is pickled with the environment."""

from __future__ import annotations

from dataclasses import dataclass, field

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment


@dataclass
class LastBuild:
    generated: set[str] = field(default_factory=set)
    #: Of what each page's directives show. A page that was only heard has none.
    fingerprints: dict[str, str] = field(default_factory=dict)


def last_build(env: BuildEnvironment) -> LastBuild:
    found: LastBuild = vars(env).setdefault("opdocs_last_build", LastBuild())
    return found


def forget_page(app: Sphinx, env: BuildEnvironment, docname: str) -> None:
    last_build(env).fingerprints.pop(docname, None)
