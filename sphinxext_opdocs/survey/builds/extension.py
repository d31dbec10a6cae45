"""One separately built extension, in terms that every build system shares."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

#: The macro through which a build tells the C++ code the extension's name.
NAME_MACRO = "TORCH_EXTENSION_NAME"
_DEFINE_FLAG = re.compile(r"[-/]D([A-Za-z_]\w*)(?:=(.*))?")

#: Macros as the setting ``defines`` takes them: a value, True for 1, or False for "not set".
Defines = Mapping[str, str | bool]


@dataclass(frozen=True, eq=False)
class Extension:
    #: The dotted name that Python imports. It is empty if the build computes it.
    name: str
    build_file: Path
    files: frozenset[Path] = frozenset()
    include_folders: frozenset[Path] = frozenset()
    defines: Defines = field(default_factory=dict)

    @property
    def is_loaded_on_use(self) -> bool:
        """Whether the library's own code compiles it, as it does for a kernel on the side."""
        return self.build_file.suffix == ".py" and self.build_file.name != "setup.py"

    @property
    def short_name(self) -> str:
        """What the C++ code calls the extension: ``_C`` for ``mylib._C``."""
        return self.name.rpartition(".")[2]


def macros_in_flags(flags: Iterable[str]) -> dict[str, str | bool]:
    """The macros that a compiler's *flags* define."""
    matches = filter(None, map(_DEFINE_FLAG.fullmatch, flags))
    return {match[1]: True if match[2] in (None, "1") else match[2] for match in matches}
