"""Finding a callable's ``def`` in its source file.

The source has what ``inspect`` loses: how defaults were spelled, the ``typing.overload``
signatures, and the signature and docstring of a function that a decorator has hidden.
"""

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
_OPENERS = ("(", "[", "{")
_CLOSERS = (")", "]", "}")


@dataclass(frozen=True)
class DefStatement:
    """What one ``def`` says about its function."""

    #: What stands between the parentheses, on one line.
    parameters: str
    #: The return annotation.
    result: str
    docstring: str
    location: Location
    #: Whether it has the decorator ``typing.overload``.
    is_overload: bool


def definitions(holder: Any, name: str, member: Any) -> list[DefStatement]:
    """Return the ``typing.overload`` signatures of *member*, and last the ``def`` that runs.

    *member* is the attribute *name* of the module or class *holder*. For a class, the statements
    are those of its ``__init__``. The list is empty if no source is found.
    """
    if inspect.isclass(member):
        holder, name = member, "__init__"
        member = inspect.getattr_static(member, name)
    if inspect.ismethod(member):
        member = member.__func__
    function = inspect.unwrap(member)
    location = location_of(function)
    if location and "<locals>" not in getattr(function, "__qualname__", "<locals>"):
        return _definitions_up_to(location.file, function.__qualname__, location.line)
    # A decorator has hidden the function, so look where its name was bound.
    for file, qualified in _binding_places(holder, name, member):
        if found := _definitions_up_to(file, qualified, sys.maxsize):
            return found
    return []


def _binding_places(holder: Any, name: str, member: Any) -> list[tuple[str, str]]:
    """Return the files that may have the ``def`` of *member*, each with its qualified name."""
    if inspect.isclass(holder):
        owner = defining_class(holder, name) or holder
        modules = [sys.modules.get(owner.__module__)]
        qualified = f"{owner.__qualname__}.{name}"
    else:
        package = holder.__name__.partition(".")[0]
        modules = []
        for module_name, module in sorted(sys.modules.items()):
            is_in_package = module_name.partition(".")[0] == package
            if is_in_package and getattr(module, "__dict__", {}).get(name) is member:
                modules.append(module)
        qualified = name
    files = (getattr(module, "__file__", None) for module in modules)
    return [(file, qualified) for file in files if file]


def defining_class(class_: type, name: str) -> type | None:
    """Return the class, among *class_* and its bases, whose body sets the attribute *name*."""
    for base in class_.__mro__:
        if name in vars(base):
            return base
    return None


def _definitions_up_to(file: str, qualified: str, line: int) -> list[DefStatement]:
    """Return the last ``def`` of that name which starts by *line*, after its overloads.

    A file may define a name several times, as in the branches of an ``if``.
    """
    nodes = [node for node in _functions(file).get(qualified, ()) if _first_line(node) <= line]
    if not nodes:
        return []
    *earlier, last = (statement_of(node, file, linecache.getlines(file)) for node in nodes)
    return [*(statement for statement in earlier if statement.is_overload), last]


@cache
def _functions(file: str) -> dict[str, list[_Function]]:
    """Return the ``def`` statements of a file, by qualified name, except those inside functions."""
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
    """Return the line of the first decorator or else of the ``def``, as a code object has it."""
    return min(part.lineno for part in (node, *node.decorator_list))


def statement_of(node: _Function, file: str, lines: list[str]) -> DefStatement:
    """Return what the ``def`` *node* says. *lines* are those of its *file*."""
    decorators = (ast.unparse(decorator).rpartition(".")[2] for decorator in node.decorator_list)
    header_lines = lines[node.lineno - 1 : node.body[0].lineno]
    return DefStatement(
        _parameter_text(header_lines),
        ast.unparse(node.returns) if node.returns else "",
        ast.get_docstring(node, clean=False) or "",
        Location(file, _first_line(node)),
        is_overload="overload" in decorators,
    )


def _parameter_text(lines: list[str]) -> str:
    """Return the text between the parentheses of a ``def``, on one line and without comments.

    It is put together from tokens, because ``ast.unparse`` would respell numbers and strings.
    """
    text = ""
    depth = 0  # of brackets, counting the parenthesis that opens the parameters
    previous_end = (0, 0)
    for token in tokenize.generate_tokens(io.StringIO("".join(lines)).readline):
        if token.type in (tokenize.COMMENT, tokenize.NL):
            continue
        starts_line = token.start[0] != previous_end[0]
        follows_space = token.start != previous_end
        previous_end = token.end
        if depth == 0:
            # Skip `def`, the name, and any type parameters in square brackets.
            if token.string == "(":
                depth = 1
            continue
        if token.string in _CLOSERS:
            if starts_line:
                text = text.removesuffix(",")
            depth -= 1
            if depth == 0:
                break
        elif follows_space and text and not text.endswith(_OPENERS):
            text += " "
        text += token.string
        if token.string in _OPENERS:
            depth += 1
    return text
