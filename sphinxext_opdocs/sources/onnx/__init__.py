"""The kind ``onnx``."""

from __future__ import annotations

from dataclasses import dataclass

from sphinxext_opdocs.model import Conventions
from sphinxext_opdocs.sources.common.kind import Kind
from sphinxext_opdocs.sources.common.reader_spec import ReaderSpec
from sphinxext_opdocs.support.keys import Given, Key, ValueType, one_of


def _opset(given: Given) -> int:
    if not str(given.value).isdecimal() or not int(given.value):
        raise given.should_be("a whole number, such as 17")
    return int(given.value)


@dataclass(frozen=True, kw_only=True)
class OnnxSpec(ReaderSpec):
    runtime: str = Key(
        "runtime", one_of("onnxruntime"), '`"onnxruntime"` adds a row for each of its providers.'
    ).field("")
    opset: int = Key(
        "opset", ValueType(_opset), "The version to show as current.", "the newest", metavar="N"
    ).field(0)


KIND = Kind(__name__, OnnxSpec, Conventions(), measured="with a runtime")
