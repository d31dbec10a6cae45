"""Writing rst in which text stays text, and cutting pieces out of rst."""

from __future__ import annotations

import re

from docutils.utils.urischemes import schemes

from sphinxext_opdocs.prose.safe_links import SAFE_SCHEMES, is_safe

_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f]")
#: docutils makes a link of any word that starts with a scheme it knows, ``javascript:`` included.
_UNSAFE_SCHEME = re.compile(
    rf"(?<![a-z0-9])({'|'.join(map(re.escape, sorted(schemes.keys() - SAFE_SCHEMES)))}):(?=\S)",
    re.IGNORECASE,
)
_MARKUP = re.compile(r"[\\*`|]|_(?![^\W_])|(?<!\w)_|:(?=:|$)")
_BLOCK_START = re.compile(r"[^\w\\`*]|\w+[.)](\s|$)|\* ")
_NEEDS_CONTEXT = re.compile(
    r"(?P<keep>``.+?``|:[\w:.-]+:`[^`]+`|`[^`]+<[^`>]+[^_]>`__)"
    r"|(?P<link>`[^`]+<[^`>]+[^_]>`_)"
    r"|`(?P<phrase>[^`<]+)(?:<[^`>]+>)?`__?"
    r"|(?P<other>`[^`]+`)"
    r"|(?P<note> ?\[[\w#*.-]+\]_)"
    r"|(?<!\\)(?P<sign>\|(?=\S)|(?<=\w)_(?=[\s.,;:)]|$))",
    re.DOTALL,
)
_TIES = re.compile(
    r"``.+?``|:[\w:.-]+:`[^`]+`|`(?P<name>[^`<]+)`_(?!_)"
    r"|(?P<lost>`[^`]+`__?| ?\[[\w#*.-]+\]_|\b\w*[^\W_]__\b)"
    r"|`[^`]+`|\b(?P<word>\w+)_(?=[\s.,;:)]|$)",
    re.DOTALL,
)
_SUBSTITUTION = re.compile(r"^\.\. \|(.+?)\| replace:: (.+)", re.MULTILINE)
_TARGET = re.compile(r"^\.\. _(.+?):\s+(\S+[^_\s])$", re.MULTILINE)


def printable(text: str) -> str:
    """With each run of white space as one blank, and control characters spelled out."""
    return _spelled_out(re.sub(r"\s+", " ", text))


def printable_lines(text: str) -> str:
    """With its lines and blanks kept, and control characters spelled out."""
    return "\n".join(map(_spelled_out, text.splitlines()))


def _spelled_out(text: str) -> str:
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def one_line(text: str) -> str:
    return printable(text).strip()


def escape_inline(text: str) -> str:
    escaped = _MARKUP.sub(r"\\\g<0>", text)
    return _UNSAFE_SCHEME.sub(r"\1\\:", escaped) if ":" in text else escaped


def escape(text: str) -> str:
    """rst that shows *text* as it is, on one line."""
    return as_paragraph(escape_inline(one_line(text)))


def as_paragraph(line: str) -> str:
    """Keep *line* from being taken for a field, a list, a comment or a directive."""
    if line.startswith(":"):
        return "\\" + line
    return "\\ " + line if _BLOCK_START.match(line) else line


def role(name: str, text: str) -> str:
    return f":{name}:`" + re.sub(r"[\\`]", r"\\\g<0>", text) + "`"


def literal(text: str) -> str:
    """rst that shows *text* as code."""
    text = re.sub(r"[^\S ]|" + _CONTROL.pattern, lambda m: repr(m[0])[1:-1], text).strip()
    if not text:
        return ""
    return role("literal", text) if "`" in text or "\\" in text else f"``{text}``"


def emphasis(text: str) -> str:
    return f"*{escape_inline(one_line(text))}*"


def link(title: str, url: str) -> str:
    """An unsafe address is shown beside its title, and leads nowhere."""
    if not is_safe(url):
        return f"{escape(title)} ({literal(url)})" if title.strip() else literal(url)
    title = re.sub(r"[\\`<>]", r"\\\g<0>", one_line(title))
    url = re.sub(r"[\s`<>\\]|_$", lambda match: f"%{ord(match[0]):02X}", url)
    return f"`{title or url} <{url}>`__"


def underlined(title: str, mark: str = "=") -> str:
    return f"{title}\n{mark * len(title.encode())}"  # never shorter than wide characters need


def hang(marker: str, text: str) -> str:
    """*text* behind *marker*, with its later lines aligned."""
    first, *rest = text.split("\n")
    pad = " " * len(marker)
    return "\n".join([(marker + first).rstrip(), *(pad + line if line else "" for line in rest)])


def list_table(header: list[str], rows: list[list[str]]) -> str:
    items = (hang("* ", "\n".join(hang("- ", cell) for cell in row)) for row in [header, *rows])
    return ".. list-table::\n   :header-rows: 1\n\n" + hang("   ", "\n".join(items))


def standalone(text: str) -> str:
    """Turn references to footnotes, targets and substitutions that were cut away into text."""

    def replace(match: re.Match[str]) -> str:
        if match["link"]:
            return match["link"] + "_"  # anonymous, so that it may appear twice on a page
        if match["sign"]:
            return "\\" + match["sign"]
        return match["keep"] or match["other"] or (match["phrase"] or "").strip()

    return _NEEDS_CONTEXT.sub(replace, text)


def detached(text: str, whole: str) -> str:
    """*text* without its ties to the rest of *whole*. Other names are left to the page."""
    for name, value in _SUBSTITUTION.findall(whole):
        text = text.replace(f"|{name}|", value)
    urls = {name.strip("`").lower(): url for name, url in _TARGET.findall(whole)}

    def replace(match: re.Match[str]) -> str:
        name = match["name"] or match["word"]
        if name and name.lower() in urls:
            return link(name, urls[name.lower()])
        return standalone(match[0]) if match["lost"] else match[0]

    return _TIES.sub(replace, text)


def with_definitions(text: str, whole: str) -> str:
    """*text*, followed by the link targets and substitutions that only the rest of *whole* has."""
    definitions = (m[0] for pattern in (_SUBSTITUTION, _TARGET) for m in pattern.finditer(whole))
    return "\n\n".join([text, *(line for line in definitions if line not in text)])
