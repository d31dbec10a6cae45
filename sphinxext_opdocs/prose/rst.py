"""Helpers for writing rst.

The first group escapes text, so that a name or an error message cannot become markup. The second
builds markup. The third repairs an excerpt, such as a summary, whose footnotes and link targets
were left behind in the text that it was cut from.
"""

from __future__ import annotations

import re

from docutils.utils.urischemes import schemes

from sphinxext_opdocs.prose.safe_links import SAFE_SCHEMES, is_safe

# Escaping text.

#: The control characters that are not white space.
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f]")
#: The same, and all white space except the plain space.
_INVISIBLE_IN_CODE = re.compile(rf"[^\S ]|{_CONTROL_CHARACTER.pattern}")
_UNSAFE_SCHEME_NAMES = "|".join(re.escape(name) for name in sorted(schemes.keys() - SAFE_SCHEMES))
#: docutils makes a link of any word that starts with a scheme it knows, ``javascript:`` included.
_UNSAFE_SCHEME = re.compile(rf"(?<![a-z0-9])({_UNSAFE_SCHEME_NAMES}):(?=\S)", re.IGNORECASE)
_MARKUP_CHARACTER = re.compile(
    r"[\\*`|]"
    r"|_(?![^\W_])|(?<!\w)_"  # An underscore at either end of a word makes a reference or a target.
    r"|:(?=:|$)"  # A colon before another one, or at the end, may start a literal block.
)
#: How a line starts that rst may take for something other than a paragraph.
_START_OF_OTHER_BLOCK = re.compile(
    r"[^\w\\`*]"  # Punctuation, as in "- item" or ".. comment".
    r"|\w+[.)](\s|$)"  # The number or letter of a list item.
    r"|\* "  # A bullet.
)


def printable(text: str) -> str:
    """Replace each run of white space with one space, and control characters with their escapes."""
    return _CONTROL_CHARACTER.sub(_python_escape, re.sub(r"\s+", " ", text))


def printable_lines(text: str) -> str:
    """Replace control characters with their escapes, and keep the lines and spaces."""
    return "\n".join(_CONTROL_CHARACTER.sub(_python_escape, line) for line in text.splitlines())


def _python_escape(character: re.Match[str]) -> str:
    r"""Spell an invisible character as Python does, such as ``\x1b``."""
    return repr(character[0]).strip("'")


def one_line(text: str) -> str:
    """Return *text* on one printable line, with no space at either end."""
    return printable(text).strip()


def escape_inline(text: str) -> str:
    """Escape *text* for the middle of a line. For the start of one, use ``escape``."""
    escaped = _MARKUP_CHARACTER.sub(r"\\\g<0>", text)
    if ":" not in text:  # This saves a slow search in most texts.
        return escaped
    return _UNSAFE_SCHEME.sub(r"\1\\:", escaped)


def escape(text: str) -> str:
    """Return a line of rst that shows *text* as it is, wherever the line is put."""
    return as_paragraph(escape_inline(one_line(text)))


def as_paragraph(line: str) -> str:
    """Keep a line of rst from being taken for a field, a list, a comment or a directive."""
    if line.startswith(":"):
        return "\\" + line
    if _START_OF_OTHER_BLOCK.match(line):
        return "\\ " + line  # An escaped space is not shown.
    return line


# Building markup.


def role(name: str, text: str) -> str:
    """Return the role *name* around *text*, with its backslashes and backticks escaped."""
    escaped = re.sub(r"[\\`]", r"\\\g<0>", text)
    return f":{name}:`{escaped}`"


def literal(text: str) -> str:
    """Return rst that shows *text* as code, or nothing if *text* is empty."""
    text = _INVISIBLE_IN_CODE.sub(_python_escape, text).strip()
    if not text:
        return ""
    if "`" in text or "\\" in text:  # Nothing can be escaped between double backticks.
        return role("literal", text)
    return f"``{text}``"


def emphasis(text: str) -> str:
    """Return rst that shows *text* in italics."""
    return f"*{escape_inline(one_line(text))}*"


def link(title: str, url: str) -> str:
    """Return rst for a link. If the address is not safe, show it as code beside the title."""
    if not is_safe(url):
        return f"{escape(title)} ({literal(url)})" if title.strip() else literal(url)
    title = re.sub(r"[\\`<>]", r"\\\g<0>", one_line(title))
    # rst would take a URL that ends in an underscore for the name of a link target.
    url = re.sub(r"[\s`<>\\]|_$", lambda match: f"%{ord(match[0]):02X}", url)
    return f"`{title or url} <{url}>`__"


def underlined(title: str, mark: str = "=") -> str:
    """Return *title* as a section title, underlined with *mark*."""
    # A wide character takes two columns. Its length in bytes is never less than that.
    width = len(title.encode())
    return f"{title}\n{mark * width}"


def hanging_indent(marker: str, text: str) -> str:
    """Put *marker*, such as ``"- "``, before *text*, and indent its later lines to match."""
    first_line, *later_lines = text.split("\n")
    indent = " " * len(marker)
    indented = [indent + line if line else "" for line in later_lines]
    return "\n".join([(marker + first_line).rstrip(), *indented])


def list_table(header: list[str], rows: list[list[str]]) -> str:
    """Return a ``list-table`` directive. Each cell is rst, and may have several lines."""
    items = []
    for row in [header, *rows]:
        cells = "\n".join(hanging_indent("- ", cell) for cell in row)
        items.append(hanging_indent("* ", cells))
    return ".. list-table::\n   :header-rows: 1\n\n" + hanging_indent("   ", "\n".join(items))


# Repairing excerpts. These patterns also match markup that needs no repair, such as code, so that
# nothing inside it is mistaken for a reference.

_LITERAL_OR_ROLE = r"``.+?``|:[\w:.-]+:`[^`]+`"
_DEFAULT_ROLE = r"`[^`]+`"
#: `title <url>`, before the one or two underscores that make it a link.
_TITLE_AND_URL = r"`[^`]+<[^`>]+[^_]>`"
#: [1]_, [#note]_ or [Smith2020]_, with the space before it.
_FOOTNOTE_REFERENCE = r" ?\[[\w#*.-]+\]_"
_END_OF_WORD = r"(?=[\s.,;:)]|$)"

_ANY_REFERENCE = re.compile(
    rf"(?P<self_contained>{_LITERAL_OR_ROLE}|{_TITLE_AND_URL}__)"
    rf"|(?P<named_link>{_TITLE_AND_URL}_)"
    r"|`(?P<title>[^`<]+)(?:<[^`>]+>)?`__?"  # `title`_ or `title <target_>`_
    rf"|(?P<default_role>{_DEFAULT_ROLE})"
    rf"|(?P<footnote>{_FOOTNOTE_REFERENCE})"
    rf"|(?<!\\)(?P<mark>\|(?=\S)|(?<=\w)_{_END_OF_WORD})",  # The mark of |name| or of name_
    re.DOTALL,
)
_NAMED_OR_LOCAL_REFERENCE = re.compile(
    rf"{_LITERAL_OR_ROLE}"
    r"|`(?P<phrase>[^`<]+)`_(?!_)"  # `some name`_
    # Links, anonymous references and footnotes, which a page cannot resolve for the excerpt.
    rf"|(?P<local>`[^`]+`__?|{_FOOTNOTE_REFERENCE}|\b\w*[^\W_]__\b)"
    rf"|{_DEFAULT_ROLE}"
    rf"|\b(?P<word>\w+)_{_END_OF_WORD}",  # name_
    re.DOTALL,
)
#: ``.. |name| replace:: value``
_SUBSTITUTION_DEFINITION = re.compile(r"^\.\. \|(.+?)\| replace:: (.+)", re.MULTILINE)
#: ``.. _name: url``
_LINK_TARGET = re.compile(r"^\.\. _(.+?):\s+(\S+[^_\s])$", re.MULTILINE)


def standalone(text: str) -> str:
    """Return *text* without any reference that needs a definition somewhere else.

    A footnote's mark is removed. A reference to a link target or a substitution becomes plain text.
    A link that has its URL in it stays.
    """

    def repaired(match: re.Match[str]) -> str:
        if match["named_link"]:
            # A second underscore makes it anonymous, so that it may appear twice on a page.
            return match["named_link"] + "_"
        if match["title"]:
            return match["title"].strip()
        if match["footnote"]:
            return ""
        if match["mark"]:
            return "\\" + match["mark"]
        return match[0]

    return _ANY_REFERENCE.sub(repaired, text)


def detached(text: str, whole: str) -> str:
    """Return the excerpt *text* in a form that does not need the rest of *whole*.

    The substitutions and link targets that *whole* defines are written into it, and footnotes'
    marks are removed. Unlike ``standalone``, this keeps references to other names, because the
    page or ``rst_prolog`` may define them.
    """
    for name, value in _SUBSTITUTION_DEFINITION.findall(whole):
        text = text.replace(f"|{name}|", value)
    urls = {name.strip("`").lower(): url for name, url in _LINK_TARGET.findall(whole)}

    def repaired(match: re.Match[str]) -> str:
        name = match["phrase"] or match["word"]
        if name and name.lower() in urls:
            return link(name, urls[name.lower()])
        if match["local"]:
            return standalone(match[0])
        return match[0]

    return _NAMED_OR_LOCAL_REFERENCE.sub(repaired, text)


def with_definitions(text: str, whole: str) -> str:
    """Return the excerpt *text*, followed by the substitutions and link targets of *whole*.

    Those that the excerpt has already are not repeated.
    """
    definitions = [*_SUBSTITUTION_DEFINITION.finditer(whole), *_LINK_TARGET.finditer(whole)]
    missing = [definition[0] for definition in definitions if definition[0] not in text]
    return "\n\n".join([text, *missing])
