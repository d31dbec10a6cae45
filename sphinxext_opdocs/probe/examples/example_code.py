"""A recipe as Python that a reader can paste."""

from __future__ import annotations

import math
from dataclasses import dataclass
from keyword import iskeyword
from typing import Any

from sphinxext_opdocs.probe.protocol import Job
from sphinxext_opdocs.probe.running import recipes, tensors
from sphinxext_opdocs.probe.running.recipes import (
    DictValue,
    DtypeValue,
    Named,
    Recipe,
    TensorSpec,
    Values,
)

#: A tensor with more elements is not written out.
_MAX_LISTED_ELEMENTS = 16
#: Indices have an order that random numbers would lose, so more of them are.
_MAX_LISTED_INTEGERS = 24
_LINE_LENGTH = 80


@dataclass(frozen=True)
class ExampleCode:
    """The parts of an example, as Python expressions."""

    #: The expression for each tensor argument, by the name of its variable.
    inputs: dict[str, str]
    #: The call, which uses those variables.
    call: str
    device: str


def variable_for(argument: str) -> str:
    """The argument's name, with an underscore if Python or the example needs that name itself."""
    is_taken = iskeyword(argument) or argument in ("torch", "result")
    return f"{argument}_" if is_taken else argument


def code_of(job: Job, recipe: Recipe, *, is_exact: bool) -> ExampleCode:
    """Write the call. With *is_exact*, small float tensors list their values and are not random."""
    writer = _ValueWriter(job.device, is_exact)
    inputs: dict[str, str] = {}
    passed: list[str] = []
    # The leading tensors go by position, and the rest by name. But an argument such as `from`
    # cannot go by name, and then all go by position for as long as they can.
    has_reserved_name = any(map(iskeyword, recipe))
    is_positional = True
    for position, argument in enumerate(job.overload.arguments):
        name = argument.name
        if name not in recipe:
            is_positional = False
            continue
        text = writer.expression(recipe[name], seed=position)
        is_tensor = recipes.first_tensor(recipe[name]) is not None
        if is_tensor:
            variable = variable_for(name)
            inputs[variable] = text
            text = variable
        if argument.keyword_only or not (is_tensor or has_reserved_name):
            is_positional = False
        passed.append(text if is_positional else f"{name}={text}")
    function = _function_name(job)
    call = f"{function}({_comma_separated(passed, taken=len(function))})"
    return ExampleCode(inputs, call, job.device)


def _function_name(job: Job) -> str:
    namespace, name, *overload = job.qualified.replace("::", ".").split(".")
    if overload and iskeyword(overload[-1]):  # as in `random_.from`; torch then picks the overload
        overload = []
    return ".".join(["torch.ops", namespace, name, *overload])


def _comma_separated(items: list[str], taken: int = 0) -> str:
    """Join *items* on one line if they fit after *taken* characters, or else on indented lines."""
    one_line = ", ".join(items)
    if taken + len("result = ()") + len(one_line) <= _LINE_LENGTH:
        return one_line
    lines = [""]
    for item in items:
        if lines[-1] and len(f"    {lines[-1]}{item},") > _LINE_LENGTH:
            lines.append("")
        lines[-1] += f"{item}, "
    return "".join(f"\n    {line.rstrip()}" for line in lines) + "\n"


@dataclass(frozen=True)
class _ValueWriter:
    """Writes Python for what ``tensors.build`` builds."""

    device: str
    is_exact: bool

    def expression(self, value: Any, seed: int) -> str:
        if isinstance(value, TensorSpec):
            return self._tensor(value, seed)
        if isinstance(value, DtypeValue):
            return f"torch.{value.dtype}"
        if value == recipes.DEVICE:
            return f"torch.device({self.device!r})"
        if value == recipes.STORAGE:
            return f"torch.zeros(64, device={self.device!r}).untyped_storage()"
        if isinstance(value, Named):
            return f"torch.{value.name}"
        if type(value) is tuple:
            items = [
                self.expression(item, tensors.item_seed(seed, index))
                for index, item in enumerate(value)
            ]
            return f"[{_comma_separated(items)}]"
        if isinstance(value, DictValue):
            pairs = [
                f"{self.expression(key, seed)}: {self.expression(item, tensors.item_seed(seed, n))}"
                for n, (key, item) in enumerate(zip(value.keys, value.values, strict=True))
            ]
            return f"{{{_comma_separated(pairs)}}}"
        if isinstance(value, float) and not math.isfinite(value):
            return f"float('{value}')"
        return repr(value)

    def _tensor(self, spec: TensorSpec, seed: int) -> str:
        if spec.dtype in tensors.QUANTISED:
            floats = self._tensor(spec._replace(dtype="float32"), seed)
            scale = tensors.QUANTISATION_SCALE
            return f"torch.quantize_per_tensor({floats}, {scale}, 0, torch.{spec.dtype})"
        if spec.dtype.startswith("float8"):  # few factories can make these
            floats = self._tensor(spec._replace(dtype="float32"), seed)
            return f"{floats}.to(torch.{spec.dtype})"

        factory, arguments = self._factory(spec, seed)
        makes_integers = factory in ("tensor", "randint") and tensors.is_integral(spec.dtype)
        default_dtype = "int64" if makes_integers else "float32"
        if spec.dtype != default_dtype:
            arguments.append(f"dtype=torch.{spec.dtype}")
        if self.device != "cpu":
            arguments.append(f"device={self.device!r}")
        dense = f"torch.{factory}({', '.join(arguments)})"

        if spec.layout == "strided":
            return dense
        options = f"layout=torch.{spec.layout}"
        if spec.layout in tensors.BLOCK_LAYOUTS:
            options += f", blocksize={tensors.BLOCK_SIZE}"
        return f"{dense}.to_sparse({options})"

    def _factory(self, spec: TensorSpec, seed: int) -> tuple[str, list[str]]:
        """The name of the simplest torch function that gives such values, and its arguments."""
        sizes = [str(side) for side in spec.shape] or ["()"]
        is_integral = tensors.is_integral(spec.dtype)
        values = tensors.build(spec._replace(layout="strided"), "cpu", seed)
        values = values.long() if is_integral else values.double()
        if spec.fill == "unwritten" or not values.numel():
            return "empty", sizes
        if not values.any():
            return "zeros", sizes
        if (values == 1).all():
            return "ones", sizes
        if spec.fill == "identity" and len(spec.shape) == 2:
            return "eye", sizes

        if is_integral:
            if values.numel() <= _MAX_LISTED_INTEGERS:
                return "tensor", [repr(values.tolist())]
            return "randint", [str(int(values.min())), str(int(values.max()) + 1), repr(spec.shape)]
        is_arbitrary = spec.fill in ("varied", "signed") or isinstance(spec.fill, Values)
        can_be_listed = values.numel() <= _MAX_LISTED_ELEMENTS
        if can_be_listed and (self.is_exact or not is_arbitrary):
            return "tensor", [repr(values.round(decimals=2).tolist())]
        if values.min() < 0:
            return "randn", sizes
        return "rand", sizes
