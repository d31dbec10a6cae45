"""Reading the parameters, docstring and location of an imported Python callable."""

from __future__ import annotations

import contextlib
import inspect
import linecache
import re
from dataclasses import replace
from typing import Any

from sphinxext_opdocs.model import Argument, Location, Prose
from sphinxext_opdocs.model.schema import split_outside_brackets
from sphinxext_opdocs.probe.recording.private_scalars import Redactor
from sphinxext_opdocs.prose.docstrings import NapoleonSettings, from_docstring
from sphinxext_opdocs.prose.signature_lines import sections
from sphinxext_opdocs.support import torch_internals
from sphinxext_opdocs.support.errors import OpdocsError

#: Where TorchScript, numba, Triton and NumPy keep the function that they compiled.
_COMPILED_FROM = ("_torchdynamo_inline", "py_func", "fn", "pyfunc")
#: The prefixes that an annotation reads better without: ``typing.List[torch.Tensor]``.
_OBVIOUS_MODULES = re.compile(r"\b(typing|collections\.abc)\.|\btorch\.(?=Tensor\b)")
#: The parts of a ``repr`` that differ between machines: an address, or a module's path.
_ADDRESS_OR_PATH = re.compile(r" (at 0x[0-9a-fA-F]+|from '.*?')")
_TYPE_BEFORE_NAME = re.compile(r"(\w\S*) (\w+)")
_STARS = {"VAR_POSITIONAL": "*", "VAR_KEYWORD": "**"}


def original_function(member: Any) -> Any:
    """Return the function that was compiled or wrapped into *member*, or else *member* itself."""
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
    """Return the docstring of *member*, but not one that an instance only has from its class."""
    text = getattr(member, "__doc__", None)
    inherited = not inspect.isclass(member) and text == type(member).__doc__
    return text if isinstance(text, str) and not inherited else ""


def docstring_owner(holder: Any, name: str, member: Any) -> Any:
    """Return the object whose docstring describes *member*, which is ``holder.name``.

    That is *member* itself, unless it has no docstring and overrides a method that has one.
    """
    if own_docstring(member) or not inspect.isclass(holder):
        return member
    for base in holder.__mro__:
        overridden = vars(base).get(name)
        if base.__module__ != "builtins" and overridden:
            function = getattr(overridden, "__func__", overridden)  # of a static or class method
            if own_docstring(function):
                return function
    return member


def prose_of(member: Any, name: str, napoleon: NapoleonSettings) -> Prose | None:
    """Return the docstring of *member* as prose, or None if it has none."""
    return from_docstring(own_docstring(member), name, location_of(member), napoleon)


def location_of(member: Any) -> Location | None:
    """Return where a function or class is defined, if it is written in Python."""
    member = inspect.unwrap(member)
    code = getattr(member, "__code__", None)
    if inspect.iscode(code):
        return Location(code.co_filename, code.co_firstlineno)
    if inspect.isclass(member):
        with contextlib.suppress(OSError, TypeError):
            return _class_location(member)
    return None


def _class_location(class_: type) -> Location | None:
    """Search for the ``class`` line. ``inspect`` would parse the file again for each class."""
    file = inspect.getfile(class_)
    class_line = re.compile(rf"\s*class {re.escape(class_.__name__)}\b")
    for number, line in enumerate(linecache.getlines(file), 1):
        if class_line.match(line):
            return Location(file, number)
    return None


def parameters_of(member: Any, name: str) -> tuple[Argument, ...] | None:
    """Return the parameters that ``inspect`` gives, or those in the docstring if these say more."""
    inspected = inspected_parameters(member)
    if is_informative(inspected):
        return inspected
    for section in sections(own_docstring(member), name):
        written = parse_parameters(section.parameters)
        if written is not None:
            return written
    return inspected


def inspected_parameters(member: Any) -> tuple[Argument, ...] | None:
    """Return the parameters that ``inspect`` gives, or None if it finds no signature."""
    with contextlib.suppress(TypeError, ValueError):
        return _redacted(tuple(map(_from_inspect, inspect.signature(member).parameters.values())))
    return None


def _redacted(parameters: tuple[Argument, ...]) -> tuple[Argument, ...]:
    """A string may have come from this machine's environment when the module was imported.

    The redactor is not kept for the next callable, whose lazy import may add to the environment.
    """
    with_string = {
        one.name: one.default for one in parameters if one.default and "'" in one.default
    }
    if not with_string:
        return parameters
    redact = Redactor().redact
    return tuple(
        replace(one, default=redact(with_string[one.name])) if one.name in with_string else one
        for one in parameters
    )


def is_informative(parameters: tuple[Argument, ...] | None) -> bool:
    """Whether *parameters* say what the callable takes, unlike ``(self, *args, **kwargs)``."""
    if parameters is None:
        return False
    if not parameters:
        return True
    return any(not p.name.startswith("*") and p.name != "self" for p in parameters)


def parse_parameters(text: str | None) -> tuple[Argument, ...] | None:
    """Parse the text between a signature's parentheses, such as ``x: Tensor, *, dim=0``.

    It need not be valid Python, since it may come from a docstring. The result is None if there
    is no text, or if it cannot be split at its commas.
    """
    if text is None:
        return None
    try:
        parts = split_outside_brackets(text.replace("\\", ""))
    except OpdocsError:
        return None
    parameters = []
    positional_only_count = parts.index("/") if "/" in parts else 0
    is_after_star = False
    for position, part in enumerate(parts):
        declared, *default = split_outside_brackets(part, "=")
        name, _, annotation = declared.partition(":")
        name = name.strip()
        if not annotation and (as_in_c := _TYPE_BEFORE_NAME.fullmatch(name)):
            annotation, name = as_in_c.groups()
        has_star = name.startswith("*")
        if name not in ("", "*", "/"):
            parameters.append(
                Argument(
                    name,
                    annotation.strip(),
                    "=".join(default) or None,
                    keyword_only=is_after_star and not has_star,
                    omissible=has_star,
                    positional_only=position < positional_only_count,
                )
            )
        if has_star:
            is_after_star = True
    return tuple(parameters)


def annotation_text(annotation: object) -> str:
    """Spell an annotation that ``inspect`` gave, without module names that say nothing."""
    if annotation is inspect.Parameter.empty:
        return ""
    text = annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)
    return _OBVIOUS_MODULES.sub("", text)


def _from_inspect(parameter: inspect.Parameter) -> Argument:
    stars = _STARS.get(parameter.kind.name, "")
    default = None
    if parameter.default is not parameter.empty:
        default = _ADDRESS_OR_PATH.sub("", repr(parameter.default))
    return Argument(
        stars + parameter.name,
        annotation_text(parameter.annotation),
        default,
        keyword_only=parameter.kind is parameter.KEYWORD_ONLY,
        omissible=bool(stars),
        positional_only=parameter.kind is parameter.POSITIONAL_ONLY,
    )
