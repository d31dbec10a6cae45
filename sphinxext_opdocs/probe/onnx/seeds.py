"""Nodes to start from: onnx's own test cases, fitted to one version of an operator."""

from __future__ import annotations

import contextlib
import importlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from sphinxext_opdocs.model import Argument, Overload

_TEST_CASE_PACKAGE = "onnx.backend.test.case.node"
_TEST_CASE_CLASS = re.compile(r"^class (\w+)\(Base\)", re.MULTILINE)
_MAX_ELEMENTS = 20_000
#: For seeds that are made up, which come after those from test cases.
_SHAPES = ((2, 2), (2,), (1, 2, 4, 4), (1, 2, 4))


@dataclass(frozen=True)
class Seed:
    """The values for one node, from which a model is made for each dtype."""

    #: Each is an array, a list of arrays, or None for an input that is left out.
    inputs: tuple[Any, ...]
    attributes: dict[str, Any]
    output_count: int


@dataclass(frozen=True)
class _TestCase:
    seed: Seed
    #: The names of the inputs in the operator's newest version. Extra variadic ones have "".
    input_names: list[str]


def declared_inputs(overload: Overload) -> list[Argument]:
    return [argument for argument in overload.arguments if not argument.attribute]


def seeds_for(name: str, overload: Overload) -> Iterator[Seed]:
    """The operator's test cases, and then nodes whose required inputs are all ones."""
    for case in _test_cases(name):
        yield _fitted(case, overload)
    input_count = sum(not argument.omissible for argument in declared_inputs(overload))
    output_count = max(1, sum(not result.omissible for result in overload.returns))
    for shape in _SHAPES:
        if input_count:
            yield Seed((np.ones(shape, "float32"),) * input_count, {}, output_count)
        else:  # a generator such as RandomNormal
            yield Seed((), {"shape": list(shape)}, output_count)


def _fitted(case: _TestCase, overload: Overload) -> Seed:
    """Make a test case, which is written for the newest version, suit the version *overload*.

    What that version lacks is dropped. An input such as ``axes`` was often an attribute before.
    """
    declared = {argument.name: argument for argument in overload.arguments if argument.attribute}
    attributes = {name: value for name, value in case.seed.attributes.items() if name in declared}
    inputs = []
    for name, value in zip(case.input_names, case.seed.inputs, strict=False):
        attribute = declared.get(name.lower())
        if attribute is None:
            inputs.append(value)
        elif isinstance(value, np.ndarray) and value.size:
            attributes[attribute.name] = _as_attribute(value, attribute)
    input_count = _allowed_count(len(inputs), declared_inputs(overload))
    output_count = _allowed_count(case.seed.output_count, overload.returns)
    return Seed(tuple(inputs[:input_count]), attributes, output_count)


def _as_attribute(array: np.ndarray, attribute: Argument) -> Any:
    type_ = attribute.parsed_type
    numbers = array.flatten().astype(int if type_.is_integer else float).tolist()
    return numbers if type_.is_list else numbers[0]


def _allowed_count(count: int, declared: Sequence[Argument]) -> int:
    """How many of *count* inputs or outputs a version takes."""
    if any(argument.variadic for argument in declared):
        return count
    return min(count, len(declared))


@cache
def _test_cases(name: str) -> list[_TestCase]:
    """The small test cases of onnx that consist of one node of the operator."""
    package: Any = importlib.import_module(_TEST_CASE_PACKAGE)
    for module in _test_case_modules().get(name.lower(), ()):
        with contextlib.suppress(ImportError):
            importlib.import_module(module)  # its classes add their cases to the package's list
    found = []
    for case in package._NodeTestCases:
        node, *other_nodes = case.model.graph.node
        if node.op_type != name or other_nodes:
            continue
        inputs = _input_values(case, node)
        if sum(getattr(value, "size", 0) for value in inputs) > _MAX_ELEMENTS:
            continue
        attributes = {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}
        names = [formal.name for formal in onnx.defs.get_schema(name, domain=node.domain).inputs]
        names += [""] * (len(inputs) - len(names))
        found.append(_TestCase(Seed(inputs, attributes, len(node.output)), names))
    return found


def _input_values(case: Any, node: onnx.NodeProto) -> tuple[Any, ...]:
    values, _expected_outputs = case.data_sets[0]
    names = [graph_input.name for graph_input in case.model.graph.input]
    by_name = dict(zip(names, values, strict=False))
    return tuple(_as_array(by_name.get(name)) for name in node.input)


@cache
def _test_case_modules() -> dict[str, list[str]]:
    """The modules with an operator's test cases, by its name in lower case.

    They are found by reading the files, because importing all of them is slow.
    """
    folder = Path(onnx.__file__).parent / "backend/test/case/node"
    found: dict[str, list[str]] = {}
    for file in sorted(folder.rglob("*.py")):
        module = ".".join([_TEST_CASE_PACKAGE, *file.relative_to(folder).with_suffix("").parts])
        for name in _TEST_CASE_CLASS.findall(file.read_text("utf-8")):
            found.setdefault(name.lower(), []).append(module)
    return found


def _as_array(value: Any) -> Any:
    if isinstance(value, onnx.TensorProto):
        return onnx.numpy_helper.to_array(value)
    if value is None or isinstance(value, list):
        return value
    return np.asarray(value)
