"""One reader for each kind of source. Readers run in a child process."""

from __future__ import annotations

import contextlib
import re
from dataclasses import dataclass
from importlib import import_module
from typing import Literal

from sphinxext_opdocs.errors import OpdocsError
from sphinxext_opdocs.files import read_text
from sphinxext_opdocs.limits import LimitError
from sphinxext_opdocs.model import Library
from sphinxext_opdocs.sources.spec import ReaderSpec


@dataclass(frozen=True)
class Kind:
    #: The module of this package that has ``read(spec) -> Library``.
    module: str
    path: Literal["none", "optional", "one", "many"]
    #: A pattern that files of this kind contain, for telling a user who chose another.
    sign: str = ""


KINDS = {
    "torch": Kind("torch_registry", "none"),
    "native_functions": Kind("native_functions", "optional", r"^- (func|op):"),
    "declarations": Kind("declarations", "one", r"^[ -]{0,4}(method_of|schema_string):"),
    "cwrap": Kind("cwrap", "one", r"^\[\[ *$|^!!inc "),
    "cpp": Kind("cpp", "many", r"TORCH_LIBRARY\w{0,20}\("),
    "onnx": Kind("onnx_schemas", "none"),
    "python": Kind("python_members", "none"),
    "snapshot": Kind("snapshot", "one", r'"operators": ?\['),
}


def read(spec: ReaderSpec) -> Library:
    try:
        library: Library = import_module(f"{__name__}.{KINDS[spec.kind].module}").read(spec)
    except LimitError:
        raise
    except OpdocsError:
        if kind := _other_kind(spec):
            message = f"{spec.paths[0]} is no {spec.kind} file. It looks like 'kind': {kind!r}."
            raise OpdocsError(message) from None
        raise
    return library


def _other_kind(spec: ReaderSpec) -> str | None:
    text = ""
    with contextlib.suppress(OpdocsError):
        text = read_text(spec.paths[0], errors="replace") if len(spec.paths) == 1 else ""
    likely = [
        n for n, kind in KINDS.items() if kind.sign and re.search(kind.sign, text, re.MULTILINE)
    ]
    return likely[0] if likely and spec.kind not in likely else None
