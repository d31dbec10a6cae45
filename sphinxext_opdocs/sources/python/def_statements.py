"""A callable's ``def`` in its source file, which no decorator has touched."""

from __future__ import annotations

import ast
import inspect
import io
import linecache
import sys
import tokenize
from dataclasses import dataclass
from functools import cache
from typing import Any

from sphinxext_opdocs.model import Location
from sphinxext_opdocs.sources.common.callables import location_of

_Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(frozen=True)
class DefStatement:
    #: What stands between the parentheses, on one line.
    parameters: str
    result: str
    docstring: str
    location: Location
    #: One of the signatures that ``typing.overload`` lists.
    is_overload: bool


def definitions(holder: Any, name: str, member: Any) -> list[DefStatement]:
    """Its ``typing.overload`` signatures, then the ``def`` that runs. Empty if none is found."""
    if inspect.isclass(member):
        holder, name = member, "__init__"
        member = inspect.getattr_static(member, name)
    if inspect.ismethod(member):
        member = member.__func__
    inner = inspect.unwrap(member)
    place = location_of(inner)
    if place and "<locals>" not in getattr(inner, "__qualname__", "<locals>"):
        return _up_to(place.file, inner.__qualname__, place.line)
    # A decorator has hidden the function, so look where its name was bound.
    for file, qualified in _bindings(holder, name, member):
        if found := _up_to(file, qualified, sys.maxsize):
            return found
    return []


def _bindings(holder: Any, name: str, member: Any) -> list[tuple[str, str]]:
    if inspect.isclass(holder):
        owner = next((base for base in holder.__mro__ if name in vars(base)), holder)
        modules, name = [sys.modules.get(owner.__module__)], f"{owner.__qualname__}.{name}"
    else:
        package = holder.__name__.partition(".")[0]
        relatives = (m for n, m in sorted(sys.modules.items()) if n.partition(".")[0] == package)
        modules = [m for m in relatives if getattr(m, "__dict__", {}).get(name) is member]
    return [(file, name) for module in modules if (file := getattr(module, "__file__", None))]


def _up_to(file: str, qualified: str, line: int) -> list[DefStatement]:
    """*line* tells which ``def`` ran, where a file has several of one name."""
    earlier = [
        _definition(node, file)
        for node in _functions(file).get(qualified, ())
        if _first_line(node) <= line
    ]
    return [*(found for found in earlier[:-1] if found.is_overload), *earlier[-1:]]


@cache
def _functions(file: str) -> dict[str, list[_Function]]:
    found: dict[str, list[_Function]] = {}

    def visit(node: ast.AST, prefix: str) -> None:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, _Function):
                found.setdefault(prefix + child.name, []).append(child)
            elif isinstance(child, ast.ClassDef):
                visit(child, f"{prefix}{child.name}.")
            elif not isinstance(child, ast.expr):
                visit(child, prefix)

    if file.endswith(".py"):
        visit(ast.parse("".join(linecache.getlines(file))), "")
    return found


def _first_line(node: _Function) -> int:
    return min(part.lineno for part in (node, *node.decorator_list))


def _definition(node: _Function, file: str) -> DefStatement:
    decorators = (ast.unparse(decorator).rpartition(".")[2] for decorator in node.decorator_list)
    return DefStatement(
        _parameter_text(linecache.getlines(file)[node.lineno - 1 : node.body[0].lineno]),
        ast.unparse(node.returns) if node.returns else "",
        ast.get_docstring(node, clean=False) or "",
        Location(file, _first_line(node)),
        is_overload="overload" in decorators,
    )


def _parameter_text(lines: list[str]) -> str:
    """``ast.unparse`` would respell numbers and strings."""
    text, depth, previous_end = "", 0, (0, 0)
    for token in tokenize.generate_tokens(io.StringIO("".join(lines)).readline):
        if token.type in (tokenize.COMMENT, tokenize.NL):
            continue
        is_closer = token.string in (")", "]", "}")
        starts_line = token.start[0] != previous_end[0]
        if is_closer and starts_line:
            text = text.removesuffix(",")
        depth -= is_closer
        if token.string == ")" and not depth:
            break
        if depth and text[-1:] not in "([{" and not is_closer and token.start != previous_end:
            text += " "
        if depth:
            text += token.string
        # Type parameters in square brackets come before the list, and are not part of it.
        depth += token.string == "(" or (bool(depth) and token.string in ("[", "{"))
        depth = max(depth, 0)
        previous_end = token.end
    return text
