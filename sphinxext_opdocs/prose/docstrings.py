"""Google, NumPy and rst docstrings, split into description, argument texts and results."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from sphinxext_opdocs.model import Location, Problem, Prose
from sphinxext_opdocs.prose.fields import assemble, joined, split_fields
from sphinxext_opdocs.prose.signature_lines import sections

#: The napoleon settings that a project has changed, by name.
Napoleon = Mapping[str, Any]

# Its other settings choose members, or lay out what goes into our tables.
_NAPOLEON_DEFAULTS = {
    "napoleon_google_docstring": True,
    "napoleon_numpy_docstring": True,
    "napoleon_custom_sections": None,
    "napoleon_preprocess_types": False,
    "napoleon_type_aliases": None,
    "napoleon_use_admonition_for_examples": False,
    "napoleon_use_admonition_for_notes": False,
    "napoleon_use_admonition_for_references": False,
}
_TITLE = re.compile(
    r"(?:\A|(?<=\n\n))(?:([=~^*#+\"-])\1{2,}\n *)?(?P<title>\S.*)\n([=~^*#+\"-])\3{2,} *$",
    re.MULTILINE,
)
# A tab or a line end is a mistake only where it makes the start of a TeX command.
_MEANT_AS_BACKSLASH = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f]|\r(?!\n)"
    r"|(?<=[^\n\t])\t(?=(imes|heta|ext[a-z]{0,2}|au|anh?|ilde|op|o|frac|riangle)(?![A-Za-z]))"
    r"|(?<=[`{(^_])\n(?=(abla|u|eq?|eg|ot)(?![A-Za-z]))"
)
_ESCAPE_LETTERS = dict(zip("\a\b\f\n\r\t\v", "abfnrtv", strict=True))


def napoleon_settings(setting: Callable[[str, Any], Any]) -> Napoleon:
    """*setting* gives a value by its name and its default."""
    values = {name: setting(name, default) for name, default in _NAPOLEON_DEFAULTS.items()}
    return {name: value for name, value in values.items() if value != _NAPOLEON_DEFAULTS[name]}


def from_docstring(
    docstring: str, name: str, location: Location | None, napoleon: Napoleon | None = None
) -> Prose | None:
    restored = _MEANT_AS_BACKSLASH.sub(_as_typed, docstring)
    parts = {
        f"#{number}": prose
        for number, section in enumerate(sections(restored, name), 1)
        if (prose := from_rst(section.text, location, napoleon))
    }
    if not parts:
        return None
    if stray := _MEANT_AS_BACKSLASH.search(docstring):
        message = (
            f"its docstring has a control character where {_as_typed(stray)} was typed. "
            'Make it a raw string: r"""...""".'
        )
        return replace(joined(parts), faults=(Problem(location or Location(name), message),))
    return joined(parts)


def _as_typed(character: re.Match[str]) -> str:
    return "\\" + _ESCAPE_LETTERS.get(character[0], f"{ord(character[0]):o}")


def from_rst(
    text: str, location: Location | None, napoleon: Napoleon | None = None
) -> Prose | None:
    lines = textwrap.dedent(text.expandtabs(4)).strip("\n").split("\n")
    rest, arguments, returns = split_fields(_with_sections_as_fields(lines, napoleon or {}))
    # An entry sits inside a page's own outline, so it can hold no sections.
    return assemble(_TITLE.sub(r".. rubric:: \g<title>\n", rest), arguments, returns, location)


def _with_sections_as_fields(lines: list[str], napoleon: Napoleon) -> str:
    # Imported late: Sphinx takes longer to import than most files take to read.
    from sphinx.ext.napoleon import Config
    from sphinx.ext.napoleon.docstring import GoogleDocstring, NumpyDocstring

    settings: Any = Config(napoleon_use_ivar=True, **napoleon)
    if settings.napoleon_numpy_docstring:
        lines = NumpyDocstring(lines, settings, what="function").lines()
    if settings.napoleon_google_docstring:
        lines = GoogleDocstring(lines, settings, what="function").lines()
    return "\n".join(lines)
