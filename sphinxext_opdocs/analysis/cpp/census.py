"""A count of all that looks like a registration, to show what the scanner did not read.

The scanner follows libraries through variables and helpers, and is silent where it loses track.
The census follows nothing. It goes by the look of each call, and then asks whether it was read.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from sphinxext_opdocs.analysis.cpp.call_arguments import (
    after_template_arguments,
    arguments_of,
    is_literal_string,
    literals_in,
)
from sphinxext_opdocs.analysis.cpp.macros import Macros
from sphinxext_opdocs.analysis.cpp.tokens import MEMBER_ACCESS, PARENTHESES, Token, TokenReader
from sphinxext_opdocs.analysis.cpp.unread_registrations import UNOPENED_MODULE, Cause, Unread
from sphinxext_opdocs.model import Location
from sphinxext_opdocs.model.schema import parse_schema
from sphinxext_opdocs.support.errors import OpdocsError

_LIBRARY_MACRO = re.compile(r"(\w+_)?TORCH_LIBRARY\w*|PYBIND11_\w*MODULE|NB_MODULE")
#: A macro, or a function with a name like ``register_op`` or ``define``.
_MAY_REGISTER = re.compile(r"[A-Z][A-Z0-9_]+|(?i:\w*regist\w*|def\w*|add_?op\w*)|Operator\w*")
_QUALIFIED_NAME = re.compile(r"(?P<namespace>\w+)::(?P<name>\w+)(\.\w+)?")
#: What makes a Python class of a C++ one. Its ``def`` adds a method.
_CLASS_BINDERS = frozenset({"class_", "classh", "enum_", "native_enum", "bind_vector", "bind_map"})
#: In the arguments of ``def``, these show a constructor, an operator or a method of a class.
_OF_A_CLASS = re.compile(r'\( (\w+ :: )*(init\w*|pickle|self) |\( "__\w+__"|[&*] self [,)]')
_TOKENS_THAT_SHOW_A_CLASS = 24
_STATIC_WITH_MODULE = re.compile(r"\bstatic [^;{}()]* \( [^;{}()]*\bmodule_?( &)?$")
_TOKENS_OF_A_HEAD = 24


class Call(NamedTuple):
    """Tells one call from the others, also among those that one macro puts on one line."""

    location: Location
    name: str
    first_tokens: tuple[str, ...]

    @classmethod
    def at(cls, tokens: list[Token], index: int) -> Call:
        """The call whose name is at *index*."""
        following = tuple(token.text for token in tokens[index + 1 : index + 3])
        return cls(tokens[index].location, tokens[index].text, following)


class Reading(NamedTuple):
    """What the scanner has to show for its work."""

    calls: set[Call]
    lines_with_problem: set[Location]
    #: The names of the operators that were found, without their namespace.
    operators: set[str]


class Census(TokenReader):
    """Goes through the expanded tokens of one statement."""

    def __init__(
        self, tokens: list[Token], reading: Reading, macros: Macros, registering_macros: set[str]
    ) -> None:
        self._tokens = tokens
        self._reading = reading
        self._macros = macros
        self._registering_macros = registering_macros
        #: For each closing parenthesis so far, where the chain of calls that it ends starts.
        self._chain_starts: dict[int, int] = {}
        #: Where each name first stands in the statement.
        self._first_mentions: dict[str, int] = {}
        #: The names that were declared together with a class binder: its variables and aliases.
        self._class_names = set(_CLASS_BINDERS)

    def unread(self) -> Iterator[Unread]:
        openings: list[int] = []
        for index, token in enumerate(self._tokens):
            if token.text == "(":
                openings.append(index)
            elif token.text == ")" and openings:
                self._chain_starts[index] = self._start_of_chain(openings.pop() - 1)
            elif token.text.isidentifier():
                self._first_mentions.setdefault(token.text, index)
                if token.text in self._class_names:
                    self._note_class(index)
                if (cause := self._cause_at(index)) and not self._was_read(index):
                    yield Unread(cause, token.location)

    def _was_read(self, index: int) -> bool:
        call = Call.at(self._tokens, index)
        return call in self._reading.calls or call.location in self._reading.lines_with_problem

    def _cause_at(self, index: int) -> Cause | None:
        """Why the name at *index* would be unread, if it looks like a registration."""
        name = self._text(index)
        if name in self._registering_macros and (cause := self._unexpanded_macro(index)):
            return cause
        if self._text(index + 1) != "(":
            return None
        if self._text(index - 1) in MEMBER_ACCESS and name in ("def", "impl", "op"):
            return self._method(index)
        if _LIBRARY_MACRO.fullmatch(name):
            message = f"the library macro {name} is not understood. {_add_the_file_of('it')}"
            return Cause(name, message)
        if _MAY_REGISTER.fullmatch(name) and not self._was_read(index):
            return self._call_with_operator(index)
        return None

    def _unexpanded_macro(self, index: int) -> Cause | None:
        """A macro of another file, where no ``#include`` tells which definition is meant."""
        use = self._tokens[index]
        by_file = self._macros.definitions[use.text]
        if use.file in by_file:
            return None
        for file, definitions in by_file.items():
            last = definitions[-1]
            is_used = last.parameters is None or self._text(index + 1) == "("
            if last.body is not None and is_used and self._starts_statement(index):
                message = (
                    f"the macro {use.text} registers something, but is used where its definition "
                    "is unknown. Include its header there, or set it in 'defines'"
                )
                return Cause(use.text, message, declared_at=Location(file, last.line))
        return None

    def _starts_statement(self, index: int) -> bool:
        before = self._text(index - 1)
        return before in ("", ";", "{", "}", ")") or before.isupper()

    def _method(self, index: int) -> Cause | None:
        """A call of ``def``, ``impl`` or ``op``, unless it belongs to something else."""
        name = self._text(index)
        first = self._tokens[index + 2] if index + 2 < len(self._tokens) else Token("")
        if name != "def" and not first.is_string:
            return None  # many classes have an impl() or an op()
        if first.text == ")" or (name == "op" and "::" not in first.text):
            return None
        start = self._start_of_chain(index)
        receiver = self._text(start)
        if name == "def" and (self._is_class(start) or self._binds_method(index)):
            return None
        message = (
            f"{receiver} cannot be traced to a library or module, so what is registered with it "
            "is left out. Pass it from a library macro as a plain argument, and have that "
            "macro's file in 'path'"
        )
        declaration = self._first_mentions.get(receiver, start)
        namespace = UNOPENED_MODULE if self._is_module_of_static_function(declaration) else ""
        return Cause(receiver, message, namespace, self._tokens[declaration].location)

    def _is_module_of_static_function(self, index: int) -> bool:
        """Whether *index* is at the ``m`` of ``static void bind(py::module& m)``."""
        before = " ".join(
            token.text for token in self._tokens[max(index - _TOKENS_OF_A_HEAD, 0) : index]
        )
        return bool(_STATIC_WITH_MODULE.search(before))

    def _is_class(self, index: int) -> bool:
        """Whether a chain starts with a bound class, or makes one as in ``Alias(m, "Name")``."""
        following = [self._text(index + distance) for distance in (1, 3, 4)]
        is_given_name = following[:2] == ["(", ","] and following[2].startswith('"')
        return is_given_name or self._text(index) in self._class_names

    def _binds_method(self, index: int) -> bool:
        """Whether the arguments of ``def`` show that it is called on a class."""
        texts = []
        depth = 0
        for token in self._tokens[index + 1 : index + _TOKENS_THAT_SHOW_A_CLASS]:
            texts.append(token.text)
            depth += PARENTHESES.get(token.text, 0)
            if depth == 0:
                break
        code = " ".join(texts)
        # By convention a class starts with a capital, and a namespace does not.
        is_member = re.search(r", & (\w+ :: )*[A-Z]\w* (< .* > )?:: \w+", code)
        return bool(is_member or _OF_A_CLASS.search(code))

    def _call_with_operator(self, index: int) -> Cause | None:
        """A call that is given the schema or the name of an operator that was not found."""
        name = self._text(index)
        arguments = []
        with suppress(OpdocsError):
            arguments = arguments_of(self._tokens, index + 1)
        for text in (
            literals_in(argument) for argument in arguments if is_literal_string(argument)
        ):
            operator = _operator_in(text, may_be_name="regist" in name.lower())
            if operator and operator[1] not in self._reading.operators:
                message = (
                    f"{name} is given an operator, but no definition came of it. "
                    f"{_add_the_file_of(name)}, or define the operator in a library macro"
                )
                return Cause(name, message, namespace=operator[0])
        return None

    def _note_class(self, index: int) -> None:
        """Note the name in ``class_<A> name``, ``class_<A>& name`` or ``name = py::class_<A>``."""
        behind = after_template_arguments(self._tokens, index + 1)
        behind += self._text(behind) in ("&", "&&", "*")
        if self._text(behind).isidentifier():
            self._class_names.add(self._text(behind))
        while self._text(index - 1) == "::":
            index -= 2
        if self._text(index - 1) == "=":
            self._class_names.add(self._text(index - 2))

    def _start_of_chain(self, index: int) -> int:
        """For the last name in ``a<T>(x).b(y).c``, the index of ``a``. For ``a.b.c`` that of b."""
        index = self._before_template_arguments(index)
        if self._text(index) in self._class_names:
            return index
        if self._text(index - 1) not in MEMBER_ACCESS:
            return max(index, 0)
        return self._chain_starts.get(index - 2, max(index - 2, 0))

    def _before_template_arguments(self, index: int) -> int:
        depth = 0
        for position in range(index, 0, -1):
            text = self._text(position)
            depth += (text == ">") - (text == "<")
            if depth == 0 or text in (";", "{", "}"):
                return position - 1 if text == "<" and position < index else index
        return index


def _operator_in(text: str, *, may_be_name: bool) -> tuple[str, str] | None:
    """The namespace and the name, if *text* is a schema or, where allowed, a qualified name."""
    if may_be_name and (qualified := _QUALIFIED_NAME.fullmatch(text)):
        return qualified["namespace"], qualified["name"]
    if "->" in text:
        with suppress(OpdocsError):
            schema = parse_schema(text)
            return schema.namespace, schema.name
    return None


def _add_the_file_of(name: str) -> str:
    return f"Add the file that defines {name} to 'path'"
