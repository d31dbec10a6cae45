"""Finding the operator behind a name that Python users know, such as ``F.silu``."""

from __future__ import annotations

from functools import cached_property

from sphinxext_opdocs.model import Library, Operator

#: How people shorten the names of torch's modules.
_ABBREVIATIONS = {
    "F": "torch.nn.functional",
    "nn": "torch.nn",
    "nn.functional": "torch.nn.functional",
    "Tensor": "torch.Tensor",
    "tensor": "torch.Tensor",
    "torch.tensor": "torch.Tensor",
}
#: The modules whose functions have the very names of aten's operators. Those of a module such as
#: ``torch.linalg`` have its name in front, as ``linalg_norm`` has.
_WITHOUT_PREFIX = ("torch", "torch.Tensor", "torch.nn.functional", "torch.nn")


class PythonNames:
    def __init__(self, library: Library) -> None:
        self._library = library

    def operators_behind(self, written: str) -> list[Operator]:
        """The operators with a wrapper of that name, or else the one that aten's naming gives."""
        module, _, name = written.rpartition(".")
        module = _ABBREVIATIONS.get(module, module)
        if wrapped := self._by_wrapper.get(f"{module}.{name}"):
            return wrapped
        if self._library.namespace != "aten" or module.partition(".")[0] != "torch":
            return []
        if module not in _WITHOUT_PREFIX:
            name = f"{module.removeprefix('torch.')}_{name}"
        # Only layers have capitals for the same thing. `Tensor.T` is not `Tensor.t`.
        letters = _letters(name).lower() if module == "torch.nn" else _letters(name)
        candidates = self._by_letters.get(letters, [])
        exact = [operator for operator in candidates if operator.name == name]
        return exact or (candidates if len(candidates) == 1 else [])

    @cached_property
    def _by_wrapper(self) -> dict[str, list[Operator]]:
        found: dict[str, list[Operator]] = {}
        for operator in self._library.operators:
            for wrapper in operator.wrappers:
                found.setdefault(wrapper.name, []).append(operator)
        return found

    @cached_property
    def _by_letters(self) -> dict[str, list[Operator]]:
        found: dict[str, list[Operator]] = {}
        for operator in self._library.operators:
            found.setdefault(_letters(operator.name), []).append(operator)
        return found


def _letters(name: str) -> str:
    """What ``logsigmoid`` and ``log_sigmoid`` have in common. Outer underscores have a meaning."""
    inner = name.strip("_")
    return name.replace(inner, inner.replace("_", ""))
