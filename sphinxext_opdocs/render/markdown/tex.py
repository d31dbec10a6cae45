r"""Spelling a LaTeX formula so that Markdown finds no markup in it.

A parser that knows dollar signs takes a formula as it stands, so escapes would change it. Any
other parser reads it as Markdown, where ``x<a`` opens a tag and ``u*v*w`` is emphasis. Both leave
``x\lt a`` and ``u * v * w`` alone, and to MathJax and KaTeX those mean the same.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from sphinxext_opdocs.prose.rst import one_line
from sphinxext_opdocs.prose.safe_links import without_unsafe_links

#: A comment up to its line's end. An escaped sign matches too, so that ``\%`` starts no comment.
_COMMENT = re.compile(r"(?P<escaped>\\.)|%[^\n]*\n", re.DOTALL)
_TOKEN = re.compile(
    r"\\begin ?\{array\} ?\{[lcr|: ]*\}"  # an array with its columns, whose bars have to stay
    r"|\\(?:begin|end) ?\{[A-Za-z]+\*?\}"  # the start or the end of an environment
    r"|\\(?:text(?:bf|it|normal|rm|sf|tt)?|[hm]box) ?\{"  # the start of text
    r"|\\\\\*?(?:\[ ?-?[\d.]+ ?[a-z]{2} ?\])?"  # a row's end, with the gap after it
    r"|\\[A-Za-z]+|\\."  # any other command
    r"|\]\(|://|www\."  # what Markdown would take for part of a link
    r"|."
)
#: Of the tokens above, only those that start text have this form.
_OPENS_TEXT = re.compile(r"\\[a-z]+ ?\{")
_ENDS_WITH_A_COMMAND = re.compile(r"\\[A-Za-z]+$")
_STAR_AT_AN_END = re.compile(r"^\*|(?<= )\*$")
#: For each token that Markdown could change, a spelling that means the same in a formula.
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
#: The star in an environment's name could be taken for emphasis. Each of these environments is
#: replaced by one that has no star and, like it, does not number its equations.
_UNSTARRED = {
    "align*": "aligned",
    "alignat*": "alignedat",
    "eqnarray*": "aligned",
    "equation*": "gathered",
    "gather*": "gathered",
    "multline*": "gathered",
}


def respelled(latex: str) -> str:
    """Return the formula on one line, with nothing in it that Markdown would take for markup.

    A bar remains only where it is a rule between the columns of an array.
    """
    # On one line, a comment would hide all the rest of the formula.
    source = one_line(_COMMENT.sub(lambda match: match["escaped"] or " ", latex))
    tokens = _TOKEN.findall(without_unsafe_links(source))
    written = _mathematics(iter(tokens))
    if _has_rows_outside_environments(tokens):
        # Sphinx supplies such an environment, so authors leave it out.
        written = rf"\begin{{aligned}}{written}\end{{aligned}}"
    return _with_safe_ends(re.sub(" +", " ", written))


def _mathematics(tokens: Iterator[str], until: str = "") -> str:
    """Respell the *tokens* of mathematics, taking them up to and including the token *until*."""
    written = ""
    for token in tokens:
        if token == until:
            break
        if _OPENS_TEXT.fullmatch(token):
            spelling = _text(token, tokens)
        elif token == "_" and not _ends_with_letter_or_digit(written):
            spelling = " _ "  # after a letter or digit, it could not open emphasis anyway
        else:
            spelling = _spelling(token)
        if spelling[0].isalpha() and _ENDS_WITH_A_COMMAND.search(written):
            written += " "  # or `\lt` and `a` would become the command `\lta`
        written += spelling
    return written


def _ends_with_letter_or_digit(text: str) -> bool:
    return bool(text) and text[-1].isalnum()


def _spelling(token: str) -> str:
    ends_a_row = token.startswith("\\\\")
    if ends_a_row:
        return r" \cr "
    if token.endswith("*}"):  # such as \begin{align*}
        command, _, name = token.removesuffix("}").partition("{")
        return command + "{" + _UNSTARRED.get(name, name) + "}"
    return _SPELLINGS.get(token, token)


def _text(opening: str, tokens: Iterator[str]) -> str:
    r"""Respell a ``\text{...}``. *opening* is its first token, and the rest is taken from *tokens*.

    Commands such as ``\lt`` work only in mathematics. So the text is closed before such a sign and
    opened again after it: ``\text{a<b}`` becomes ``{\text{a}{\lt}\text{b}}``.
    """
    written = opening
    depth = 1
    is_interrupted = False
    for token in tokens:
        depth += _change_of_depth(token)
        is_inside_a_word = token == "_" and _ends_with_letter_or_digit(written)
        if token in _SPELLINGS_IN_TEXT and not is_inside_a_word:
            inner = _mathematics(tokens, until="$") if token == "$" else _SPELLINGS_IN_TEXT[token]
            closing = "}" * depth
            reopening = opening + "{" * (depth - 1)
            written += closing + "{" + inner + "}" + reopening
            is_interrupted = True
        else:
            written += token
        if depth == 0:
            break
    if not is_interrupted:
        return written
    without_empty_texts = written.replace(opening + "}", "")
    # The outer braces keep it one group, which matters in a subscript.
    return "{" + without_empty_texts + "}"


def _change_of_depth(token: str) -> int:
    """Return 1 if *token* opens a group or an environment, -1 if it closes one, and else 0."""
    if token == "{" or token.startswith(r"\begin") or _OPENS_TEXT.fullmatch(token):
        return 1
    if token == "}" or token.startswith(r"\end"):
        return -1
    return 0


def _has_rows_outside_environments(tokens: list[str]) -> bool:
    """Whether a row ends outside every group and environment."""
    depth = 0
    for token in tokens:
        depth += _change_of_depth(token)
        if depth == 0 and token.startswith("\\\\"):
            return True
    return False


def _with_safe_ends(written: str) -> str:
    """Make the formula fit to stand between dollar signs.

    A blank next to a dollar sign would keep parsers from seeing a formula. So the blanks at both
    ends go. A star or an underscore there has then lost the blank that made it harmless, and a
    backslash would escape the dollar sign. The star becomes a command, and the others get an empty
    group beside them.
    """
    written = _STAR_AT_AN_END.sub(r"\\ast", written.strip())
    if written.startswith("_"):
        written = "{} " + written
    return written + " {}" if written.endswith(("\\", " _")) else written
