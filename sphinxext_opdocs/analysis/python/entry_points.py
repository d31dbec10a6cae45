"""Choosing the files and functions that may register operators, and interpreting them."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import cache

from sphinxext_opdocs.analysis.python.interpreter import Interpreter
from sphinxext_opdocs.analysis.python.modules import Modules
from sphinxext_opdocs.analysis.python.torch_library import Docstring
from sphinxext_opdocs.analysis.python.values import PythonFunction
from sphinxext_opdocs.analysis.registry import Registry
from sphinxext_opdocs.support.errors import OpdocsError

#: The names that code uses to register an operator, a kernel or a docstring.
_REGISTERING_NAMES = (
    *("Library", "_scoped_library", "define", "impl", "custom_op", "triton_op", "infer_schema"),
    *("register_kernel", "register_fake", "register_autograd", "impl_abstract", "__doc__"),
)
#: A quick test of a file's text, which saves parsing most files.
_MAY_REGISTER = re.compile(
    r"torch\._?library|import [^\n]*library"  # the module
    r"|define\(|\bimpl\(|custom_op|triton_op|impl_abstract"  # its functions
    r"|register_(kernel|fake|autograd)"
    r"|doc\w*\(\s*torch\.ops"  # add_docs(torch.ops.mylib.blur, "...")
    r"|__doc__ *\+?="  # an assignment to a docstring
)


def read(modules: Modules) -> tuple[Registry, dict[tuple[str, str], Docstring]]:
    """Return what the files register, and the docstrings by namespace and ``name.overload``."""
    files, registering = _registering_files(modules)
    interpreter = Interpreter(modules, lambda node: not registering.isdisjoint(_names_in(node)))
    for file in files:
        interpreter.module(file)
    # A function such as `register_ops()` may be called from anywhere, or only by the user.
    while interpreter.uncalled:
        # Take those without parameters first: they may call the others with real arguments.
        function = min(interpreter.uncalled.values(), key=_has_parameters)
        interpreter.call_with_unknowns(function, is_used=_is_used(function, modules, files))
    _names_in.cache_clear()
    return interpreter.api.registry, interpreter.api.docstrings


def _has_parameters(function: PythonFunction) -> bool:
    return bool(function.node.args.args)


def _is_used(function: PythonFunction, modules: Modules, files: list[str]) -> bool:
    """Whether something may call *function*, although the interpreter has seen no call.

    A helper with parameters whose name occurs only in its own ``def`` defines no operator, so its
    unknown arguments deserve no warning.
    """
    if function.scope.is_unused:
        return False
    if not _has_parameters(function):
        return True
    mentions = sum(modules.text(file).count(function.name) for file in files)
    return mentions > 1


def _registering_files(modules: Modules) -> tuple[list[str], set[str]]:
    """Return the files that may register something, and the names through which they may do so.

    The names are those of ``torch.library`` and of the project's helpers around it. A file that
    uses a helper may define further helpers, so the search is repeated until it finds no new one.
    """
    registering = set(_REGISTERING_NAMES)
    files = {file for file in modules.files if _MAY_REGISTER.search(modules.text(file))}
    to_search = set(files)
    while to_search:
        helpers: set[str] = set()
        for file in to_search:
            helpers.update(_helpers_in(modules, file, registering))
        helpers -= registering
        registering |= helpers
        to_search = _files_that_mention(modules, helpers)
        files |= to_search
    return sorted(files), registering


def _files_that_mention(modules: Modules, names: set[str]) -> set[str]:
    whole_word = re.compile(rf"\b({'|'.join(names)})\b")
    files = set()
    for file in modules.files:
        text = modules.text(file)
        # The plain search is much faster, and rules out most files.
        if any(name in text for name in names) and whole_word.search(text):
            files.add(file)
    return files


def _helpers_in(modules: Modules, file: str, registering: set[str]) -> Iterator[str]:
    """Yield the names of the functions and aliases in *file* that register what they are given."""
    try:
        tree = modules.tree(file)
    except OpdocsError:
        return  # it is reported when the file is interpreted
    for node in _nodes_outside_functions(tree):
        match node:
            case ast.FunctionDef(name=name):
                if _is_helper_function(node, registering):
                    yield name
            # A name of one letter would be found in almost every file.
            case ast.Assign(targets=[ast.Name(id=name)], value=value) if len(name) > 1:
                if _is_helper_value(value, registering):
                    yield name
            case ast.alias(name=original, asname=str(name)) if original in registering:
                yield name


def _is_helper_function(function: ast.FunctionDef, registering: set[str]) -> bool:
    if registering.isdisjoint(_names_in(function)) or function.name.startswith("__"):
        return False
    parameters = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
    for statement in function.body:
        if any(_registers_parameter(node, parameters, registering) for node in ast.walk(statement)):
            return True
    return False


def _is_helper_value(value: ast.expr, registering: set[str]) -> bool:
    """Whether *value* is a registering function, as ``lib.define`` is, or a call of one.

    A ``Library(...)`` is no helper, because its methods are already among the registering names.
    """
    if isinstance(value, ast.Call):
        return _last_name(value.func) in registering and "Library" not in _names_in(value)
    return _last_name(value) in registering


def _registers_parameter(node: ast.AST, parameters: set[str], registering: set[str]) -> bool:
    """Whether *node* may register something that its function got as one of *parameters*.

    That is so if it sets a parameter's ``__doc__``, or registers under a name that is no literal.
    """
    if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
        return node.attr == "__doc__" and _last_name(node.value) in parameters
    if not isinstance(node, ast.Call) or _last_name(node.func) not in registering:
        return False
    has_literal_name = node.args and isinstance(node.args[0], ast.Constant)
    return bool(parameters - {"self"}) and not has_literal_name


def _last_name(node: ast.AST) -> str:
    """Return ``b`` for the expression ``b`` or ``a.b``, and nothing for any other node."""
    if isinstance(node, ast.Name):
        return node.id
    if isinstance(node, ast.Attribute):
        return node.attr
    return ""


def _nodes_outside_functions(node: ast.AST) -> list[ast.AST]:
    """Return *node* and the nodes under it, except expressions and what is inside a ``def``."""
    nodes = [node]
    if not isinstance(node, ast.FunctionDef):
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr):
                nodes += _nodes_outside_functions(child)
    return nodes


@cache
def _names_in(node: ast.AST) -> frozenset[str]:
    """Return the names of all variables and attributes that occur in *node*."""
    return frozenset(map(_last_name, ast.walk(node)))
