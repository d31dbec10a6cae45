"""One tolerant grammar for operator schemas, from the C++ style of 2017 to today's.

    schema    = [namespace "::"] name ["." overload] "(" parameters ")" ["->" results]
    parameter = "*" | "..." | type name ["=" default]
    results   = result | "(" results ")"

Types and defaults are open vocabularies, and keep the source's text.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from sphinxext_opdocs.model.records import Argument, Overload, dotted
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.limits import check_depth
from sphinxext_opdocs.support.location import Location

_HEAD = re.compile(
    r"\s*(?:(?P<namespace>[\w.]+)\s*::\s*)?(?P<name>[^\W\d]\w*)(?:\.(?P<overload>\w+))?\s*(?=\()"
)
#: A whole string, or a sign that nests or separates. ``->`` and ``<<`` are not brackets.
_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|->|<<|[()\[\]{}<>,="']""", re.DOTALL)
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
_NAME_AT_END = re.compile(r"(?<=[\s!?*&)\]>])[^\W\d]\w*$")
_TYPE = re.compile(r"[^\W\d]|\(")
# An alias annotation, as in `Tensor(a)`, `Tensor(a!)`, `Tensor(a -> *)` or `Tensor!`. After a type
# such as `Future`, a parenthesis holds type arguments instead.
_ALIAS = re.compile(
    r"(?<=[\w\])?])(?<!Future)(?<!RRef)(?<!Await)(?<!Union)(?<!Tuple)(?<!Optional) ?"
    r"\([\w*|]*\s*!?\s*(?:->\s*[\w*|]+\s*)?\)|\s*!"
)


class SchemaError(OpdocsError):
    """The text is not a schema. *subject* is the part of it that the message quotes."""

    def __init__(self, message: str, subject: str = "") -> None:
        super().__init__(message, code="bad-schema", subject=subject)


@dataclass(frozen=True)
class Parameter:
    """An argument or a result as a schema spells it.

    Unlike an ``Argument``, its ``type`` keeps the alias annotations. A result may have no name.
    """

    type: str
    name: str = ""
    default: str | None = None
    keyword_only: bool = False

    def __str__(self) -> str:
        declared = f"{self.type} {self.name}".strip()
        return declared if self.default is None else f"{declared}={self.default}"

    @cache  # noqa: B019 - thousands of overloads share a few hundred arguments
    def to_argument(self) -> Argument:
        aliases = "".join(_ALIAS.findall(self.type))
        return Argument(
            name=self.name or ("..." if self.type == "..." else ""),
            type=_ALIAS.sub("", self.type),
            default=self.default,
            keyword_only=self.keyword_only,
            mutated="!" in aliases,
            aliased=bool(aliases) and "!" not in aliases,
            omissible=self.type == "...",
        )


@dataclass(frozen=True)
class Schema:
    """A parsed schema. Its ``str`` is the schema again, with normal spacing."""

    namespace: str
    name: str
    overload: str
    parameters: tuple[Parameter, ...]
    #: None when the schema has no arrow.
    results: tuple[Parameter, ...] | None
    #: Whether the results stand in parentheses, which printing has to repeat.
    parenthesised: bool = False

    def __str__(self) -> str:
        prefix = f"{self.namespace}::" if self.namespace else ""
        return prefix + self.signature

    @property
    def signature(self) -> str:
        """The schema without its namespace."""
        parts = [str(parameter) for parameter in self.parameters]
        for position, parameter in enumerate(self.parameters):
            if parameter.keyword_only:
                parts.insert(position, "*")
                break
        call = f"{dotted(self.name, self.overload)}({', '.join(parts)})"
        if self.results is None:
            return call
        results = ", ".join(map(str, self.results))
        return f"{call} -> ({results})" if self.parenthesised else f"{call} -> {results}"

    def to_overload(self, location: Location | None = None) -> Overload:
        return Overload(
            name=self.overload,
            signature=self.signature,
            arguments=tuple(parameter.to_argument() for parameter in self.parameters),
            returns=tuple(r.to_argument() for r in self.results or () if r.type != "void"),
            location=location,
        )


def parse_schema(text: str) -> Schema:
    """Parse a schema such as ``add(Tensor self, Tensor other) -> Tensor``."""
    # The dispatcher prints `Tensor!` with an alias set of its own making.
    text = re.sub(r"\(\$\d+! -> \)", "!", text)
    head = _HEAD.match(text)
    if not head:
        raise SchemaError("expected 'name(arguments) -> results'")
    inside, rest = _split_group(text[head.end() :])
    results, parenthesised = _parse_results(rest.strip())
    namespace, name, overload = head.groups(default="")
    return Schema(namespace, name, overload, _parse_parameters(inside), results, parenthesised)


def signature_of(operator: str, overload: Overload) -> str:
    """A schema-like line, for a source that has no text of its own."""
    name = dotted(operator, overload.name)
    if overload.signature_unknown:
        return f"{name}(...)"
    parameters = (Parameter(a.type, a.name, a.default, a.keyword_only) for a in overload.arguments)
    results = tuple(Parameter(result.type, result.name) for result in overload.returns)
    return Schema("", name, "", tuple(parameters), results or None, len(results) > 1).signature


def split_outside_brackets(text: str, separator: str = ",") -> list[str]:
    """Split at each *separator* (``,`` or ``=``) that no bracket or quote encloses."""
    cuts = [i for token, i, depth in _scan(text) if token == separator and depth == 0]
    bounds = zip([-1, *cuts], [*cuts, len(text)], strict=True)
    return [text[start + 1 : end].strip() for start, end in bounds]


def _scan(text: str) -> Iterator[tuple[str, int, int]]:
    """Each punctuation token, its position, and the bracket depth after it."""
    awaited: list[str] = []
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token in _CLOSERS:
            awaited.append(_CLOSERS[token])
            check_depth(len(awaited), None)
        elif awaited and token == awaited[-1]:
            awaited.pop()
        elif token in (")", "]", "}", "'", '"'):
            raise SchemaError(f"unmatched {token}", token)
        yield token, match.start(), len(awaited)
    if awaited:
        raise SchemaError(f"missing {awaited[-1]}", awaited[-1])


def _split_group(text: str) -> tuple[str, str]:
    """What the parenthesis at the start of *text* encloses, and what follows it."""
    end = next(position for _, position, depth in _scan(text) if depth == 0)
    return text[1:end], text[end + 1 :]


def _parse_parameters(text: str) -> tuple[Parameter, ...]:
    if not text.strip():
        return ()
    parameters: list[Parameter] = []
    keyword_only = False
    for part in split_outside_brackets(text):
        if part == "*":
            keyword_only = True
            continue
        declared, *default = split_outside_brackets(part, "=")
        type_, name = _split_declaration(declared)
        if not name and type_ != "...":
            raise SchemaError(f"argument {part!r} needs a type and a name", part)
        if default and not all(default):
            raise SchemaError(f"argument {name!r} has no default after '='", name)
        parameters.append(Parameter(type_, name, "=".join(default) or None, keyword_only))
    return tuple(parameters)


def _parse_results(text: str) -> tuple[tuple[Parameter, ...] | None, bool]:
    """The results in the *text* behind the arguments, and whether they are in parentheses."""
    if not text:
        return None, False
    if not text.startswith("->"):
        raise SchemaError(f"expected '->' before {text[:40]!r}", text[:40])
    text = text[2:].strip()
    parenthesised = text.startswith("(") and not _split_group(text)[1]
    if parenthesised:
        text = text[1:-1].strip()
        if not text:
            return (), True
    parts = split_outside_brackets(text)
    return tuple(Parameter(*_split_declaration(part)) for part in parts), parenthesised


def _split_declaration(text: str) -> tuple[str, str]:
    """The type and the name in ``Tensor(a!) out``. The name is empty if there is none."""
    text = " ".join(text.split())
    if text != "..." and not _TYPE.match(text):
        raise SchemaError(f"expected a type, found {text[:40]!r}", text[:40])
    name = _NAME_AT_END.search(text)
    return (text[: name.start()].strip(), name[0]) if name else (text, "")
