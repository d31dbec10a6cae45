"""Reading docstrings and rst texts, in Google style, NumPy style or with rst fields.

Sphinx's napoleon extension turns sections such as ``Args:`` into fields such as ``:param x:``, so
the rest of the package has to understand only fields.
"""

from __future__ import annotations

import re
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from sphinxext_opdocs.model import Location, Problem, Prose
from sphinxext_opdocs.prose.fields import assemble, merge_prose, split_fields
from sphinxext_opdocs.prose.signature_lines import sections

#: The napoleon settings that a project has changed, by name.
NapoleonSettings = Mapping[str, Any]

#: The napoleon settings that we honour. The others choose which members autodoc shows, or how
#: arguments and results are laid out, and we put those into tables of our own.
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

_SECTION_TITLE = re.compile(
    r"(?:\A|(?<=\n\n))"  # At the start of the text, or after an empty line:
    r"(?:([=~^*#+\"-])\1{2,}\n *)?"  # an optional overline,
    r"(?P<title>\S.*)\n"  # the title,
    r"([=~^*#+\"-])\3{2,} *$",  # and an underline.
    re.MULTILINE,
)

#: A character that Python made out of a TeX command, because the docstring was not a raw string.
#: For example, "\frac" is a form feed followed by "rac".
_ACCIDENTAL_ESCAPE = re.compile(
    # Nobody means these control characters.
    r"[\x00-\x08\x0b\x0c\x0e-\x1f]|\r(?!\n)"
    # A tab is an accident only inside a line, as the start of a command such as \times or \theta.
    r"|(?<=[^\n\t])\t(?=(imes|heta|ext[a-z]{0,2}|au|anh?|ilde|op|o|frac|riangle)(?![A-Za-z]))"
    # A line break is one only inside a formula, as the start of a command such as \nabla or \nu.
    r"|(?<=[`{(^_])\n(?=(abla|u|eq?|eg|ot)(?![A-Za-z]))"
)
_ESCAPE_LETTERS = {"\a": "a", "\b": "b", "\f": "f", "\n": "n", "\r": "r", "\t": "t", "\v": "v"}


def napoleon_settings(setting: Callable[[str, Any], Any]) -> NapoleonSettings:
    """Return those of a project's napoleon settings that we honour and that it has changed.

    ``setting(name, default)`` must return the project's value for one setting.
    """
    changed = {}
    for name, default in _NAPOLEON_DEFAULTS.items():
        value = setting(name, default)
        if value != default:
            changed[name] = value
    return changed


def from_docstring(
    docstring: str, name: str, location: Location | None, napoleon: NapoleonSettings | None = None
) -> Prose | None:
    """Read the docstring of the function *name*. Return None if it has nothing to show.

    Signatures at its top are left out. If it is not a raw string and so has lost the backslashes
    of its TeX, they are put back, and the result has a fault that says so.
    """
    restored = _ACCIDENTAL_ESCAPE.sub(_as_typed, docstring)
    parts = {}
    for number, section in enumerate(sections(restored, name), 1):
        part = from_rst(section.text, location, napoleon)
        if part is not None:
            parts[f"#{number}"] = part
    if not parts:
        return None

    prose = merge_prose(parts)
    accident = _ACCIDENTAL_ESCAPE.search(docstring)
    if accident is None:
        return prose
    message = (
        f"its docstring has a control character where {_as_typed(accident)} was typed. "
        'Make it a raw string: r"""...""".'
    )
    return replace(prose, faults=(Problem(location or Location(name), message),))


def _as_typed(match: re.Match[str]) -> str:
    r"""Return the escape that gave a control character, such as ``\f`` or the octal ``\1``."""
    character = match[0]
    octal = f"{ord(character):o}"
    return "\\" + _ESCAPE_LETTERS.get(character, octal)


def from_rst(
    text: str, location: Location | None, napoleon: NapoleonSettings | None = None
) -> Prose | None:
    """Read rst, which may have Google or NumPy sections. Return None if it has nothing to show."""
    lines = textwrap.dedent(text.expandtabs(4)).strip("\n").split("\n")
    description, arguments, returns = split_fields(_sections_to_fields(lines, napoleon or {}))
    # An entry sits inside a section of someone else's page, so it cannot have sections of its own.
    description = _SECTION_TITLE.sub(r".. rubric:: \g<title>\n", description)
    return assemble(description, arguments, returns, location)


def _sections_to_fields(lines: list[str], napoleon: NapoleonSettings) -> str:
    """Let napoleon rewrite Google and NumPy sections as rst."""
    # Imported late, because Sphinx takes longer to import than most files take to read.
    from sphinx.ext.napoleon import Config
    from sphinx.ext.napoleon.docstring import GoogleDocstring, NumpyDocstring

    # Config sets its attributes dynamically, so mypy does not know them.
    settings: Any = Config(napoleon_use_ivar=True, **napoleon)
    if settings.napoleon_numpy_docstring:
        lines = NumpyDocstring(lines, settings, what="function").lines()
    if settings.napoleon_google_docstring:
        lines = GoogleDocstring(lines, settings, what="function").lines()
    return "\n".join(lines)
