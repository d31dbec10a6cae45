"""What the rest of the program knows of a kind of source."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Literal

from sphinxext_opdocs.model import Conventions
from sphinxext_opdocs.sources.common.reader_spec import ReaderSpec


@dataclass(frozen=True)
class Kind:
    """One value of the setting ``kind``. Each kind's ``__init__`` makes one, named ``KIND``."""

    #: The name of the kind's package, whose module ``reader`` has ``read(spec) -> Library``.
    package: str
    #: The class that declares its settings.
    spec: type[ReaderSpec]
    #: What each of its operators gets as ``Operator.conventions``.
    conventions: Conventions
    #: A regular expression that matches a line in files of this kind. When another kind fails to
    #: read such a file, the error suggests this one.
    file_pattern: str = ""
    #: When its operators are run to find their dtypes. "on request" needs the setting ``probe``,
    #: and "with a runtime" needs ``runtime``.
    measured: Literal["by default", "on request", "with a runtime"] = "on request"
    #: The settings that its reader ignores, so that they only make sense together with ``probe``.
    only_for_measuring: tuple[str, ...] = ()
    #: Whether Python wrappers are found by importing them. Otherwise its reader finds them itself.
    imports_wrappers: bool = True

    def recognizes(self, text: str) -> bool:
        """Whether *text* looks like a file of this kind."""
        return bool(self.file_pattern and re.search(self.file_pattern, text, re.MULTILINE))
