"""Doxygen's commands, as Markdown with ``:param:`` fields."""

from __future__ import annotations

import re

from sphinxext_opdocs.prose import rst

_COMMAND = re.compile(r"^[ \t]*[@\\](?P<name>[a-z]+)(?:\[[\w, ]*\])?(?=\s|$)", re.MULTILINE)
_CODE = re.compile(
    r"[@\\](?:code|verbatim)(?:\{\.?(\w+)\})?(.*?)[@\\]end(?:code|verbatim)", re.DOTALL
)
_FORMULA = re.compile(r"[@\\]f\$\s*(.+?)\s*[@\\]f\$|[@\\]f\[(.+?)[@\\]f\]", re.DOTALL)
_MARKED_WORD = re.compile(r"(?<!\S)[@\\](?:[pca]|ref) +([\w:.]*\w(?:\(\))?)")

_PLAIN = ("brief", "short", "details", "par")
#: These file a declaration in Doxygen's own pages, or are a note to oneself.
_UNSEEN = (
    *("ingroup", "defgroup", "addtogroup", "file", "fn", "name", "internal"),
    *("cond", "endcond", "todo"),
)
_TITLES = {
    **{name: name.capitalize() for name in ("note", "warning", "attention", "deprecated", "since")},
    **dict.fromkeys(["see", "sa"], "See also"),
    **dict.fromkeys(["throw", "throws", "exception"], "Raises"),
    **dict.fromkeys(["remark", "remarks"], "Remark"),
    "pre": "Precondition",
    "post": "Postcondition",
    "tparam": "Template parameter",
}
_RESULTS = ("return", "returns", "result", "retval")


def to_markdown(comment: str) -> str:
    """A command that is not known here stays as it is."""
    text = _CODE.sub(lambda code: f"```{code[1] or ''}{code[2]}```", comment)
    text = _FORMULA.sub(lambda math: f"${math[1]}$" if math[1] else f"$${math[2]}$$", text)
    text = _MARKED_WORD.sub(r"`\1`", text)
    known = (*_PLAIN, *_UNSEEN, *_TITLES, *_RESULTS, "param")
    commands = [match for match in _COMMAND.finditer(text) if match["name"] in known]
    starts = [*(command.start() for command in commands), len(text)]
    parts = [text[: starts[0]]]
    for command, end in zip(commands, starts[1:], strict=True):
        paragraph, _, after = text[command.end() : end].partition("\n\n")
        parts += [_written(command["name"], re.sub(r"\n +", "\n", paragraph.strip())), after]
    return "\n\n".join(part.strip("\n") for part in parts if part.strip())


def _written(command: str, text: str) -> str:
    if command == "param":
        name, _, text = re.sub(r"\s", " ", text, count=1).partition(" ")
        return rst.hang(f":param {name.rstrip(':')}: ", text.strip().removeprefix("- "))
    if command in _RESULTS:
        return rst.hang(":returns: ", text)
    if command in _TITLES:
        return f"**{_TITLES[command]}:** {text}"
    if command in _UNSEEN:
        return "" if command == "todo" else text.partition("\n")[2]
    return text
