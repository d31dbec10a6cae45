"""The places in a project that look like registrations, as found without the interpreter."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field

from sphinxext_opdocs.analysis.python.outline import Use


@dataclass(frozen=True)
class Site:
    """A call or a decorator that should give an operator."""

    use: Use
    #: The name of what is called.
    callee: str
    #: For a helper from outside the files, the module that it is imported from.
    missing_module: str = ""


@dataclass
class Sites:
    definitions: dict[ast.AST, Site] = field(default_factory=dict)
    #: The files to interpret.
    files: set[str] = field(default_factory=set)
    #: The functions with a registration in them, or with a change to what one depends on.
    functions: set[ast.AST] = field(default_factory=set)
    #: Those that define an operator from their arguments.
    helpers: set[ast.AST] = field(default_factory=set)
    #: Those that change a variable or a table on which a definition may depend.
    writers: set[ast.AST] = field(default_factory=set)
    #: The statements and functions that have one of ``definitions`` in them.
    around_definitions: set[ast.AST] = field(default_factory=set)
    #: The statements and functions that register something, or compute a value for that.
    relevant: set[ast.AST] = field(default_factory=set)
    #: The files that change such a variable or table of another file when they are imported.
    writing_files: set[str] = field(default_factory=set)

    @property
    def has_shared_state(self) -> bool:
        """Whether the order in which modules are imported may matter."""
        return bool(self.writing_files)

    def include(self, use: Use) -> None:
        """Have the interpreter follow *use* and the code around it."""
        self.files.add(use.file)
        self.relevant.update([use.statement, *use.around])
        self.functions.update(use.functions)
