"""The Python callables that stand for operators, and their docstrings."""

from __future__ import annotations

import contextlib
import inspect
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from sphinxext_opdocs.model import Argument, Library, Location, Prose, Wrapper
from sphinxext_opdocs.model.schema import split_outside_brackets
from sphinxext_opdocs.prose.docstrings import from_docstring, split_signatures
from sphinxext_opdocs.sources.aten import holders
from sphinxext_opdocs.support import importing, torch_internals
from sphinxext_opdocs.support.errors import OpdocsError


def with_wrappers(library: Library, holder_names: Sequence[str]) -> Library:
    """Attach the same-named callables of the named modules and classes."""
    found = {name: importing.import_object(name, "python") for name in holder_names}
    operators = []
    for operator in library.operators:
        wrappers = {wrapper.name: wrapper for wrapper in _wrappers_of(operator.name, found)}
        known = (wrapper for wrapper in operator.wrappers if wrapper.name not in wrappers)
        operators.append(replace(operator, wrappers=(*wrappers.values(), *known)))
    # PyTorch's docstrings point into its own site, so only their first paragraphs stand alone.
    is_pytorch = any(map(holders.is_pytorchs, (*holder_names, library.namespace)))
    detail = "summary" if is_pytorch else library.detail
    return replace(library, operators=tuple(operators), detail=detail)


def _wrappers_of(operator: str, found: Mapping[str, Any]) -> Iterator[Wrapper]:
    for holder_name, holder in found.items():
        name = holders.member_name(holder_name, operator)
        member = getattr(holder, name, None) if name else None
        is_property = inspect.isclass(holder) and inspect.isdatadescriptor(member)
        if is_property or (callable(member) and not inspect.isclass(member)):
            yield wrap(f"{holder_name}.{name}", member)


def wrap(name: str, member: Any) -> Wrapper:
    member = torch_internals.author_function(member) or member
    short_name = name.rpartition(".")[2]
    return Wrapper(name, parameters_of(member, short_name), prose_of(member, short_name))


def own_docstring(member: Any) -> str:
    """Not the docstring that a value inherits from its type."""
    text = getattr(member, "__doc__", None)
    inherited = not inspect.isclass(member) and text == type(member).__doc__
    return text if isinstance(text, str) and not inherited else ""


def prose_of(member: Any, name: str) -> Prose | None:
    return from_docstring(own_docstring(member), name, location_of(member))


def location_of(member: Any) -> Location | None:
    member = inspect.unwrap(member)
    code = getattr(member, "__code__", None)
    if inspect.iscode(code):
        return Location(code.co_filename, code.co_firstlineno)
    if inspect.isclass(member):
        with contextlib.suppress(OSError, TypeError):
            return Location(inspect.getfile(member), inspect.getsourcelines(member)[1])
    return None


def parameters_of(member: Any, name: str) -> tuple[Argument, ...] | None:
    """From ``inspect``, else from the signature lines of the docstring."""
    inspected = None
    with contextlib.suppress(TypeError, ValueError):
        inspected = tuple(map(_from_inspect, inspect.signature(member).parameters.values()))
    if inspected == () or any(a.name[0] != "*" and a.name != "self" for a in inspected or ()):
        return inspected
    for line in split_signatures(own_docstring(member), name)[0]:
        with contextlib.suppress(OpdocsError):
            return _from_text(line["parameters"])
    return inspected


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
    return Argument(
        stars + parameter.name,
        annotation_text(parameter.annotation),
        default,
        keyword_only=parameter.kind is parameter.KEYWORD_ONLY,
        omissible=bool(stars),
    )


def _from_text(text: str) -> tuple[Argument, ...]:
    parameters = []
    keyword_only = False
    for part in filter(None, split_outside_brackets(text.replace("\\", ""))):
        declared, *default = split_outside_brackets(part, "=")
        name, _, type_ = (piece.strip() for piece in declared.partition(":"))
        if name not in ("*", "/"):
            starred = name.startswith("*")
            parameters.append(
                Argument(
                    name,
                    type_,
                    "=".join(default) or None,
                    keyword_only=keyword_only and not starred,
                    omissible=starred,
                )
            )
        keyword_only = keyword_only or name.startswith("*")
    return tuple(parameters)
