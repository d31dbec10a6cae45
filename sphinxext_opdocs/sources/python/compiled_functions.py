"""The functions that a package takes from its compiled modules, or from ``torch.ops``."""

from __future__ import annotations

from dataclasses import replace
from functools import cache

from sphinxext_opdocs.model import Operator
from sphinxext_opdocs.sources.python import PythonSpec
from sphinxext_opdocs.sources.source import SourceTreeSpec
from sphinxext_opdocs.sources.source import reader as source_reader
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.limits import LimitError

_TORCH_OPS = "torch.ops."


class CompiledFunctions:
    """Looks them up as the kind ``source`` would find them in the same files."""

    def __init__(self, spec: PythonSpec) -> None:
        self._spec = spec
        self._has_cpp = any(path.suffix != ".py" for path in spec.paths)
        self._operators_of = cache(self._read)

    def find(self, dotted: str, name: str) -> Operator | None:
        """Return ``mylib._C.blur`` or ``torch.ops.mylib.blur``, with *name* in its signatures."""
        overload_name = ""
        if dotted.startswith(_TORCH_OPS):
            namespace, _, rest = dotted.removeprefix(_TORCH_OPS).partition(".")
            own_name, _, overload_name = rest.partition(".")
        elif self._has_cpp:
            namespace, _, own_name = dotted.rpartition(".")
        else:
            return None
        operator = self._operators_of(namespace).get(own_name)
        overloads = tuple(
            replace(overload, signature=name + overload.signature.removeprefix(own_name))
            for overload in (operator.overloads if operator else ())
            if overload_name in ("", overload.label)
        )
        return replace(operator, overloads=overloads) if operator and overloads else None

    def _read(self, namespace: str) -> dict[str, Operator]:
        spec = SourceTreeSpec(
            name=namespace,
            kind="source",
            namespace=namespace,
            paths=self._spec.paths,
            defines=self._spec.defines,
            python=(),
            napoleon=self._spec.napoleon,
            memo=self._spec.memo,
        )
        try:
            return {operator.name: operator for operator in source_reader.read(spec).operators}
        except LimitError:
            raise
        except OpdocsError:
            return {}  # the files do not have it, and the caller warns of each name
