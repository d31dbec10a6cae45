"""The names by which Python code registers something with torch."""

from __future__ import annotations

import re

#: The functions of ``torch.library`` that define an operator.
DEFINING = ("define", "custom_op", "triton_op")
#: Those that register a kernel for one. The last is a method of ``Library``.
IMPLEMENTING = (
    *("impl", "register_kernel", "register_fake", "register_autograd", "impl_abstract"),
    "_register_fake",
)
_KNOWN = (*DEFINING, *IMPLEMENTING, "Library", "_scoped_library", "infer_schema")
#: A name in ``torch.library``, in one of its private forerunners, or in a submodule of those.
_IN_LIBRARY = re.compile(r"torch\.(?:_?library|_custom_ops?)(?:\.\w+)?\.(?P<name>\w+)")
#: The start of a schema: ``name(arguments) ->``.
SCHEMA = re.compile(r"\s*[\w:.]+\s*\(.*\)\s*->", re.DOTALL)


def library_function(dotted: str) -> str:
    """Return ``define`` for ``torch.library.define``, and nothing for an unknown name."""
    match = _IN_LIBRARY.fullmatch(dotted)
    return match["name"] if match and match["name"] in _KNOWN else ""


def star_export(module: str, name: str) -> bool:
    """Whether ``from module import *`` binds *name* to a part of torch that we know."""
    if module == "torch":
        return name in ("Tensor", "library", "ops")
    return bool(library_function(f"{module}.{name}"))
