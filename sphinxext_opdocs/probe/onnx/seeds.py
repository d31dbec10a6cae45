"""One-node models to start from: onnx's own test cases, fitted to an operator's version."""

from __future__ import annotations

import contextlib
import importlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from sphinxext_opdocs.model import Argument, Overload

_CASES = "onnx.backend.test.case.node"
_MAX_ELEMENTS = 20_000
_SHAPES = ((2, 2), (2,), (1, 2, 4, 4), (1, 2, 4))


@dataclass(frozen=True)
class Seed:
    #: An array, a list of them, or None for an input that is left out.
    inputs: tuple[Any, ...]
    attributes: dict[str, Any]
    outputs: int


def seeds_for(name: str, overload: Overload) -> Iterator[Seed]:
    formals = [argument for argument in overload.arguments if not argument.attribute]
    for seed, input_names in _test_cases(name):
        yield _fitted(seed, input_names, overload, formals)
    required = sum(not formal.omissible for formal in formals)
    outputs = max(1, sum(not result.omissible for result in overload.returns))
    for shape in _SHAPES:
        values: tuple[Any, ...] = (np.ones(shape, "float32"),) * required
        yield Seed(values, {} if required else {"shape": list(shape)}, outputs)


def _fitted(seed: Seed, names: list[str], overload: Overload, formals: list[Argument]) -> Seed:
    """What is an input today was often an attribute of the same name."""
    known = {argument.name: argument for argument in overload.arguments if argument.attribute}
    attributes = {name: value for name, value in seed.attributes.items() if name in known}
    inputs = []
    for name, value in zip(names, seed.inputs, strict=False):
        if (attribute := known.get(name.lower())) and isinstance(value, np.ndarray) and value.size:
            flat: Any = value.flatten().astype(int if "int" in attribute.type else float).tolist()
            attributes[attribute.name] = flat if attribute.type.endswith("[]") else flat[0]
        elif not attribute:
            inputs.append(value)

    def most(values: list[Argument] | tuple[Argument, ...]) -> int:
        is_variadic = any(note.startswith("variadic") for value in values for note in value.notes)
        return len(seed.inputs) + seed.outputs if is_variadic else len(values)

    outputs = min(seed.outputs, most(overload.returns))
    return replace(
        seed, inputs=tuple(inputs[: most(formals)]), attributes=attributes, outputs=outputs
    )


@cache
def _test_cases(name: str) -> list[tuple[Seed, list[str]]]:
    """Each with the names that the newest version gives its inputs."""
    package: Any = importlib.import_module(_CASES)
    for module in _modules().get(name.lower(), ()):
        with contextlib.suppress(ImportError):
            importlib.import_module(module)  # its classes build the cases
    found = []
    for case in package._NodeTestCases:
        node, *others = case.model.graph.node
        if node.op_type != name or others:
            continue
        given = dict(
            zip((i.name for i in case.model.graph.input), case.data_sets[0][0], strict=False)
        )
        values = tuple(_as_array(given.get(input_name)) for input_name in node.input)
        if sum(getattr(value, "size", 0) for value in values) <= _MAX_ELEMENTS:
            attributes = {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}
            names = [
                formal.name for formal in onnx.defs.get_schema(name, domain=node.domain).inputs
            ]
            found.append((Seed(values, attributes, len(node.output)), names + [""] * len(values)))
    return found


@cache
def _modules() -> dict[str, list[str]]:
    """By the lower-case name of each class in them."""
    folder = Path(onnx.__file__).parent / "backend/test/case/node"
    found: dict[str, list[str]] = {}
    for file in sorted(folder.rglob("*.py")):
        module = ".".join([_CASES, *file.relative_to(folder).with_suffix("").parts])
        for name in re.findall(r"^class (\w+)\(Base\)", file.read_text("utf-8"), re.MULTILINE):
            found.setdefault(name.lower(), []).append(module)
    return found


def _as_array(value: Any) -> Any:
    if isinstance(value, onnx.TensorProto):
        return onnx.numpy_helper.to_array(value)
    return value if value is None or isinstance(value, list) else np.asarray(value)
