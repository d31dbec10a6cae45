"""Reading an ``.onnx`` file without the weights in it.

protobuf can only parse a message whole, which would take as much memory as the model has weights.
So the large tensors' values are cut out of the bytes first. A field on the wire is a tag, with its
number and its type, and then a number or a length and that many bytes.
"""

from __future__ import annotations

import mmap
from pathlib import Path

#: For each kind of message that can lead to a tensor, the kinds of its fields that do, by number.
_FIELDS: dict[str, dict[int, str]] = {
    "model": {7: "graph", 25: "function"},
    "function": {7: "node"},
    "graph": {1: "node", 5: "tensor", 15: "sparse tensor"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph", 10: "tensor", 11: "graph", 22: "sparse tensor"},
    "sparse tensor": {1: "tensor", 2: "tensor"},
}
#: A smaller tensor may be a shape, which inference needs.
_MAX_KEPT_BYTES = 1024
_VARINT, _LENGTH = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}


def without_weights(path: Path) -> bytes:
    """The model's bytes. It raises ValueError or IndexError if they are no protobuf message."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return _message(data, 0, len(data), "model")


def _message(data: mmap.mmap, position: int, end: int, kind: str) -> bytes:
    kept = []
    while position < end:
        start = position
        tag, after_tag = _varint(data, position)
        content, position = _extent(data, after_tag, wire_type=tag & 7)
        if position > end:
            raise ValueError("it ends too early")
        inner_kind = _FIELDS.get(kind, {}).get(tag >> 3)
        if position - content <= _MAX_KEPT_BYTES or (not inner_kind and kind != "tensor"):
            kept.append(data[start:position])
        elif inner_kind:
            inner = _message(data, content, position, inner_kind)
            kept += [data[start:after_tag], _as_varint(len(inner)), inner]
    return b"".join(kept)


def _extent(data: mmap.mmap, position: int, wire_type: int) -> tuple[int, int]:
    """Where a field's content starts and ends."""
    if wire_type == _VARINT:
        return position, _varint(data, position)[1]
    if wire_type == _LENGTH:
        length, start = _varint(data, position)
        return start, start + length
    if wire_type not in _FIXED_SIZES:
        raise ValueError("it is no protobuf message")
    return position, position + _FIXED_SIZES[wire_type]


def _varint(data: mmap.mmap, position: int) -> tuple[int, int]:
    """A number has seven bits in each byte, the lowest first. The eighth says that more follow."""
    value = 0
    for count in range(10):
        byte = data[position + count]
        value |= (byte & 0x7F) << (7 * count)
        if byte < 0x80:
            return value, position + count + 1
    raise ValueError("it is no protobuf message")


def _as_varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _as_varint(value >> 7)
