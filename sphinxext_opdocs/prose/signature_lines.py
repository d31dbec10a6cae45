"""The signatures that a compiled function has only in its docstring."""

from __future__ import annotations

import inspect
import re
import textwrap
from dataclasses import dataclass

from sphinxext_opdocs.prose import rst

_SIGNATURE = re.compile(r"(?P<name>[\w.]+)\((?P<parameters>.*?)\)(?:\s*-+>\s*(?P<result>.+))?")
#: How pybind11 and nanobind list a function's overloads.
_OVERLOADED = "Overloaded function."
_NUMBERED = re.compile(r"^\d+\. (?:``)?(?P<signature>[\w.]+\(.*?)(?:``)?$", re.MULTILINE)


@dataclass(frozen=True)
class Section:
    """A signature, if there is one, and the text under it."""

    text: str
    parameters: str | None = None
    result: str = ""


def sections(docstring: str, name: str) -> list[Section]:
    """Signatures that stand together share the text, which the first of them gets."""
    signatures, rest = _leading_signatures(inspect.cleandoc(docstring).split("\n"), name)
    if rest.startswith(_OVERLOADED):
        _, *listed = _NUMBERED.split(rest)
        if listed:
            return list(map(_section, map(_SIGNATURE.fullmatch, listed[::2]), listed[1::2]))
    first, *others = signatures or [None]
    return [_section(first, rest), *(_section(signature, "") for signature in others)]


def _section(signature: re.Match[str] | None, text: str) -> Section:
    if not signature:
        return Section(text)
    return Section(text, signature["parameters"], signature["result"] or "")


def _leading_signatures(lines: list[str], name: str) -> tuple[list[re.Match[str] | None], str]:
    found: list[re.Match[str] | None] = []
    while lines and re.match(rf"([\w.]+\.)?{re.escape(name.rstrip('_'))}\w*\(", lines[0]):
        end = 1
        while end < len(lines) and lines[end].strip() and _is_open("".join(lines[:end])):
            end += 1
        joined = rst.one_line(" ".join(line.rstrip("\\") for line in lines[:end]))
        match = _SIGNATURE.fullmatch(joined)
        if not match:
            break
        found.append(match)
        lines = textwrap.dedent("\n".join(lines[end:])).lstrip("\n").split("\n")
    return found, "\n".join(lines)


def _is_open(text: str) -> bool:
    return text.count("(") > text.count(")") or text.rstrip().endswith(("->", "\\"))
