"""Google, NumPy and rst docstrings, split into description, argument texts and results."""

from __future__ import annotations

import inspect
import re
import textwrap
from typing import Any

from sphinxext_opdocs.model import ArgumentText, Location, Prose
from sphinxext_opdocs.prose import rst

_INDENTED = r"(?:\n+[ \t].*)*"
_FIELD = re.compile(
    r"^:(?P<kind>param|parameter|arg|argument|key|keyword|kwarg|type|kwtype|returns?|rtype)"
    rf"(?: (?P<subject>.*?))?:(?=\s|$)(?P<body>.*{_INDENTED})",
    re.MULTILINE,
)
_SIGNATURE = re.compile(r"(?P<name>[\w.]+)\((?P<parameters>.*?)\)(?:\s*-+>\s*(?P<result>.+))?")
_TITLE = re.compile(
    r"(?:\A|(?<=\n\n))(?:([=~^*#+\"-])\1{2,}\n *)?(?P<title>\S.*)\n([=~^*#+\"-])\3{2,} *$",
    re.MULTILINE,
)
_INVISIBLE = re.compile(
    rf"^\.\.(?:$| (?![\w:-]+::)| (?:rubric|todo|index)::).*{_INDENTED}", re.MULTILINE
)


def split_signatures(docstring: str, name: str) -> tuple[list[re.Match[str]], str]:
    """The ``name(...) -> result`` lines that open a built-in's docstring, and the rest."""
    lines = inspect.cleandoc(docstring).split("\n")
    found = []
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


def from_docstring(docstring: str, name: str, location: Location | None) -> Prose | None:
    return from_rst(split_signatures(docstring, name)[1], location)


def from_rst(text: str, location: Location | None) -> Prose | None:
    """None when the text holds nothing that describes the operator."""
    lines = textwrap.dedent(text.expandtabs(4)).strip("\n").split("\n")
    rest, arguments, returns = split_fields(_with_sections_as_fields(lines))
    # An entry sits inside a page's own outline, so it can hold no sections.
    return assemble(_TITLE.sub(r".. rubric:: \g<title>\n", rest), arguments, returns, location)


def _with_sections_as_fields(lines: list[str]) -> str:
    # Imported late: Sphinx takes longer to import than most files take to read.
    from sphinx.ext.napoleon import Config
    from sphinx.ext.napoleon.docstring import GoogleDocstring, NumpyDocstring

    settings: Any = Config(napoleon_use_ivar=True)
    from_numpy = NumpyDocstring(lines, settings, what="function").lines()
    return str(GoogleDocstring(from_numpy, settings, what="function"))


def assemble(
    text: str, arguments: tuple[ArgumentText, ...], returns: str, location: Location | None
) -> Prose | None:
    text = text.strip("\n").rstrip()
    if not (_INVISIBLE.sub("", text).strip() or returns or any(a.text for a in arguments)):
        return None
    return Prose(text, rst.standalone(rst.first_sentence(text)), arguments, returns, location)


def split_fields(text: str) -> tuple[str, tuple[ArgumentText, ...], str]:
    """Take the argument and result fields out of *text*."""
    texts: dict[str, str] = {}
    types: dict[str, str] = {}
    returns = ""
    for field in _FIELD.finditer(text):
        first, _, more = field["body"].partition("\n")
        body = f"{first.strip()}\n{textwrap.dedent(more)}".strip()
        subject = (field["subject"] or "").replace("\\", "")
        if field["kind"].startswith("return"):
            returns = body
        elif field["kind"].endswith("type"):
            types[subject] = body
        else:
            typed = re.fullmatch(r"(.*[^,\s])\s+([*\w]+)", subject)
            if typed:
                subject = typed[2]
                types[subject] = typed[1]
            texts.update(dict.fromkeys(re.split(r",\s*", subject), body))
    arguments = tuple(ArgumentText(name, body, types.get(name, "")) for name, body in texts.items())
    return re.sub(r"\n{3,}", "\n\n", _FIELD.sub("", text)), arguments, returns
