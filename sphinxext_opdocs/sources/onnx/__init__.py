"""The kind ``onnx``."""

from __future__ import annotations

from dataclasses import dataclass

from sphinxext_opdocs.model import Conventions
from sphinxext_opdocs.sources.common.kind import Kind
from sphinxext_opdocs.sources.common.spec import ReaderSpec
from sphinxext_opdocs.support.keys import Key, one_of


@dataclass(frozen=True, kw_only=True)
class OnnxSpec(ReaderSpec):
    runtime: str = Key(
        "runtime", one_of("onnxruntime"), '`"onnxruntime"` adds a row for each of its providers.'
    ).field("")


KIND = Kind(__name__, OnnxSpec, Conventions(), measured="never")
