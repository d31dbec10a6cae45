"""Searching a project for all that looks like a registration, by its syntax and imports alone.

The search starts at torch's own functions. A function that passes its parameters to one is a
*helper*, and so is a class with such a method, or another name for either. The uses of each helper
are searched for in turn. Only files that mention one of these names are ever parsed.
"""

from __future__ import annotations

import ast
import enum
import re
from collections import deque

from sphinxext_opdocs.analysis.python import foreign_helpers, syntax, torch_names
from sphinxext_opdocs.analysis.python.outline import Use
from sphinxext_opdocs.analysis.python.sites import Site, Sites
from sphinxext_opdocs.analysis.python.symbols import Symbol, Symbols
from sphinxext_opdocs.analysis.python.syntax import FUNCTIONS

#: A test of a file's text that saves parsing those which only have a common word such as `impl`.
_MAY_CALL = re.compile(r"\b(define|impl) *\(|\blibrary\b")
_IMPORTS_LIBRARY = re.compile(r"torch\.library|from torch import [^\n]*library")
#: ``add_docs(torch.ops.mylib.blur, "...")``, or an assignment to a docstring.
_MAY_DOCUMENT = re.compile(r"doc\w*\(\s*torch\.ops|__doc__ *\+?=")
#: The methods that run when a class is called, or subclassed, or when an instance is called.
_IMPLICIT_METHODS = ("__init__", "__post_init__", "__new__", "__call__", "__init_subclass__")


class Role(enum.IntEnum):
    """What a call may register. A helper that does both has the greater role."""

    NOTHING = 0
    #: A kernel or a docstring.
    ADDITION = 1
    DEFINITION = 2


def find_sites(symbols: Symbols) -> Sites:
    return _Search(symbols).run()


class _Search:
    def __init__(self, symbols: Symbols) -> None:
        self._symbols = symbols
        self._sites = Sites()
        #: The role of each helper, by its method. That of the symbol itself is under "".
        self._helpers: dict[Symbol, dict[str, Role]] = {}
        self._discoveries = 0
        self._roles: dict[Use, Role] = {}
        #: The names whose uses are still to be looked at, each with the methods to look for.
        self._pending: deque[tuple[str, tuple[str, ...]]] = deque()

    def run(self) -> Sites:
        symbols = self._symbols
        for file in symbols.files_with("library"):
            if _IMPORTS_LIBRARY.search(symbols.modules.text(file)):
                self._sites.files.add(file)
        for name in (*torch_names.DEFINING, *torch_names.IMPLEMENTING):
            for file in symbols.files_with(name):
                if name not in ("define", "impl") or _MAY_CALL.search(symbols.modules.text(file)):
                    self._search_file(file, name, ())
        for file in symbols.modules.files:
            text = symbols.modules.text(file)
            if ("__doc__" in text or "torch.ops" in text) and _MAY_DOCUMENT.search(text):
                self._search_docstrings(file)
        for site in foreign_helpers.sites_in(symbols):
            self._add(site.use, Role.DEFINITION, site)
        # A name is searched for again only if a helper has been found since the last time.
        searched: dict[tuple[str, tuple[str, ...]], int] = {}
        while self._pending:
            wanted = self._pending.popleft()
            if searched.get(wanted) != self._discoveries:
                searched[wanted] = self._discoveries
                for file in symbols.files_with(wanted[0]):
                    self._search_file(file, *wanted)
        return self._sites

    def _search_file(self, file: str, name: str, methods: tuple[str, ...]) -> None:
        outline = self._symbols.outline(file)
        if not outline.is_readable:
            self._sites.files.add(file)
        for alias in outline.renamed.get(name, ()):
            # Other files may import it from here by its new name.
            self._pending.append((alias, methods))
        for word in (name, *methods):
            for use in outline.uses.get(word, ()):
                role = self._role_of(use)
                if not role and word != name and use.chain[-1] == word:
                    role = self._role_of_method(use, name)
                if role > self._roles.get(use, Role.NOTHING):
                    self._add(use, role, Site(use, use.chain[-1]))

    def _role_of(self, use: Use) -> Role:
        role = Role.NOTHING
        is_local = _is_local(use, use.chain[0])
        meanings = (
            self._symbols.meanings(use.file, use.chain) if use.chain[0] and not is_local else []
        )
        for symbol, rest in meanings:
            if symbol:
                methods = self._helpers.get(symbol, {})
                role = max(role, methods.get(rest[-1] if rest else "", Role.NOTHING))
                if not rest and methods:
                    self._inherit(use, methods)
            else:
                role = max(role, _role_of_name(torch_names.library_function(".".join(rest))))
        if not role and len(use.chain) > 1:
            role = (
                _role_of_name(use.chain[-1])
                if use.chain[-1] not in ("custom_op", "triton_op")
                else role
            )
            if role is Role.DEFINITION and not self._may_be_library_define(use):
                role = Role.ADDITION
        return role

    def _role_of_method(self, use: Use, class_name: str) -> Role:
        """Judge ``x.method(...)`` for an ``x`` that may be an instance of a helper class."""
        if len(use.chain) < 2 or (use.chain[0] and not _is_local(use, use.chain[0])):
            return Role.NOTHING
        meanings = self._symbols.meanings(use.file, (class_name,))
        roles = (
            self._helpers.get(one.symbol, {}).get(use.chain[-1]) for one in meanings if one.symbol
        )
        return max(filter(None, roles), default=Role.NOTHING)

    def _may_be_library_define(self, use: Use) -> bool:
        """Whether ``x.define(...)`` may be torch's, and not that of a parser or of TorchScript."""
        texts = [
            node.value
            for node in syntax.own_nodes(*use.arguments[:1])
            if isinstance(node, ast.Constant) and isinstance(node.value, str)
        ]
        if any("def " in text for text in texts):
            return False
        if any(") ->" in text for text in texts) or "lib" in use.chain[-2].lower():
            return True
        return self._symbols.mentions(use.file, "Library") and self._symbols.mentions(
            use.file, "torch"
        )

    def _add(self, use: Use, role: Role, site: Site) -> None:
        self._roles[use] = role
        sites = self._sites
        sites.include(use)
        if role is Role.DEFINITION and use.is_call:
            sites.definitions[use.node] = site
            sites.around_definitions.update([use.statement, *use.around])
        if not use.functions:
            self._add_aliases(use, {"": role})
        elif not use.is_call or _takes_from_parameters(use):
            self._add_enclosing_helper(use.file, use.around, role)

    def _add_enclosing_helper(self, file: str, around: tuple[ast.AST, ...], role: Role) -> None:
        functions = [node for node in around if isinstance(node, FUNCTIONS)]
        if role is Role.DEFINITION:
            self._sites.helpers.update(one for one in functions if syntax.parameters_of(one))
        outermost = next(node for node in around if isinstance(node, (*FUNCTIONS, ast.ClassDef)))
        if isinstance(outermost, ast.Lambda):
            for name in _assigned_names(around):
                self._add_helper(Symbol(file, name), {"": role})
            return
        method = getattr(functions[0], "name", "") if outermost is not functions[0] else ""
        methods = {method: role, "": role} if method in _IMPLICIT_METHODS else {method: role}
        self._add_helper(Symbol(file, outermost.name), methods)

    def _inherit(self, use: Use, methods: dict[str, Role]) -> None:
        """A subclass, an instance or another name of a helper class has its methods."""
        if not isinstance(use.node, ast.ClassDef):
            self._add_aliases(use, {name: role for name, role in methods.items() if name})
        elif not use.functions:
            self._add_helper(Symbol(use.file, use.node.name), methods)

    def _add_aliases(self, use: Use, methods: dict[str, Role]) -> None:
        """After ``op = helper(lib)`` or ``op = lib.define``, calling ``op`` may register too."""
        if use.decorated or use.functions:
            return
        is_finished = (
            use.chain[-1] in torch_names.DEFINING
            and len(use.arguments) > 1
            and use.chain[-1] == "define"
        )
        for name in _assigned_names(use.around) if methods and not is_finished else ():
            self._add_helper(Symbol(use.file, name), methods)

    def _add_helper(self, symbol: Symbol, methods: dict[str, Role]) -> None:
        known = self._helpers.setdefault(symbol, {})
        new = {name: role for name, role in methods.items() if role > known.get(name, Role.NOTHING)}
        if new:
            known.update(new)
            self._discoveries += 1
            self._pending.append((symbol.name, tuple(name for name in new if name)))

    def _search_docstrings(self, file: str) -> None:
        """Include a file that may attach docstrings, and the functions in it that do."""
        self._sites.files.add(file)
        for statements in self._symbols.outline(file).bindings.values():
            for function in statements:
                if isinstance(function, ast.FunctionDef):
                    self._search_docstrings_in(file, function)

    def _search_docstrings_in(self, file: str, function: ast.FunctionDef) -> None:
        parameters = {node.arg for node in ast.walk(function) if isinstance(node, ast.arg)}
        for node in ast.walk(function):
            match node:
                case ast.Attribute(attr="__doc__", ctx=ast.Store(), value=owner):
                    self._sites.functions.add(function)
                    if syntax.chain_of(owner)[0] in parameters:
                        self._add_helper(Symbol(file, function.name), {"": Role.ADDITION})
                case ast.Call(func=callee, args=[first, _]) if "ops" in syntax.chain_of(first):
                    if "doc" in syntax.chain_of(callee)[-1].lower():
                        self._sites.functions.add(function)


def _role_of_name(name: str) -> Role:
    if name in torch_names.DEFINING:
        return Role.DEFINITION
    return Role.ADDITION if name in torch_names.IMPLEMENTING else Role.NOTHING


def _assigned_names(around: tuple[ast.AST, ...]) -> list[str]:
    """Return the variables that the innermost statement among *around* assigns to."""
    statement = next((node for node in reversed(around) if isinstance(node, ast.stmt)), None)
    if isinstance(statement, ast.Assign):
        return [name for target in statement.targets for name in syntax.names_bound_by(target)]
    return syntax.names_bound_by(statement.target) if isinstance(statement, ast.AnnAssign) else []


def _is_local(use: Use, name: str) -> bool:
    return any(name in syntax.local_variables(function) for function in use.functions)


def _takes_from_parameters(use: Use) -> bool:
    """Whether what *use* registers may depend on the arguments of a function around it."""
    if not any(syntax.parameters_of(function) for function in use.functions):
        return False
    names = (node.id for node in syntax.own_nodes(*use.arguments) if isinstance(node, ast.Name))
    return any(_is_local(use, name) for name in (use.chain[0], *names))
