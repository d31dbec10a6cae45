"""Doxygen's commands, as Markdown with ``:param:`` fields."""

from __future__ import annotations

import re
from collections.abc import Callable

from sphinxext_opdocs.prose import rst

# Each command may start with a backslash in place of the at sign.
#: Whether a parameter is read or written: ``[in]``, ``[in, out]``, ``[in/out]`` or ``[inout]``.
#: The schema says that, so it is dropped. People put it before the name or behind it.
_DIRECTION = r"(?i:[ \t]*\[(?:in|out|[ ,/|&-])+\])"
#: ``@name`` at the start of a line.
_COMMAND = re.compile(
    rf"^[ \t]*[@\\](?P<name>[a-z]+)(?:{_DIRECTION}|\[[\w, ]*\]|(?=\s|$))", re.MULTILINE
)
_PARAMETER = re.compile(
    rf"(?P<names>[^\s,\[:]*(?:,[^\s,\[:]+)*){_DIRECTION}?(?: ?:| -(?=\s))?(?P<text>.*)", re.DOTALL
)
#: ``@copydoc ops::blur(Tensor, int)``, which stands for the comment of that function.
_COPY = re.compile(r"[@\\]copy(?P<part>doc|brief|details) +(?:::)?(?P<name>[\w:]*\w)(?:\([^)]*\))?")
#: ``@code{.py} ... @endcode``. The groups are the language and the code.
_CODE = re.compile(
    r"[@\\](?:code|verbatim)(?:\{\.?(\w+)\})?(.*?)[@\\]end(?:code|verbatim)", re.DOTALL
)
#: ``@f$ inline @f$`` or ``@f[ displayed @f]``.
_FORMULA = re.compile(r"[@\\]f\$\s*(.+?)\s*[@\\]f\$|[@\\]f\[(.+?)[@\\]f\]", re.DOTALL)
#: ``@p word``, which is set as code, and likewise ``@c``, ``@a`` and ``@ref``.
_MARKED_WORD = re.compile(r"(?<!\S)[@\\](?:[pca]|ref) +([\w:.]*\w(?:\(\))?)")

#: The text of these commands is an ordinary paragraph.
_PLAIN = ("brief", "short", "details", "par")
#: These file a declaration in Doxygen's own pages, or are a note to oneself.
_HIDDEN = (
    *("ingroup", "defgroup", "addtogroup", "file", "fn", "name", "internal"),
    *("cond", "endcond", "todo"),
)
#: The text of these gets a bold title.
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
_KNOWN = (*_PLAIN, *_HIDDEN, *_TITLES, *_RESULTS, "param")


def to_markdown(comment: str) -> str:
    """Convert the commands in *comment*. One that is not known here stays as it is."""
    text = _CODE.sub(_fenced_code, comment)
    text = _FORMULA.sub(_dollar_math, text)
    text = _MARKED_WORD.sub(r"`\1`", text)
    commands = [match for match in _COMMAND.finditer(text) if match["name"] in _KNOWN]
    starts = [*(command.start() for command in commands), len(text)]
    parts = [text[: starts[0]]]
    for command, next_start in zip(commands, starts[1:], strict=True):
        # A command's own text ends at a blank line, or at the next command.
        paragraph, _, rest = text[command.end() : next_start].partition("\n\n")
        unindented = re.sub(r"\n +", "\n", paragraph.strip())
        parts += [_converted(command["name"], unindented), rest]
    return "\n\n".join(part.strip("\n") for part in parts if part.strip())


def with_copies(
    comment: str, comment_of: Callable[[str], str], copying: frozenset[str] = frozenset()
) -> str:
    """Replace ``@copydoc`` and its relatives with what *comment_of* gives for the name.

    A copy of a comment that is not found, or that leads back to itself, is empty.
    """

    def copy(command: re.Match[str]) -> str:
        name = command["name"]
        if name in copying:
            return ""
        whole = with_copies(comment_of(name), comment_of, copying | {name}).strip()
        brief, *details = re.split(r"\n\s*\n|\n(?=\s*[@\\][a-z]+\b)", whole, maxsplit=1)
        parts = {"doc": whole, "brief": brief, "details": "".join(details)}
        return f"{parts[command['part']]}\n"

    return _COPY.sub(copy, comment)


def _fenced_code(match: re.Match[str]) -> str:
    language, code = match.groups("")
    return f"```{language}{code}```"


def _dollar_math(match: re.Match[str]) -> str:
    inline, displayed = match.groups()
    return f"${inline}$" if inline else f"$${displayed}$$"


def _converted(command: str, text: str) -> str:
    """The Markdown for one command and the paragraph that belongs to it."""
    if command == "param":
        parameter = _PARAMETER.fullmatch(text)
        assert parameter is not None  # each of its parts may be empty
        return rst.hanging_indent(f":param {parameter['names']}: ", parameter["text"].strip())
    if command in _RESULTS:
        return rst.hanging_indent(":returns: ", text)
    if command in _TITLES:
        return f"**{_TITLES[command]}:** {text}"
    if command == "todo":
        return ""
    if command in _HIDDEN:
        _, _, later_lines = text.partition("\n")  # only the first line belongs to the command
        return later_lines
    return text
