"""What a Python callable says of itself: its parameters, docstring and place."""

from __future__ import annotations

import contextlib
import inspect
import linecache
import re
from typing import Any

from sphinxext_opdocs.model import Argument, Location, Prose
from sphinxext_opdocs.model.schema import split_outside_brackets
from sphinxext_opdocs.probe.recording.private_scalars import Redactor
from sphinxext_opdocs.prose.docstrings import Napoleon, from_docstring
from sphinxext_opdocs.prose.signature_lines import sections
from sphinxext_opdocs.support import torch_internals
from sphinxext_opdocs.support.errors import OpdocsError

#: Where TorchScript, numba, Triton and NumPy keep the function that they compiled.
_COMPILED_FROM = ("_torchdynamo_inline", "py_func", "fn", "pyfunc")


def authored(member: Any) -> Any:
    """The function that a person wrote, where a compiler has put an object in its place."""
    if function := torch_internals.author_function(member):
        return function
    if inspect.isclass(member) or inspect.isfunction(member):
        return member
    for attribute in _COMPILED_FROM:
        inner = inspect.getattr_static(member, attribute, None)
        if inspect.isfunction(inner):
            return inner
    return member


def own_docstring(member: Any) -> str:
    """Not the docstring that a value inherits from its type."""
    text = getattr(member, "__doc__", None)
    inherited = not inspect.isclass(member) and text == type(member).__doc__
    return text if isinstance(text, str) and not inherited else ""


def documenting(holder: Any, name: str, member: Any) -> Any:
    """*member*, or the method of a base class whose docstring it inherits."""
    bases = holder.__mro__ if inspect.isclass(holder) else ()
    inherited = (vars(base).get(name) for base in bases if base.__module__ != "builtins")
    candidates = (member, *(getattr(found, "__func__", found) for found in inherited if found))
    return next(filter(own_docstring, candidates), member)


def prose_of(member: Any, name: str, napoleon: Napoleon) -> Prose | None:
    return from_docstring(own_docstring(member), name, location_of(member), napoleon)


def location_of(member: Any) -> Location | None:
    member = inspect.unwrap(member)
    code = getattr(member, "__code__", None)
    if inspect.iscode(code):
        return Location(code.co_filename, code.co_firstlineno)
    if inspect.isclass(member):
        with contextlib.suppress(OSError, TypeError):
            # inspect would parse the whole file again for each class.
            file, opening = (
                inspect.getfile(member),
                re.compile(rf"\s*class {re.escape(member.__name__)}\b"),
            )
            lines = enumerate(linecache.getlines(file), 1)
            return next((Location(file, n) for n, line in lines if opening.match(line)), None)
    return None


def parameters_of(member: Any, name: str) -> tuple[Argument, ...] | None:
    """From ``inspect``, else from the first signature in the docstring."""
    inspected = inspected_parameters(member)
    if is_telling(inspected):
        return inspected
    for section in sections(own_docstring(member), name):
        if (written := parse_parameters(section.parameters)) is not None:
            return written
    return inspected


def inspected_parameters(member: Any) -> tuple[Argument, ...] | None:
    with contextlib.suppress(TypeError, ValueError):
        return tuple(map(_from_inspect, inspect.signature(member).parameters.values()))
    return None


def is_telling(parameters: tuple[Argument, ...] | None) -> bool:
    """Not the ``*args, **kwargs`` of something that passes a call on."""
    return parameters == () or any(a.name[0] != "*" and a.name != "self" for a in parameters or ())


def parse_parameters(text: str | None) -> tuple[Argument, ...] | None:
    """None when *text* is no list of parameters."""
    if text is None:
        return None
    try:
        parts = split_outside_brackets(text.replace("\\", ""))
    except OpdocsError:
        return None
    parameters = []
    slash = parts.index("/") if "/" in parts else 0
    keyword_only = False
    for position, part in enumerate(parts):
        declared, *default = split_outside_brackets(part, "=")
        name, _, type_ = (piece.strip() for piece in declared.partition(":"))
        starred = name.startswith("*")
        if name not in ("", "*", "/"):
            parameters.append(
                Argument(
                    name,
                    type_,
                    "=".join(default) or None,
                    keyword_only=keyword_only and not starred,
                    omissible=starred,
                    positional_only=position < slash,
                )
            )
        keyword_only = keyword_only or starred
    return tuple(parameters)


def annotation_text(annotation: object) -> str:
    if annotation is inspect.Parameter.empty:
        return ""
    text = annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)
    return re.sub(r"\b(typing|collections\.abc)\.|\btorch\.(?=Tensor\b)", "", text)


def _from_inspect(parameter: inspect.Parameter) -> Argument:
    stars = {"VAR_POSITIONAL": "*", "VAR_KEYWORD": "**"}.get(parameter.kind.name, "")
    default = None
    if parameter.default is not parameter.empty:
        default = re.sub(r" (at 0x[0-9a-fA-F]+|from '.*?')", "", repr(parameter.default))
        # A string may have come from this machine's environment when the module was imported.
        default = Redactor().redact(default) if "'" in default else default
    return Argument(
        stars + parameter.name,
        annotation_text(parameter.annotation),
        default,
        keyword_only=parameter.kind is parameter.KEYWORD_ONLY,
        omissible=bool(stars),
        positional_only=parameter.kind is parameter.POSITIONAL_ONLY,
    )
