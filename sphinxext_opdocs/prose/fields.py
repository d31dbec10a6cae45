"""Taking ``:param:`` and ``:returns:`` fields out of a text, and putting texts together."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import replace

from sphinxext_opdocs.model import ArgumentText, Location, Prose
from sphinxext_opdocs.prose import rst, summaries

_INDENTED = r"(?:\n+[ \t].*)*"
_FIELD = re.compile(
    r"^:(?P<kind>param|parameter|arg|argument|key|keyword|kwarg|type|kwtype|returns?|rtype)"
    rf"(?: (?P<subject>.*?))?:(?=\s|$)(?P<body>.*{_INDENTED})",
    re.MULTILINE,
)
#: How torch's docstrings go on to a further signature.
_NEXT_SIGNATURE = re.compile(r"^(?=\.\. (?:py:)?(?:function|method)::)", re.MULTILINE)
_INVISIBLE = re.compile(
    rf"^\.\.(?:$| (?![\w:-]+::)| (?:rubric|todo|index)::).*{_INDENTED}", re.MULTILINE
)
_NAMED_RESULT = re.compile(r"\n(?=\w+ \(.+?\):)")


def assemble(
    text: str, arguments: tuple[ArgumentText, ...], returns: str, location: Location | None
) -> Prose | None:
    """None when there is nothing to show."""
    text = text.strip("\n").rstrip()
    if not (_INVISIBLE.sub("", text).strip() or returns or any(a.text for a in arguments)):
        return None
    return Prose(text, rst.standalone(summaries.first_sentence(text)), arguments, returns, location)


def joined(parts: Mapping[str, Prose]) -> Prose:
    """One operator's prose, from that of several overloads. Each part keeps its argument texts."""
    first, *rest = parts.values()
    if all(other == first for other in rest):
        return first
    arguments = (replace(a, part=part) for part, prose in parts.items() for a in prose.arguments)
    return replace(
        first,
        text="\n\n".join(dict.fromkeys(prose.text for prose in parts.values() if prose.text)),
        summary=next((prose.summary for prose in parts.values() if prose.summary), ""),
        arguments=tuple(arguments),
        returns="\n\n".join(dict.fromkeys(p.returns for p in parts.values() if p.returns)),
        faults=tuple(fault for prose in parts.values() for fault in prose.faults),
    )


def split_fields(text: str) -> tuple[str, tuple[ArgumentText, ...], str]:
    """The rest of *text*, its argument texts and what it says of the result."""
    parts = [list(_FIELD.finditer(part)) for part in _NEXT_SIGNATURE.split(text)]
    texts = [found for fields in parts if (found := _argument_texts(fields))]
    arguments = tuple(
        replace(argument, part=f"#{number}") if len(texts) > 1 else argument
        for number, found in enumerate(texts, 1)
        for argument in found
    )
    returns = "\n\n".join(dict.fromkeys(filter(None, map(_result_text, parts))))
    return re.sub(r"\n{3,}", "\n\n", without_fields(text)), arguments, returns


def without_fields(text: str) -> str:
    """The other lines keep their numbers."""
    return _FIELD.sub(lambda field: "\n" * field[0].count("\n"), text)


def _argument_texts(fields: Iterable[re.Match[str]]) -> list[ArgumentText]:
    texts: dict[str, str] = {}
    types: dict[str, str] = {}
    for field in fields:
        subject = (field["subject"] or "").replace("\\", "")
        if field["kind"].endswith("type"):
            types[subject] = _body(field)
        elif not field["kind"].startswith("return"):
            if typed := re.fullmatch(r"(.*[^,\s])\s+([*\w]+)", subject):
                subject = typed[2]
                types[subject] = typed[1]
            texts.update(dict.fromkeys(re.split(r",\s*", subject), _body(field)))
    return [ArgumentText(name, text, types.get(name, "")) for name, text in texts.items()]


def _result_text(fields: list[re.Match[str]]) -> str:
    type_ = rst.one_line(", ".join(_body(field) for field in fields if field["kind"] == "rtype"))
    text = "\n\n".join(
        ": ".join(filter(None, [field["subject"], _body(field)]))
        for field in fields
        if field["kind"].startswith("return")
    )
    if not type_ or not text:
        return type_ or text
    if named := re.match(r"(\*\*[^*]+\*\*)( --.*)", text, re.DOTALL):  # NumPy style
        return f"{named[1]} ({type_}){named[2]}"
    if not re.match(r"[\w`]|:[\w:]+:`|\*+\w", text):
        return f"{type_}:\n\n{text}"
    # Of several results in Google style, napoleon takes the first one's name for the type.
    results = _NAMED_RESULT.split(f"{type_}: {text}")
    if len(results) == 1:
        return results[0]
    return "\n".join(rst.hang("- ", re.sub(r"\n +", "\n", result)) for result in results)


def _body(field: re.Match[str]) -> str:
    first, _, more = field["body"].partition("\n")
    return f"{first.strip()}\n{textwrap.dedent(more)}".strip()
