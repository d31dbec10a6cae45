"""The settings that are proposed for one source."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from sphinxext_opdocs.survey.builds.extension import Defines
from sphinxext_opdocs.survey.file_choice import as_setting


@dataclass(frozen=True)
class Proposal:
    kind: str
    namespace: str
    #: Folders, files and globs.
    paths: list[Path]
    #: Names for the source, with the plainest first.
    names: list[str]
    #: The operators that were seen. There may be more.
    operators: frozenset[str]
    defines: Defines = field(default_factory=dict)

    def settings(self, name: str, base: Path) -> dict[str, object]:
        """The keys of a source called *name*, for a file in the folder *base*."""
        keys: dict[str, object] = {"kind": self.kind}
        if name != self.namespace:
            keys["namespace"] = self.namespace
        keys["path"] = [as_setting(path, base) for path in self.paths]
        if self.defines:
            keys["defines"] = dict(sorted(self.defines.items()))
        # A source with no operator left is an error.
        if self.operators and all(operator.startswith("_") for operator in self.operators):
            keys["private"] = True
        return keys


def named(proposals: list[Proposal], taken: Iterable[str]) -> dict[str, Proposal]:
    """Give each proposal the first of its names that no other wants, or that is its namespace."""
    wishes = Counter(name for proposal in proposals for name in set(proposal.names))
    namespaces = Counter((proposal.kind, proposal.namespace) for proposal in proposals)
    used = {name.lower() for name in taken}  # a name becomes a folder of pages
    by_name = {}
    for proposal in proposals:
        is_only = namespaces[proposal.kind, proposal.namespace] == 1
        own = [
            name
            for name in proposal.names
            if wishes[name] == 1 or (name == proposal.namespace and is_only)
        ]
        numbered = (f"{proposal.names[-1]}_{number}" for number in itertools.count(2))
        names = map(_valid_name, itertools.chain(own, proposal.names[-1:], numbered))
        name = next(name for name in names if name.lower() not in used)
        used.add(name.lower())
        by_name[name] = proposal
    return by_name


def _valid_name(name: str) -> str:
    return re.sub(r"[^\w.]+", "_", name).lstrip(".") or "operators"
