"""The kind ``torch``."""

from __future__ import annotations

from dataclasses import dataclass
from importlib.util import find_spec

from sphinxext_opdocs.sources.aten import holders
from sphinxext_opdocs.sources.aten.conventions import ATEN
from sphinxext_opdocs.sources.common.kind import Kind
from sphinxext_opdocs.sources.common.spec import ReaderSpec


@dataclass(frozen=True, kw_only=True)
class TorchSpec(ReaderSpec):
    def default_holders(self, namespace: str) -> tuple[str, ...]:
        return holders.of_namespace(namespace)

    def registering_modules(self) -> tuple[str, ...]:
        if self.imports is not None:
            return self.imports
        name = self.wanted_namespace
        return (name,) if name.isidentifier() and find_spec(name) else ()


def live_counterpart(spec: ReaderSpec, namespace: str) -> TorchSpec:
    """The operators that can be called in place of those that *spec* reads."""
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
