"""The kind ``torch``: the operators that torch's dispatcher knows once a library is imported.

The names of modules and shared libraries go in. The operators of one namespace come out, whether
they were defined in C++ or in Python. Start with ``reader``. ``readable_defaults`` undoes what the
dispatcher does to the defaults in a schema.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

from sphinxext_opdocs.sources.common import aten_wrapper_modules
from sphinxext_opdocs.sources.common.aten_conventions import ATEN
from sphinxext_opdocs.sources.common.kind import Kind
from sphinxext_opdocs.sources.common.reader_spec import OPERATOR_TREE, ReaderSpec
from sphinxext_opdocs.sources.cpp import DEFINES
from sphinxext_opdocs.sources.source import SourceTreeSpec


@dataclass(frozen=True, kw_only=True)
class TorchSpec(ReaderSpec):
    """The settings of the kind ``torch``."""

    #: The setting ``path``: source files to read as well as importing the library.
    source_files: tuple[Path, ...] = OPERATOR_TREE.field(())
    defines: Mapping[str, str | None] = DEFINES.field(factory=dict)

    def default_wrapper_modules(self, namespace: str) -> tuple[str, ...]:
        return aten_wrapper_modules.of_namespace(namespace)

    def registering_modules(self) -> tuple[str, ...]:
        """Return the modules in ``import``, or else the one named like the namespace, if any."""
        if self.imports is not None:
            return self.imports
        name = self.wanted_namespace
        return (name,) if name.isidentifier() and find_spec(name) else ()


def split_import_and_files(spec: ReaderSpec) -> tuple[ReaderSpec, SourceTreeSpec | None]:
    """Split a ``torch`` source that has a ``path`` into what to import and which files to read.

    The two are read and cached apart, so editing a source file does not make the operators be
    measured again. Any other *spec* is returned as it is, with None.
    """
    if not isinstance(spec, TorchSpec) or not spec.source_files:
        return spec, None
    files = SourceTreeSpec(
        name=spec.name,
        kind="source",
        namespace=spec.namespace,
        paths=spec.source_files,
        defines=spec.defines,
        python=(),
        napoleon=spec.napoleon,
    )
    return replace(spec, source_files=(), defines={}), files


def spec_for_measuring(spec: ReaderSpec, namespace: str) -> TorchSpec:
    """Return the ``torch`` source to import in order to measure the operators that *spec* reads."""
    if isinstance(spec, TorchSpec):
        return spec
    package = namespace.partition(".")[0]
    return TorchSpec(
        name=spec.name,
        kind="torch",
        namespace="aten" if package == "torch" else package,
        imports=spec.imports,
        libraries=spec.libraries,
        python=(),
        samples=spec.samples,
    )


KIND = Kind(__name__, TorchSpec, ATEN, measured="by default")
