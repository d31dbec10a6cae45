"""The type of an argument as a record, so that no other code has to search its spelling.

In a schema, ``?`` makes a type optional and ``[]`` makes a list of it. So ``Tensor?[]`` is a list
of tensors that may each be None, and ``int[2]?`` is either None or a list of two integers.

A Python annotation gives the record of the schema type that means the same, so ``Optional[Tensor]``
is ``Tensor?``. Any other spelling, such as ONNX's ``T`` or ``Tensor | float``, is a plain type of
that name.
"""

from __future__ import annotations

import ast
import re
import warnings
from dataclasses import dataclass, field, replace
from functools import cache

from sphinxext_opdocs.support.limits import MAX_DEPTH

_LIST = re.compile(r"(?P<item>.+)\[(?P<length>\d*)\]")
_INTEGERS = ("int", "SymInt", "DeviceIndex")

#: The Python classes that a schema has another name for.
_SCHEMA_NAMES = {
    "torch.Tensor": "Tensor",
    "torch.nn.Parameter": "Tensor",
    "nn.Parameter": "Tensor",
    "torch.dtype": "ScalarType",
    "torch.device": "Device",
    "torch.layout": "Layout",
    "torch.memory_format": "MemoryFormat",
    "torch.Generator": "Generator",
    "torch.SymInt": "SymInt",
}
#: Such as ``torch.LongTensor`` and ``torch.cuda.FloatTensor``.
_TENSOR_OF_ONE_DTYPE = re.compile(r"torch\.(cuda\.)?[A-Z]\w+Tensor")
_SEQUENCES = ("list", "List", "Sequence", "MutableSequence")


@dataclass(frozen=True)
class ArgumentType:
    #: What is left without the marks for lists and optionals: ``Tensor`` for ``Tensor?[]``.
    base: str
    #: Whether the value as a whole may be None.
    is_optional: bool = False
    #: For a list, the type of its items.
    item: ArgumentType | None = None
    #: For a list of fixed length, that length.
    length: int | None = None
    #: Whether it was spelled as only Python would, so that a Python caller needs no translation.
    is_annotation: bool = field(default=False, compare=False)

    @property
    def is_list(self) -> bool:
        return self.item is not None

    @property
    def is_tensor(self) -> bool:
        """Whether it is a tensor of today's schemas, alone, optional or in a list."""
        return self.base == "Tensor"

    @property
    def holds_tensors(self) -> bool:
        """Also true of older names such as ``LongTensor``, and of ``Dict(str, Tensor)``."""
        return "Tensor" in self.base

    @property
    def is_integer(self) -> bool:
        return self.base in _INTEGERS


@cache
def parse_type(spelling: str) -> ArgumentType:
    """*spelling* has no alias annotation such as ``(a!)``. No spelling is an error."""
    # No real type nests so deeply, and every reader of the record would have to recurse as far.
    if spelling.count("[") + spelling.count("?") > MAX_DEPTH:
        return ArgumentType(spelling)
    if spelling.endswith("?"):
        return replace(parse_type(spelling.removesuffix("?")), is_optional=True)
    if listed := _LIST.fullmatch(spelling):
        item = parse_type(listed["item"])
        length = int(listed["length"]) if listed["length"] else None
        return ArgumentType(item.base, item=item, length=length)
    if spelling.isidentifier():
        return ArgumentType(spelling)
    return _parse_annotation(spelling)


def _parse_annotation(text: str) -> ArgumentType:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            parsed = _from_node(ast.parse(text.strip(), mode="eval").body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        parsed = None
    return replace(parsed, is_annotation=True) if parsed else ArgumentType(text)


def _from_node(node: ast.expr) -> ArgumentType | None:
    """Return the type that an annotation stands for, or None if no schema could spell it."""
    match node:
        case ast.Constant(value=str(quoted)):
            return _parse_annotation(quoted)
        case ast.Name() | ast.Attribute():
            name = ast.unparse(node)
            is_tensor = _TENSOR_OF_ONE_DTYPE.fullmatch(name)
            return ArgumentType("Tensor" if is_tensor else _SCHEMA_NAMES.get(name, name))
        case ast.BinOp(left=left, op=ast.BitOr(), right=right):
            return _union([left, right])
        case ast.Subscript(value=ast.Name(id=generic) | ast.Attribute(attr=generic), slice=inside):
            return _generic(generic, inside.elts if isinstance(inside, ast.Tuple) else [inside])
    return None


def _generic(generic: str, parameters: list[ast.expr]) -> ArgumentType | None:
    """Return the type of ``generic[parameters]``."""
    match generic, parameters:
        case "Optional", [only]:
            return replace(_or_plain(only), is_optional=True)
        case "Union", _:
            return _union(parameters)
        case "Annotated", [annotated, *_]:
            return _from_node(annotated)
        case "tuple" | "Tuple", [item, ast.Constant(value=rest)] if rest is ...:
            return _list_of(item)
        case _, [item] if generic in _SEQUENCES:
            return _list_of(item)
    return None


def _list_of(node: ast.expr) -> ArgumentType:
    item = _or_plain(node)
    return ArgumentType(item.base, item=item)


def _union(members: list[ast.expr]) -> ArgumentType:
    """Several types besides None make a plain type, since the value may be any of them."""
    types = [_or_plain(member) for member in members]
    may_be_none = any(one.base == "None" or one.is_optional for one in types)
    spellings = {
        replace(one, is_optional=False): ast.unparse(member)
        for one, member in zip(types, members, strict=True)
        if one.base != "None"
    }
    if len(spellings) == 1:
        return replace(next(iter(spellings)), is_optional=may_be_none)
    return ArgumentType(" | ".join(spellings.values()), is_optional=may_be_none)


def _or_plain(node: ast.expr) -> ArgumentType:
    return _from_node(node) or ArgumentType(ast.unparse(node))
