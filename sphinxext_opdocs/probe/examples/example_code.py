"""A recipe as Python that a reader can paste."""

from __future__ import annotations

import math
from dataclasses import dataclass
from keyword import iskeyword
from typing import Any

from sphinxext_opdocs.probe.protocol import Job
from sphinxext_opdocs.probe.running import recipes, tensors
from sphinxext_opdocs.probe.running.recipes import DtypeValue, Named, Recipe, TensorSpec, Values

_MAX_LISTED = 16
_LINE_LENGTH = 80


@dataclass(frozen=True)
class ExampleCode:
    #: By variable.
    inputs: dict[str, str]
    #: An expression that uses them.
    call: str


def variable_for(argument: str) -> str:
    return f"{argument}_" if iskeyword(argument) or argument in ("torch", "result") else argument


def code_of(job: Job, recipe: Recipe, *, is_exact: bool) -> ExampleCode:
    """Unless *is_exact*, floats are random."""
    inputs: dict[str, str] = {}
    passed: list[str] = []
    is_positional = True
    has_reserved_name = any(map(iskeyword, recipe))  # such as `from`
    for position, argument in enumerate(job.overload.arguments):
        name = argument.name
        if name not in recipe:
            is_positional = False
            continue
        text = _Values(job.device, is_exact).of(recipe[name], position)
        is_tensor = recipes.first_tensor(recipe[name]) is not None
        if is_tensor:
            inputs[variable_for(name)], text = text, variable_for(name)
        is_positional &= not argument.keyword_only and (is_tensor or has_reserved_name)
        passed.append(text if is_positional else f"{name}={text}")
    return ExampleCode(inputs, f"{_callable(job)}({_listed(passed, len(_callable(job)))})")


def _callable(job: Job) -> str:
    path = job.qualified.replace("::", ".").split(".")
    return ".".join(["torch.ops", *(path[:2] if iskeyword(path[-1]) else path)])


def _listed(items: list[str], taken: int) -> str:
    """On one line if they fit after *taken* characters, and otherwise on lines of their own."""
    if taken + len("result = ()") + len(", ".join(items)) <= _LINE_LENGTH:
        return ", ".join(items)
    lines = [""]
    for item in items:
        if lines[-1] and len(f"    {lines[-1]}{item},") > _LINE_LENGTH:
            lines.append("")
        lines[-1] += f"{item}, "
    return "".join(f"\n    {line.rstrip()}" for line in lines) + "\n"


@dataclass(frozen=True)
class _Values:
    device: str
    is_exact: bool

    def of(self, value: Any, position: int) -> str:
        if isinstance(value, TensorSpec):
            return self._tensor(value, position)
        if isinstance(value, DtypeValue):
            return f"torch.{value.dtype}"
        if value == Named("device"):
            return f"torch.device({self.device!r})"
        if value == Named("storage"):
            return f"torch.zeros(64, device={self.device!r}).untyped_storage()"
        if isinstance(value, Named):
            return f"torch.{value.name}"
        if type(value) is tuple:
            items = [self.of(item, position + 7 * number) for number, item in enumerate(value)]
            return f"[{_listed(items, 0)}]"
        is_special = isinstance(value, float) and not math.isfinite(value)
        return f"float('{value}')" if is_special else repr(value)

    def _tensor(self, spec: TensorSpec, position: int) -> str:
        if spec.dtype in tensors.QUANTISED:
            floats = self._tensor(spec._replace(dtype="float32"), position)
            return f"torch.quantize_per_tensor({floats}, 0.125, 0, torch.{spec.dtype})"
        if spec.dtype.startswith("float8"):  # few functions can make them
            return (
                f"{self._tensor(spec._replace(dtype='float32'), position)}.to(torch.{spec.dtype})"
            )
        function, arguments = self._maker(spec, position)
        is_whole = function in ("tensor", "randint") and tensors.is_integral(spec.dtype)
        implied = "int64" if is_whole else "float32"
        arguments += [f"dtype=torch.{spec.dtype}"] * (spec.dtype != implied)
        arguments += [f"device={self.device!r}"] * (self.device != "cpu")
        dense = f"torch.{function}({', '.join(arguments)})"
        if spec.layout == "strided":
            return dense
        blocks = ", blocksize=(2, 2)" * (spec.layout in ("sparse_bsr", "sparse_bsc"))
        return f"{dense}.to_sparse(layout=torch.{spec.layout}{blocks})"

    def _maker(self, spec: TensorSpec, position: int) -> tuple[str, list[str]]:
        """The name of a function of torch's, and the arguments that give it these values."""
        sizes = list(map(str, spec.shape)) or ["()"]
        is_integral = tensors.is_integral(spec.dtype)
        values = tensors.build(spec._replace(layout="strided"), "cpu", position)
        values = values.long() if is_integral else values.double()
        if spec.fill == "unwritten" or not values.numel():
            return "empty", sizes
        if not values.any() or (values == 1).all():
            return "ones" if values.any() else "zeros", sizes
        if spec.fill == "identity" and len(spec.shape) == 2:
            return "eye", sizes
        is_free = spec.fill in ("varied", "signed") or isinstance(spec.fill, Values)
        if values.numel() <= _MAX_LISTED and (is_integral or self.is_exact or not is_free):
            return "tensor", [repr((values if is_integral else values.round(decimals=2)).tolist())]
        if is_integral:
            return "randint", [str(int(values.min())), str(int(values.max()) + 1), repr(spec.shape)]
        return "randn" if values.min() < 0 else "rand", sizes
