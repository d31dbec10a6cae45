"""The kind ``onnx``: the operator schemas of one ONNX domain.

The name of a domain goes in. Its operators come out, with one overload for each opset in which
they changed. Start with ``reader``. ``dtype_constraints`` makes the dtype tables, with the help of
``runtime_kernels`` for onnxruntime. ``version_changes`` compares two versions, ``graphs`` draws a
function's body, and ``test_cases`` finds examples.

onnx is optional, so it is imported only in ``reader.read`` and passed on as an argument. Its
objects, such as a ``schema``, have no type annotations.
"""

from __future__ import annotations

from dataclasses import dataclass

from sphinxext_opdocs.model import Conventions
from sphinxext_opdocs.sources.common.kind import Kind
from sphinxext_opdocs.sources.common.reader_spec import ReaderSpec
from sphinxext_opdocs.support.keys import Given, Key, ValueType, one_of

DEFAULT_DOMAIN = "ai.onnx"


def _opset(given: Given) -> int:
    if not str(given.value).isdecimal() or int(given.value) == 0:
        raise given.should_be("a whole number, such as 17")
    return int(given.value)


@dataclass(frozen=True, kw_only=True)
class OnnxSpec(ReaderSpec):
    """The settings of the kind ``onnx``."""

    runtime: str = Key(
        "runtime",
        one_of("onnxruntime"),
        'Set it to `"onnxruntime"` to add a row of dtypes for each execution provider.',
    ).field("")
    opset: int = Key(
        "opset",
        ValueType(_opset),
        "The version to show as current, and to measure.",
        "the newest",
        metavar="N",
    ).field(0)

    @property
    def domain(self) -> str:
        """The domain as schemas have it, where the default one has the empty name."""
        return "" if self.wanted_namespace in ("onnx", DEFAULT_DOMAIN) else self.wanted_namespace


KIND = Kind(__name__, OnnxSpec, Conventions(), measured="with a runtime")
