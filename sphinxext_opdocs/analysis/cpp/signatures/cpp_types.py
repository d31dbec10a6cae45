"""C++ types as records, with the project's aliases resolved, and their spelling in a schema."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from sphinxext_opdocs.analysis.cpp.call_arguments import (
    after_template_arguments,
    closing_of,
    split_at_commas,
)
from sphinxext_opdocs.analysis.cpp.functions import (
    NUMBER_WORDS,
    QUALIFIERS,
    Functions,
    split_off_template,
)
from sphinxext_opdocs.analysis.cpp.outline import CppName
from sphinxext_opdocs.analysis.cpp.tokens import Token
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.limits import check_depth

#: Words around a type that are no part of it.
_SPECIFIERS = QUALIFIERS | {
    *("static", "inline", "extern", "constexpr", "virtual", "explicit", "friend"),
    *("public", "private", "protected", "override", "final", "noexcept"),
}
#: The namespaces whose types are never the project's own.
_LIBRARIES = frozenset(["std", "at", "c10", "torch", "py", "pybind11", "nb", "nanobind"])
_MACRO_OR_ATTRIBUTE = re.compile(r"[A-Z][A-Z0-9_]{2,}|__\w+")
#: Aliases of aliases can double a type's size at each step, so only this many are followed.
_MAX_ALIASES = 100

_INTEGER = re.compile(r"u?int(\d+|ptr)_t|s?size_t|ptrdiff_t|DeviceIndex|int_")
_PLAIN_TYPES = {
    **dict.fromkeys(["string", "string_view", "char"], "str"),
    **dict.fromkeys(["double", "float_"], "float"),
    **dict.fromkeys(["TensorList", "ITensorListRef", "variable_list", "tensor_list"], "Tensor[]"),
    **dict.fromkeys(["IntArrayRef", "IntList"], "int[]"),
    **dict.fromkeys(["IValue", "object", "handle"], "Any"),
    "bool_": "bool",
    "callable": "Callable",
    "monostate": "NoneType",
    "SymIntArrayRef": "SymInt[]",
    "OptionalIntArrayRef": "int[]?",
    "OptionalSymIntArrayRef": "SymInt[]?",
    "void": "NoneType",
}
#: Other libraries have types of these names too.
_ALIASES_IN_TORCH = {"Variable": "Tensor", "Dtype": "ScalarType"}
_LISTS = frozenset(["vector", "ArrayRef", "List", "IListRef", "SmallVector", "array", "list"])
_MAPS = frozenset(["map", "unordered_map", "Dict"])
_HOLDERS = frozenset(["shared_ptr", "unique_ptr", "intrusive_ptr", "reference_wrapper"])
TUPLES = frozenset(["tuple", "pair"])


class CppType(NamedTuple):
    """A type without ``const`` and ``&``. ``std::vector<int>`` has the name ``vector``."""

    #: Empty if the type is left to the compiler, as with ``auto``.
    name: str
    arguments: tuple[CppType, ...] = ()
    is_pointer: bool = False

    @property
    def names(self) -> set[str]:
        """Its own name, and all those in its template arguments."""
        return {self.name}.union(*(argument.names for argument in self.arguments))

    @property
    def spelling(self) -> str:
        """As a schema has it: ``int[]`` for ``std::vector<int64_t>``. A class keeps its name."""
        name = self.name
        items = [argument.spelling for argument in self.arguments]
        if not items:
            return self._plain_spelling()
        if name == "optional":
            return f"{items[0]}?"
        if name in _LISTS:
            return f"{items[0]}[]"
        if name in TUPLES:
            return f"({', '.join(items)})"
        if name in _MAPS:
            return f"Dict({', '.join(items[:2])})"
        if name == "variant":
            return f"Union({', '.join(items)})"
        if name in _HOLDERS:
            return items[0]
        return {"function": "Callable", "array_t": "ndarray"}.get(name, name)

    def _plain_spelling(self) -> str:
        if self.name == "void" and self.is_pointer:
            return "capsule"
        if self.name in _PLAIN_TYPES:
            return _PLAIN_TYPES[self.name]
        words = self.name.split()
        if words and NUMBER_WORDS.issuperset(words):
            return "float" if "double" in words else "int"
        return "int" if _INTEGER.fullmatch(self.name) else self.name or "Any"


#: The types that a template's parameters stand for.
Bindings = Mapping[str, CppType]


class _Written(NamedTuple):
    """A name as the source has it, such as ``std::vector<int>``."""

    parts: list[str]
    arguments: list[list[Token]]


class TypeReader:
    """Reads the types of one signature. Past a limit, it raises OpdocsError."""

    def __init__(self, functions: Functions, files: Sequence[str]) -> None:
        """An alias counts if one of *files* can see it."""
        self._functions = functions
        self._files = files
        self._aliases_left = _MAX_ALIASES
        #: The aliases that are being resolved. ``using Tensor = mine::Tensor`` names another type.
        self._open_aliases: list[str] = []

    def read(self, tokens: Sequence[Token], bindings: Bindings, depth: int = 0) -> CppType:
        check_depth(depth, None)
        names = _names_in(tokens)
        # What is in capitals beside another name is a macro such as MYLIB_API.
        names = [one for one in names if not _MACRO_OR_ATTRIBUTE.fullmatch(one.parts[-1])] or names
        if not names or names[-1].parts[-1] in ("auto", "decltype"):
            return CppType("")
        written = names[-1]
        is_pointer = "*" in [token.text for token in _outside_templates(tokens)]
        if written.parts[-1] in NUMBER_WORDS:
            words = [one.parts[-1] for one in names if one.parts[-1] in NUMBER_WORDS]
            return CppType(" ".join(words), (), is_pointer)

        arguments = tuple(self.read(part, bindings, depth + 1) for part in written.arguments)
        plain = CppType(written.parts[-1], arguments)
        if len(written.parts) == 1 and plain.name in bindings:
            meant = bindings[plain.name]
        elif written.parts[0] in _LIBRARIES:
            meant = plain._replace(name=_ALIASES_IN_TORCH.get(plain.name, plain.name))
        else:
            meant = self._behind_alias(plain, written.parts[:-1], depth)
        return meant._replace(is_pointer=meant.is_pointer or is_pointer)

    def _behind_alias(self, alias: CppType, qualifier: list[str], depth: int) -> CppType:
        """The type that *alias* stands for, or itself if it is none or may be one of several."""
        if alias.name in self._open_aliases:
            return alias
        meanings = set()
        self._open_aliases.append(alias.name)
        for parameters, target in self._definitions(alias.name, qualifier):
            self._aliases_left -= 1
            if self._aliases_left < 0:
                raise OpdocsError(f"the type {alias.name} is too large", code="too-complex")
            bindings = dict(zip(parameters, alias.arguments, strict=False))
            meanings.add(self.read(target, bindings, depth + 1))
        self._open_aliases.pop()
        # Builds that choose between int32_t and int64_t agree on what Python passes.
        return min(meanings) if len({one.spelling for one in meanings}) == 1 else alias

    def _definitions(
        self, name: str, qualifier: list[str]
    ) -> Iterator[tuple[list[str], list[Token]]]:
        """The template parameters and the target of each ``using`` or ``typedef`` of *name*."""
        index = self._functions.index
        places = dict.fromkeys(place for file in self._files for place in index.visible(name, file))
        for place in places:
            if place.has_body or not self._is_in(place, qualifier):
                continue
            parameters, tokens = split_off_template(self._functions.head(place))
            texts = [token.text for token in tokens]
            if texts[:3] == ["using", name, "="]:
                yield parameters, tokens[3:]
            elif texts[:1] == ["typedef"] and texts[-1] == name:
                yield parameters, tokens[1:-1]

    def _is_in(self, place: CppName, qualifier: list[str]) -> bool:
        if not qualifier or qualifier[-1] in place.scopes:
            return True
        return any(
            self._functions.namespace(qualifier, file)[-1] in place.scopes for file in self._files
        )


def _outside_templates(tokens: Sequence[Token]) -> Iterator[Token]:
    index = 0
    while index < len(tokens):
        yield tokens[index]
        index = max(after_template_arguments(tokens, index), index + 1)


def _names_in(tokens: Sequence[Token]) -> list[_Written]:
    """The names that stand side by side in a type, without the ``Owner::`` before a function."""
    names: list[_Written] = []
    is_qualified = False
    index = 0
    while index < len(tokens):
        text, following = tokens[index].text, index + 1
        if text in ("(", "["):
            following = closing_of(tokens, index) + 1
        elif text == "<" and names:
            following = max(after_template_arguments(tokens, index), following)
            arguments = split_at_commas(tokens[index + 1 : following - 1])
            names[-1] = names[-1]._replace(arguments=[part for part in arguments if part])
        elif text == "::":
            is_qualified = bool(names)
        elif re.match(r"\w", text) and text not in _SPECIFIERS:
            qualifier = names.pop().parts if is_qualified else []
            names.append(_Written([*qualifier, text], []))
            is_qualified = False
        index = following
    return names[:-1] if is_qualified else names
