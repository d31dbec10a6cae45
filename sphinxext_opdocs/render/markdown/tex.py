r"""A formula, spelled so that Markdown finds no markup in it.

A parser that knows dollar signs takes a formula as it stands, so escapes would change it. Any
other parser reads it as Markdown, where ``x<a`` opens a tag and ``u*v*w`` is emphasis. Both leave
``x\lt a`` and ``u * v * w`` alone, and to MathJax and KaTeX those mean the same.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from sphinxext_opdocs.prose.rst import one_line
from sphinxext_opdocs.prose.safe_links import without_unsafe_links

#: A comment has to go with its line end, or it would hide the rest of a formula on one line.
_COMMENT = re.compile(r"(?P<escaped>\\.)|%[^\n]*\n", re.DOTALL)
_TOKEN = re.compile(
    r"\\begin ?\{array\} ?\{[lcr|: ]*\}"
    r"|\\(?:begin|end) ?\{[A-Za-z]+\*?\}"
    r"|\\(?:text(?:bf|it|normal|rm|sf|tt)?|[hm]box) ?\{"
    r"|\\\\\*?(?:\[ ?-?[\d.]+ ?[a-z]{2} ?\])?"  # a row's end, with the gap after it
    r"|\\[A-Za-z]+|\\."
    r"|\]\(|://|www\."
    r"|."
)
_OPENS_TEXT = re.compile(r"\\[a-z]+ ?\{")
_SPELLINGS = {
    "<": r"\lt",
    ">": r"\gt",
    "|": r"\vert",
    r"\|": r"\Vert",
    r"\{": r"\lbrace",
    r"\}": r"\rbrace",
    r"\,": r"\thinspace",
    r"\!": r"\negthinspace",
    r"\:": r"\mkern4mu",
    r"\>": r"\mkern4mu",
    r"\;": r"\mkern5mu",
    "~": "\\ ",
    "`": "‘",
    "$": r"\$",
    "%": r"\%",
    "\\": r"\backslash",
    # With blanks, these are no emphasis, entity, link or web address.
    "*": " * ",
    "&": " & ",
    "](": "] (",
    "://": ": //",
    "www.": "www .",
}
#: Blanks count inside ``\text``, so there these signs are written as mathematics between two texts.
_SPELLINGS_IN_TEXT = _SPELLINGS | {"*": r"\ast", "&": r"\&", "_": r"\_"}
#: The star in an environment's name could be taken for emphasis. These have no numbers either.
_UNSTARRED = {
    "align*": "aligned",
    "alignat*": "alignedat",
    "eqnarray*": "aligned",
    "equation*": "gathered",
    "gather*": "gathered",
    "multline*": "gathered",
}


def respelled(latex: str) -> str:
    """On one line, and with a bar only where it is a rule between an array's columns."""
    source = one_line(_COMMENT.sub(lambda match: match["escaped"] or " ", latex))
    tokens = _TOKEN.findall(without_unsafe_links(source))
    written = _mathematics(iter(tokens))
    if _has_loose_rows(tokens):
        # Sphinx supplies such an environment, so authors leave it out.
        written = rf"\begin{{aligned}}{written}\end{{aligned}}"
    return _with_firm_ends(re.sub(" +", " ", written))


def _mathematics(tokens: Iterator[str], until: str = "") -> str:
    written = ""
    for token in tokens:
        if token == until:
            break
        if _OPENS_TEXT.fullmatch(token):
            piece = _text(token, tokens)
        elif token == "_" and not written[-1:].isalnum():
            piece = " _ "  # after a letter or digit, it could not open emphasis anyway
        else:
            piece = _spelling(token)
        would_lengthen_a_command = piece[:1].isalpha() and re.search(r"\\[A-Za-z]+$", written)
        written += f" {piece}" if would_lengthen_a_command else piece
    return written


def _spelling(token: str) -> str:
    if token.startswith("\\\\"):
        return r" \cr "
    if token.endswith("*}"):
        command, _, name = token.removesuffix("}").partition("{")
        return f"{command}{{{_UNSTARRED.get(name, name)}}}"
    return _SPELLINGS.get(token, token)


def _text(opening: str, tokens: Iterator[str]) -> str:
    r"""Takes the rest of a ``\text{...}`` from *tokens*."""
    written = opening
    depth = 1
    is_interrupted = False
    for token in tokens:
        depth += _change_of_depth(token)
        is_inside_a_word = token == "_" and written[-1].isalnum()
        if token in _SPELLINGS_IN_TEXT and not is_inside_a_word:
            inner = _mathematics(tokens, until="$") if token == "$" else _SPELLINGS_IN_TEXT[token]
            written += "}" * depth + f"{{{inner}}}" + opening + "{" * (depth - 1)
            is_interrupted = True
        else:
            written += token
        if depth == 0:
            break
    # The braces keep the pieces together, as in a subscript.
    return "{" + written.replace(opening + "}", "") + "}" if is_interrupted else written


def _change_of_depth(token: str) -> int:
    if token == "{" or token.startswith(r"\begin") or _OPENS_TEXT.fullmatch(token):
        return 1
    return -1 if token == "}" or token.startswith(r"\end") else 0


def _has_loose_rows(tokens: list[str]) -> bool:
    """Whether a row ends outside every group and environment."""
    depth = 0
    for token in tokens:
        depth += _change_of_depth(token)
        if depth == 0 and token.startswith("\\\\"):
            return True
    return False


def _with_firm_ends(written: str) -> str:
    """No blank may touch the dollar signs, and neither may a sign that needs blanks around it."""
    written = re.sub(r"^\*|(?<= )\*$", r"\\ast", written.strip())
    if written.startswith("_"):
        written = "{} " + written
    return written + " {}" if written.endswith(("\\", " _")) else written
