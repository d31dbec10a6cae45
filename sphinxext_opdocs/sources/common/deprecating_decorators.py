"""Finding the operators whose Python function has a ``deprecated`` decorator.

The files are read for it, so it works alike for sources that are imported and those that are not,
and for any package's decorator of that name.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from sphinxext_opdocs.model import Deprecation, Library, Operator
from sphinxext_opdocs.model.deprecation import deprecated
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.files import read_text

_MESSAGE_KEYWORDS = ("message", "msg", "reason", "details")
_VERSION_KEYWORDS = ("version", "since", "deprecated_in")


def with_decorated_deprecations(library: Library) -> Library:
    return replace(library, operators=tuple(map(_marked, library.operators)))


def _marked(operator: Operator) -> Operator:
    """The function is the operator's own, or the wrapper whose docstring describes it."""
    description = operator.description
    for place in operator.location, description and description.location:
        if place and (found := _deprecations_in(place.file).get(place.line)):
            return deprecated(operator, found)
    return operator


@cache
def _deprecations_in(file: str) -> dict[int, Deprecation]:
    """By line, for each line of a deprecated definition from its decorators to its name."""
    try:
        text = read_text(Path(file)) if file.endswith((".py", ".pyi")) else ""
        tree = ast.parse(text if "deprecated" in text else "")
    except (OpdocsError, SyntaxError, ValueError, RecursionError):
        return {}  # the reader reports a file that matters and cannot be read
    by_line = {}
    for node in ast.walk(tree):
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            for deprecation in _of_decorators(node.decorator_list):
                for line in range(node.decorator_list[0].lineno, node.lineno + 1):
                    by_line[line] = deprecation
    return by_line


def _of_decorators(decorators: list[ast.expr]) -> Iterator[Deprecation]:
    for decorator in decorators:
        call = decorator if isinstance(decorator, ast.Call) else ast.Call(decorator, [], [])
        name = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
        if name.lstrip("_") == "deprecated":
            messages = [*call.args[:1], *_given(call, _MESSAGE_KEYWORDS)]
            yield Deprecation(_first_text(_given(call, _VERSION_KEYWORDS)), _first_text(messages))


def _given(call: ast.Call, names: tuple[str, ...]) -> list[ast.expr]:
    return [keyword.value for keyword in call.keywords if keyword.arg in names]


def _first_text(values: list[ast.expr]) -> str:
    constants = (value.value for value in values if isinstance(value, ast.Constant))
    return next((" ".join(text.split()) for text in constants if isinstance(text, str)), "")
