"""The table of kinds, and reading a source of any of them."""

from __future__ import annotations

from dataclasses import replace
from importlib import import_module

from sphinxext_opdocs.model import Library
from sphinxext_opdocs.sources import (
    cpp,
    cwrap,
    declarations,
    native_functions,
    onnx,
    python,
    snapshot,
    source,
    torch,
)
from sphinxext_opdocs.sources.common.deprecating_decorators import with_decorated_deprecations
from sphinxext_opdocs.sources.common.live_wrappers import with_wrappers
from sphinxext_opdocs.sources.common.reader_spec import ReaderSpec
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.files import read_text
from sphinxext_opdocs.support.limits import LimitError

KINDS = {
    "torch": torch.KIND,
    "native_functions": native_functions.KIND,
    "declarations": declarations.KIND,
    "cwrap": cwrap.KIND,
    "source": source.KIND,
    "cpp": cpp.KIND,
    "onnx": onnx.KIND,
    "python": python.KIND,
    "snapshot": snapshot.KIND,
}


def read(spec: ReaderSpec) -> Library:
    """Read the source that *spec* describes, with the reader of its kind.

    This may import the user's code, so call it only in a child process.
    """
    kind = KINDS[spec.kind]
    try:
        library: Library = import_module(f"{kind.package}.reader").read(spec)
    except LimitError:
        raise
    except OpdocsError:
        if other := _likelier_kind(spec):
            message = f"{spec.paths[0]} is no {spec.kind} file. It looks like 'kind': {other!r}."
            raise OpdocsError(message) from None
        raise
    operators = (replace(operator, conventions=kind.conventions) for operator in library.operators)
    library = replace(library, operators=tuple(operators))
    if kind.imports_wrappers:
        library = with_wrappers(library, spec)
    return with_decorated_deprecations(library)


def _likelier_kind(spec: ReaderSpec) -> str | None:
    """Return another kind that the source's only file looks like, unless it looks like its own."""
    if len(spec.paths) != 1 or isinstance(spec, (source.SourceTreeSpec, python.PythonSpec)):
        return None
    try:
        text = read_text(spec.paths[0], errors="replace")
    except OpdocsError:
        return None
    matching = [name for name, kind in KINDS.items() if kind.recognizes(text)]
    if not matching or spec.kind in matching:
        return None
    return matching[0]
