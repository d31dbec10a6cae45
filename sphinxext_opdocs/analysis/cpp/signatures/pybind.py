"""What the further arguments of a pybind11 or nanobind ``def`` say about its function."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from sphinxext_opdocs.analysis.cpp.call_arguments import (
    Arguments,
    arguments_of,
    is_literal_string,
    literals_in,
)
from sphinxext_opdocs.analysis.cpp.functions import qualified_name
from sphinxext_opdocs.analysis.cpp.signatures.cpp_types import CppType
from sphinxext_opdocs.analysis.cpp.signatures.declared import Signature
from sphinxext_opdocs.analysis.cpp.tokens import Token, spelled
from sphinxext_opdocs.model import Argument

#: The types that take any further arguments, and so get no ``py::arg``.
_VARIADIC = {"args": "*", "kwargs": "**"}
#: How Python spells a default. Any other is kept as it is written.
_DEFAULTS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"true", "True"),
        (r"false", "False"),
        (r"nullptr|NULL|[\w:]*nullopt|\w+::none\(\)", "None"),
        (r"[\w:]*optional<.*>(\(\)|\{\}|[({][\w:]*nullopt[)}])", "None"),
        (r"[\w:]*vector<.*>(?:\(\)|\{(.*)\}|\(\{(.*)\}\))", r"[\1\2]"),
        (r"(?:std::)?make_(?:tuple|pair)(\(.*,.*\))", r"\1"),
        (r'(?:std::)?string[({](".*")[)}]', r"\1"),
        (r"(?:std::)?string\(\)", '""'),
        (r"(-?(?:\d+\.\d*|\.\d+|\d+(?=[eE]))(?:[eE][-+]?\d+)?)[fFlL]", r"\1"),
        (r"(-?\d+)[uUlL]+", r"\1"),
    ]
]


class _Keyword(NamedTuple):
    """One ``py::arg``."""

    #: Empty for ``py::arg()``.
    name: str
    default: str | None
    takes_none: bool


@dataclass
class Annotations:
    """What follows the function in ``m.def("blur", &blur, "Blurs.", py::arg("x"))``."""

    docstring: str = ""
    #: The text of ``nb::sig``.
    written_signature: str = ""
    keywords: list[_Keyword] = field(default_factory=list)
    #: How many keywords come before ``py::pos_only()``, and before ``py::kw_only()``.
    positional_count: int = 0
    first_keyword_only: int | None = None

    @classmethod
    def parse(cls, extras: Arguments, constants: Mapping[str, str]) -> Annotations:
        """Anything else, such as a ``call_guard``, leaves the signature as it is."""
        annotations = cls()
        for extra in extras:
            name = qualified_name(extra)[-1]
            if is_literal_string(extra):
                annotations.docstring = literals_in(extra)
            elif len(extra) == 1 and name in constants:
                annotations.docstring = constants[name]
            elif keyword := _keyword_in(extra):
                annotations.keywords.append(keyword)
            elif "sig" in [token.text for token in extra[:3]]:
                annotations.written_signature = literals_in(extra)
            elif name == "pos_only":
                annotations.positional_count = len(annotations.keywords)
            elif name == "kw_only":
                annotations.first_keyword_only = len(annotations.keywords)
        return annotations

    def fit(self, signature: Signature) -> bool:
        """The compiler insists on a ``py::arg`` for each parameter, or for none."""
        plain_count = sum(type_.name not in _VARIADIC for type_ in signature.types)
        return len(self.keywords) in (0, plain_count, len(signature.types))

    def arguments(self, signature: Signature) -> tuple[Argument, ...]:
        """The C++ parameters, with the names and defaults that the keywords give them in turn."""
        # nanobind also has a keyword for `*args` and `**kwargs`.
        names_variadics = len(self.keywords) == len(signature.types)
        arguments = []
        number = 0
        is_behind_variadic = False
        for position, type_ in enumerate(signature.types):
            if type_.name in _VARIADIC:
                name = _VARIADIC[type_.name] + type_.name
                arguments.append(Argument(name, "Any", omissible=True))
                is_behind_variadic = True
                number += names_variadics
            else:
                name = signature.names[position] or f"arg{position}"
                arguments.append(self._argument(number, name, type_, is_behind_variadic))
                number += 1
        return tuple(arguments)

    def _argument(
        self, number: int, cpp_name: str, type_: CppType, is_behind_variadic: bool
    ) -> Argument:
        keyword = self.keywords[number] if self.keywords else _Keyword("", None, False)
        spelling = type_.spelling
        can_be_null = type_.is_pointer or spelling == "ndarray"
        if can_be_null and (keyword.takes_none or keyword.default == "None"):
            spelling += "?"
        is_marked = self.first_keyword_only is not None and number >= self.first_keyword_only
        return Argument(
            keyword.name or cpp_name,
            spelling,
            keyword.default,
            keyword_only=is_marked or is_behind_variadic,
            positional_only=not keyword.name or number < self.positional_count,
        )


def _keyword_in(tokens: list[Token]) -> _Keyword | None:
    """Read ``py::arg("x") = 1``, ``py::arg_v("x", 1)`` or ``"x"_a = 1``, with any methods."""
    texts = [token.text for token in tokens]
    default = tokens[texts.index("=") + 1 :] if "=" in texts else []
    if texts[1:2] == ["_a"]:
        name = tokens[0].value
    else:
        opening = texts.index("(") if "(" in texts else 0
        if not opening or texts[opening - 1] not in ("arg", "arg_v"):
            return None
        given = arguments_of(tokens, opening)
        name = literals_in(given[0])
        if len(given) > 1:
            default = given[1]
    takes_none = bool(re.search(r"\.none\((true)?\)", "".join(texts)))
    return _Keyword(name, _in_python(spelled(default)) or None, takes_none)


def _in_python(default: str) -> str:
    for pattern, replacement in _DEFAULTS:
        if match := pattern.fullmatch(default):
            return match.expand(replacement)
    return default
