"""Whether a Python function calls a function of an extension module, judging by its file alone."""

from __future__ import annotations

import ast
from collections.abc import Iterator


def calls_bound_function(function: ast.AST, file: ast.Module, module: str, name: str) -> bool:
    """Whether *function* calls ``module.name``, perhaps through other code in its *file*.

    That is mostly an ``autograd.Function``, of which only ``forward`` counts.
    """
    short_name = module.rpartition(".")[2]
    module_names = {short_name, *_names_for(file, short_name)}
    own_names = set(_imported_from(file, short_name, name))
    helpers = {
        node.name: node for node in file.body if isinstance(node, (ast.FunctionDef, ast.ClassDef))
    }
    waiting = [function]
    while waiting:
        for node in ast.walk(waiting.pop()):
            if isinstance(node, ast.Attribute):
                owner = node.value
                owner_name = getattr(owner, "id", None) or getattr(owner, "attr", None)
                if node.attr == name and owner_name in module_names:
                    return True
            elif isinstance(node, ast.Name):
                if node.id in own_names:
                    return True
                if helper := helpers.pop(node.id, None):
                    waiting += _without_backward(helper)
    return False


def _without_backward(helper: ast.FunctionDef | ast.ClassDef) -> list[ast.AST]:
    return [node for node in helper.body if getattr(node, "name", "") != "backward"]


def _names_for(file: ast.Module, module: str) -> Iterator[str]:
    """The names that the file gives the module, by an import or as in ``ext = load("_ext")``."""
    for node in ast.walk(file):
        if isinstance(node, ast.alias) and node.asname and _ends_with(node.name, module):
            yield node.asname
        elif isinstance(node, ast.Assign) and isinstance(node.value, ast.Call):
            given = [*node.value.args, *(keyword.value for keyword in node.value.keywords)]
            texts = [str(one.value) for one in given if isinstance(one, ast.Constant)]
            if any(_ends_with(text, module) for text in texts):
                yield from (target.id for target in node.targets if isinstance(target, ast.Name))


def _imported_from(file: ast.Module, module: str, name: str) -> Iterator[str]:
    """The ``other`` in ``from mylib._C import name as other``."""
    for node in ast.walk(file):
        if isinstance(node, ast.ImportFrom) and _ends_with(node.module or "", module):
            yield from (one.asname for one in node.names if one.name == name and one.asname)


def _ends_with(dotted: str, module: str) -> bool:
    return dotted.rpartition(".")[2] == module
