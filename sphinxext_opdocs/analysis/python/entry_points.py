"""Choosing the files and functions that may register operators, and following them."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import cache

from sphinxext_opdocs.analysis.python.interpreter import Interpreter
from sphinxext_opdocs.analysis.python.modules import Modules
from sphinxext_opdocs.analysis.python.torch_library import Docstring
from sphinxext_opdocs.analysis.registry import Registry
from sphinxext_opdocs.support.errors import OpdocsError

_WORDS = (
    *("Library", "_scoped_library", "define", "impl", "custom_op", "triton_op", "infer_schema"),
    *("register_kernel", "register_fake", "register_autograd", "impl_abstract", "__doc__"),
)
_ABOUT_OPERATORS = re.compile(
    r"torch\._?library|import [^\n]*library|define\(|\bimpl\(|custom_op|triton_op|impl_abstract"
    r"|register_(kernel|fake|autograd)|doc\w*\(\s*torch\.ops|__doc__ *\+?="
)


def read(modules: Modules) -> tuple[Registry, dict[tuple[str, str], Docstring]]:
    files, words = _registering(modules)
    follower = Interpreter(modules, lambda node: not words.isdisjoint(_words_in(node)))
    for file in files:
        follower.module(file)
    while follower.uncalled:
        # One without parameters may call the others with what they need.
        function = min(follower.uncalled.values(), key=lambda f: bool(f.node.args.args))
        mentions = sum(modules.text(file).count(function.name) for file in files)
        is_used = (mentions > 1 or not function.node.args.args) and not function.scope.is_unused
        follower.call_with_unknowns(function, is_used=is_used)
    _words_in.cache_clear()
    return follower.api.registry, follower.api.docstrings


def _registering(modules: Modules) -> tuple[list[str], set[str]]:
    """The files that use ``torch.library`` or the project's helpers, and the words for those."""
    words = set(_WORDS)
    found = [file for file in modules.files if _ABOUT_OPERATORS.search(modules.text(file))]
    unread = set(found)
    while unread:
        new = {name for file in unread for name in _helpers(modules, file, words)} - words
        words |= new
        use = re.compile(rf"\b({'|'.join(new)})\b")
        texts = ((file, modules.text(file)) for file in modules.files)
        unread = {f for f, text in texts if any(name in text for name in new) and use.search(text)}
        found += unread
    return sorted(set(found)), words


def _helpers(modules: Modules, file: str, words: set[str]) -> Iterator[str]:
    """The names that *file* gives to something which registers what it is given."""
    try:
        tree = modules.tree(file)
    except OpdocsError:
        return  # it is reported when it is followed
    for node in _outside_functions(tree):
        match node:
            case ast.FunctionDef(name=name, body=body, args=declared) if _words_in(node) & words:
                parameters = {a.arg for a in ast.walk(declared) if isinstance(a, ast.arg)}
                inner = (found for statement in body for found in ast.walk(statement))
                if name[:2] != "__" and any(_passes_on(n, parameters, words) for n in inner):
                    yield name
            case ast.Assign(targets=[ast.Name(id=name)], value=value) if len(name) > 1:
                if _last_name(value.func if isinstance(value, ast.Call) else value) in words:
                    is_library = isinstance(value, ast.Call) and "Library" in _words_in(value)
                    yield from [name] * (not is_library)
            case ast.alias(name=original, asname=str(name)) if original in words:
                yield name


def _passes_on(node: ast.AST, parameters: set[str], words: set[str]) -> bool:
    """Whether *node* registers under a name that is no literal, or attaches a docstring."""
    if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
        return node.attr == "__doc__" and _last_name(node.value) in parameters
    if not isinstance(node, ast.Call) or _last_name(node.func) not in words:
        return False
    is_literal = node.args and isinstance(node.args[0], ast.Constant)
    return bool(parameters - {"self"}) and not is_literal


def _last_name(node: ast.AST) -> str:
    return str(getattr(node, "id", "") or getattr(node, "attr", ""))


def _outside_functions(node: ast.AST) -> list[ast.AST]:
    children = (c for c in ast.iter_child_nodes(node) if not isinstance(c, ast.expr))
    inner = [] if isinstance(node, ast.FunctionDef) else list(children)
    return [node, *(found for child in inner for found in _outside_functions(child))]


@cache
def _words_in(node: ast.AST) -> frozenset[str]:
    return frozenset(map(_last_name, ast.walk(node)))
