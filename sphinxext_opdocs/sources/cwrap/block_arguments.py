"""Reading the arguments and results of a cwrap block, and translating their C types."""

from __future__ import annotations

import re
from collections.abc import Sequence

from sphinxext_opdocs.model import Argument
from sphinxext_opdocs.sources.common import aten_names
from sphinxext_opdocs.sources.cwrap.blocks import Block
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.yaml_text import Record, Value

#: In place of a type, these words mark a value that the binding passes to C by itself: a constant,
#: as in ``CONSTANT 1``, or another argument again, as in ``argument 0``.
_HIDDEN = ("CONSTANT", "argument")
#: The schema's name for each C type.
_TYPES = {
    **dict.fromkeys(["THTensor*", "THDenseTensor*"], "Tensor"),
    **dict.fromkeys(["THIndexTensor*", "THDenseIndexTensor*"], "LongTensor"),
    **dict.fromkeys(["IntList", "IntListSize", "IntArrayRef", "IntArrayRefSize"], "int[]"),
    **dict.fromkeys(["real", "accreal"], "Scalar"),
    "THSTensor*": "SparseTensor",
    "THIntegerTensor*": "IntTensor",
    "THStride*": "tuple",
    "THCudaTensor*": "CudaFloatTensor",
    "TensorList": "Tensor[]",
    "c10::optional<Generator>": "Generator?",
    "long": "int",
    "int64_t": "int",
    "double": "float",
}
#: The Python value of each default that is written in C.
_DEFAULTS = {
    **dict.fromkeys(["NULL", "nullptr", "THPDefaultGenerator->cdata"], "None"),
    "true": "True",
    "false": "False",
    "__last_dim": "-1",
}
#: A pointer such as ``THByteTensor*``, in which ``ByteTensor`` is the name that users know.
_POINTER = re.compile(r"^(?:TH|Backend)(?P<name>\w*(Tensor|Storage|Generator|Size))\*$")
#: A number that is cast to the tensor's dtype.
_AS_REAL = re.compile(r"^AS_REAL\((?P<number>.*)\)$")


class ArgumentReader:
    """Reads the arguments of the blocks of one file, which is ATen's or the Python bindings'."""

    def __init__(self, blocks: Sequence[Block], *, is_aten: bool) -> None:
        self._is_aten = is_aten
        # Before PyTorch had a bool dtype, THBoolTensor was another name for a tensor of bytes.
        has_bool = any("cpu_bool" in block.record for block in blocks)
        self._types = _TYPES if has_bool else {**_TYPES, "THBoolTensor*": "ByteTensor"}

    def arguments(self, option: Record) -> list[Argument]:
        """Return all that *option* passes to the C function, with what a caller does not see."""
        return [self._argument(item, option) for item in option.sequence("arguments")]

    def returns(self, option: Record, arguments: list[Argument]) -> tuple[Argument, ...]:
        """Read the key ``return``: a type, ``self``, or positions as in ``argument 0,1``."""
        text = option.text("return")
        if text in ("", "void"):
            return ()
        if text == "self":
            self_types = [argument.type for argument in arguments if argument.name == "self"]
            return (Argument("self", self_types[0] if self_types else "Tensor"),)
        if not text.startswith("argument "):
            return (Argument("", self._readable_type(text)),)
        by_position = {str(number): argument for number, argument in enumerate(arguments)}
        results = []
        for position in text.removeprefix("argument ").split(","):
            returned = by_position.get(position.strip())
            if returned is None:
                raise OpdocsError(
                    f"'return: {text}' names an argument that the block lacks",
                    code="bad-argument",
                    subject=text,
                )
            results.append(Argument(returned.name, returned.type))
        return tuple(results)

    def _argument(self, item: Value, option: Record) -> Argument:
        """Read one argument, which is a text such as ``THTensor* self`` or a mapping."""
        record = item if isinstance(item, Record) else Record(arg=item)
        declared = record.text("arg") or f"{record.text('type')} {record.text('name')}"
        c_type, _, name = declared.strip().partition(" ")
        if c_type in _HIDDEN:
            return Argument(name, c_type)
        if not name.strip():
            raise OpdocsError(
                f"the argument {declared!r} needs a type and a name",
                code="bad-argument",
                subject=declared,
            )
        notes = []
        if record.flag("long_args") or (name == "long_args" and option.flag("long_args")):
            notes.append("may be separate ints")
        if record.flag("output") and name != "out" and not self._is_aten:
            notes.append("passed as out=")
        if c_type == "THGenerator*" and not self._is_aten:
            notes.append("CPU only")
        is_output = record.flag("output") or record.flag("allocate")
        spelling = self._readable_type(c_type)
        if record.flag("nullable"):
            spelling += "?"
        return Argument(
            "size" if name == "long_args" else name.strip(),
            spelling,
            _default(record),
            keyword_only=record.flag("kwarg_only") or record.flag("output"),
            mutated=is_output,
            omissible=is_output,
            notes=tuple(notes),
        )

    def _readable_type(self, c_type: str) -> str:
        return self._types.get(c_type) or _POINTER.sub(r"\g<name>", c_type)


def visible(arguments: list[Argument]) -> tuple[Argument, ...]:
    """Return the arguments that a caller passes. C may get one twice, as it often does ``self``."""
    by_name: dict[str, Argument] = {}
    for argument in arguments:
        if argument.type not in _HIDDEN:
            by_name.setdefault(argument.name, argument)
    return aten_names.in_schema_order(by_name.values())


def _default(record: Record) -> str | None:
    """Return an argument's default as a Python caller would write it."""
    key = "python_default_init" if "python_default_init" in record else "default"
    if key not in record:
        return None
    # YAML reads C++'s `{}` as an empty mapping.
    text = "{}" if record[key] == {} else record.text(key)
    # A bool may reach C as another value, such as "U" or "L". Its default is then one of those.
    for branch, meaning in ("if_true", "True"), ("if_false", "False"):
        if branch in record and record.text(branch).lower() == text.lower():
            return meaning
    text = _AS_REAL.sub(r"\g<number>", text)
    return _DEFAULTS.get(text, text)
