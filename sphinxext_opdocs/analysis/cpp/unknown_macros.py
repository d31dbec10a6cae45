"""Judging whether a macro in a library block, whose definition is missing, registers something."""

from __future__ import annotations

import re

from sphinxext_opdocs.analysis.cpp.call_arguments import Arguments, literals_in
from sphinxext_opdocs.analysis.cpp.scan_result import LibraryBlock
from sphinxext_opdocs.analysis.cpp.unread_registrations import ADD_ITS_FILE
from sphinxext_opdocs.support.errors import OpdocsError

_OPERATOR_NAME = re.compile(r"[\w:.]+")
#: Macros that are common in a library block and register nothing: torch's, checks and logging.
_HARMLESS_MACRO = re.compile(
    r"^(C10|TORCH|AT|PYBIND11|NB)_|CHECK|ASSERT|LOG|WARN|DEBUG|TRACE|DIAGNOSTIC|PRAGMA|UNUSED"
)


def is_harmless(name: str) -> bool:
    return bool(_HARMLESS_MACRO.search(name))


def check_call(
    name: str,
    arguments: Arguments,
    block: LibraryBlock,
    *,
    is_given_library: bool,
    is_thorough: bool,
) -> None:
    """Raise an error if the macro *name* looks as if it registers, judging by its arguments."""
    first_string = literals_in(arguments[0])
    is_for_kernels = bool(block.key) or "IMPL" in name or "DISPATCH" in name
    is_given_schema = "->" in first_string
    if not is_for_kernels and (is_given_library or is_given_schema):
        raise OpdocsError(
            f"the macro {name} may define an operator. {ADD_ITS_FILE}",
            code="unknown-macro",
            subject=name,
        )
    is_given_name = not block.is_module and bool(_OPERATOR_NAME.fullmatch(first_string))
    if is_thorough and (is_given_library or is_given_name):
        raise OpdocsError(
            f"the macro {name} may register a kernel. {ADD_ITS_FILE}",
            code="unknown-macro",
            subject=name,
        )
