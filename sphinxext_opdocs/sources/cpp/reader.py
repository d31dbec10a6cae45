"""``TORCH_LIBRARY`` definitions, read without a compiler."""

from __future__ import annotations

import re

from sphinxext_opdocs.model import Library, Location
from sphinxext_opdocs.sources.common.spec import ReaderSpec
from sphinxext_opdocs.sources.cpp.registry import Registry
from sphinxext_opdocs.sources.cpp.scanner import Scanner
from sphinxext_opdocs.sources.cpp.tokens import Macros, tokenize
from sphinxext_opdocs.support.files import read_text
from sphinxext_opdocs.support.limits import check_count

_RELEVANT = re.compile(r"TORCH_LIBRARY|RegisterOperators|Library\s*&|#\s*define")


def read(spec: ReaderSpec) -> Library:
    # All files are tokenized first, since any of them may use another's macros.
    macros = Macros()
    files = {}
    count = 0
    for path in spec.paths:
        text = read_text(path, errors="replace")
        count += text.count(".def(")
        check_count(count, Location(str(path)))
        if _RELEVANT.search(text):
            files[str(path)] = list(tokenize(text, str(path), macros))
    registry = Registry()
    for file, tokens in files.items():
        compiled = [token for token in tokens if "0" not in token.guards]
        Scanner(file, compiled, macros, registry, spec.wanted_namespace).scan()
    return registry.library(spec)
