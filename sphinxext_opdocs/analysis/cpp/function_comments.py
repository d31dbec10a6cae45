"""Finding the comment that documents a C++ function.

It need not stand right above it. A header often has one comment, then a declaration for each
device, and last the function that chooses between them::

    // Blurs an image.
    // Args:
    //     image: ...

    Tensor BlurCpu(Tensor image);
    Tensor BlurCuda(Tensor image);
    Tensor Blur(Tensor image) { ... }
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from sphinxext_opdocs.analysis.cpp import comments, doxygen
from sphinxext_opdocs.analysis.cpp.functions import Functions
from sphinxext_opdocs.analysis.cpp.outline import CppName
from sphinxext_opdocs.analysis.cpp.tokens import (
    COMMENT,
    DIRECTIVE,
    TRAILING_MARK,
    Token,
    comment_text,
    is_doxygen,
)
from sphinxext_opdocs.analysis.cpp.trailing_comments import commented_in
from sphinxext_opdocs.model import Location, Prose
from sphinxext_opdocs.prose import comment_sections

_BEFORE_CODE = re.compile(
    rf"{DIRECTIVE}|{COMMENT}|\n|[^\S\n]+|(?:public|private|protected) ?:", re.DOTALL | re.MULTILINE
)
_WORD_OF_NAME = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
#: With or without these words, a name stands for the same operation.
_VARIANT_WORDS = frozenset("cpu cuda gpu hip rocm xpu mps npu impl forward fwd".split())
_LICENCE = re.compile(r"(?i)copyright|\blicen[sc]ed? (under|file)|SPDX-|all rights reserved")
#: A short line with one of these words says where in the file we are, and not what a function does.
_SIGNPOST = re.compile(
    r"(?i)(?:\S+ +){0,4}\W*"
    r"(?:implementations?|declarations?|definitions?|interfaces?|bindings?|entry ?points?|api)"
    r"\W*(?: +\S+){0,3}"
)
#: A plain comment with one of these is a note to the next programmer.
_FOR_PROGRAMMERS = re.compile(
    r"(?im)\b(inline|headers?|compiler?s?|linker|pybind\w*|instantiat\w+|nvcc|msvc|workaround)\b"
    r"|\A\W*(adapted|copied|modified|taken|ported|borrowed|based) (from|on)\b|\A\W*note ?[(\[:]"
    r"|[;{}]\s*$"
)
_MIN_WORDS = 4
_MAX_WORDS_IN_SIGNPOST = 20


class _Block(NamedTuple):
    """Comments with no empty line between them."""

    text: str
    line: int
    is_doxygen: bool
    #: Whether nothing parts it from the block before it but empty lines.
    follows_block: bool
    #: Whether it is right above the declaration.
    is_attached: bool = False

    @property
    def first_line(self) -> str:
        return self.text.strip().partition("\n")[0].strip()

    @property
    def is_signpost(self) -> bool:
        is_short = len(self.text.split()) <= _MAX_WORDS_IN_SIGNPOST
        return is_short and bool(_SIGNPOST.fullmatch(self.first_line))

    @property
    def is_structured(self) -> bool:
        """Whether it lists arguments or results, which shows that it documents a function."""
        has_commands = bool(re.search(r"(?m)^\s*[@\\](param|returns?)\b", self.text))
        return has_commands or comment_sections.has_sections(self.text)


class FunctionComments:
    def __init__(self, functions: Functions) -> None:
        self._functions = functions
        memo = functions.project.memo
        self._blocks = memo.cached(self._blocks_of)
        self._trailing = memo.cached(lambda file: commented_in(memo.text(file)))

    def of_call(self, call: Token) -> str:
        """The comment above a call such as ``m.def``, with the one that trails it."""
        on_line = (one for one in self._trailing(call.file) if one.line == call.line)
        text = "\n".join(filter(None, [call.comment, *(one.as_leading_comment for one in on_line)]))
        return self._with_copies(text, call.file)

    def _with_copies(self, text: str, file: str) -> str:
        def comment_of(name: str) -> str:
            functions = self._functions.named(name.split("::"), file)
            blocks = (block for function in functions for block in self._blocks(function))
            return next((one.text for one in blocks if one.is_attached and one.is_doxygen), "")

        return doxygen.with_copies(text, comment_of)

    def proses(self, function: CppName, name: str, *, looks_further: bool) -> Iterator[Prose]:
        """What the comments in its file say of *function*, which is the operator *name*.

        With *looks_further*, a comment also counts if it has no sections and no Doxygen marks, or
        stands above a variant of the function.
        """
        parameters = [parameter.name for parameter in self._functions.parameters(function)]
        in_file = self._functions.project.outline(function.span.file).functions
        has_overloads = any(self._is_overload(other, function) for other in in_file)
        for other in in_file:
            for block in self._blocks(other):
                title = block.first_line.rstrip(":()")
                is_own = other == function and block.is_attached
                if is_own and block.is_doxygen:
                    is_meant = True
                elif not block.is_structured:
                    is_meant = is_own and looks_further and _describes(block)
                elif title != function.name and any(title == one.name for one in in_file):
                    is_meant = False
                elif has_overloads or not looks_further:
                    is_meant = other == function
                else:
                    is_meant = title == function.name or _are_variants(other, function)
                if not is_meant:
                    continue
                block = block._replace(text=self._with_copies(block.text, function.span.file))
                prose = _prose_of(block, function, name, parameters)
                if prose and (is_own or _is_about(prose, parameters)):
                    yield prose

    def _is_overload(self, other: CppName, function: CppName) -> bool:
        """Whether it has the same name, and is no mere declaration of the same function."""
        if other.name != function.name or other == function:
            return False
        types = [
            [[token.text for token in one.type] for one in self._functions.parameters(place)]
            for place in (other, function)
        ]
        return other.scopes != function.scopes or types[0] != types[1]

    def _blocks_of(self, function: CppName) -> list[_Block]:
        """The comments above *function*. Its trailing comments join the last of them."""
        span = function.span
        text = self._functions.project.memo.text(span.file)
        blocks = _blocks_in(text, span.start, span.line)
        blocks = _joined([block for block in blocks if not _LICENCE.search(block.text)])
        for one in self._trailing(span.file):
            if one.name == function.name and span.start <= one.position < span.end:
                is_joined = bool(blocks) and blocks[-1].is_attached
                above = blocks.pop() if is_joined else _Block("", one.line, True, False)
                text = f"{above.text}\n{one.as_leading_comment}"
                return [*blocks, above._replace(text=text, is_doxygen=True, is_attached=True)]
        return blocks


def _blocks_in(text: str, start: int, first_line: int) -> list[_Block]:
    """The comments from the position *start* up to the next code."""
    blocks: list[_Block] = []
    position, line = start, first_line
    line_below = 0
    follows_block = False
    while match := _BEFORE_CODE.match(text, position):
        # A comment on the last line of the statement before belongs to that.
        is_own_line = line > first_line or not start
        if match["comment"] and is_own_line and not TRAILING_MARK.match(match[0]):
            written = comment_text(match["comment"])
            marked = is_doxygen(match["comment"])
            if follows_block and line <= line_below:
                last = blocks.pop()
                whole = f"{last.text}\n{written}"
                blocks.append(last._replace(text=whole, is_doxygen=last.is_doxygen or marked))
            else:
                blocks.append(_Block(written, line, marked, follows_block))
            line_below = line + match[0].count("\n") + 1
            follows_block = True
        elif match["directive"]:
            follows_block = False
        line += match[0].count("\n")
        position = match.end()
    if follows_block and line <= line_below:
        blocks[-1] = blocks[-1]._replace(is_attached=True)
    return blocks


def _joined(blocks: list[_Block]) -> list[_Block]:
    """Join the paragraphs of a text whose author left really empty lines between them."""
    joined: list[_Block] = []
    for block in blocks:
        is_indented = block.text.startswith("  ")
        goes_on = is_indented or not (block.is_structured or block.is_signpost)
        if joined and block.follows_block and joined[-1].is_structured:
            if comment_sections.is_heading(block.first_line) and _is_result(block):
                goes_on = True
            if goes_on and (is_indented or block.is_structured or not block.is_attached):
                block = _one_block(joined.pop(), block)
        elif comment_sections.is_heading(block.first_line):
            while joined and block.follows_block and _describes(joined[-1], needs_care=False):
                block = _one_block(joined.pop(), block)
        joined.append(block)
    return joined


def _is_result(block: _Block) -> bool:
    return block.first_line.lower().startswith(("return", "output"))


def _one_block(first: _Block, second: _Block) -> _Block:
    return first._replace(text=f"{first.text}\n\n{second.text}", is_attached=second.is_attached)


def _describes(block: _Block, *, needs_care: bool = True) -> bool:
    """Whether a comment without sections reads like a description.

    *needs_care* is for one that stands alone, and so may be a mere note about the code.
    """
    if block.is_structured or comments.is_boxed(block.text):
        return False
    if block.is_signpost or len(block.text.split()) < _MIN_WORDS:
        return False
    text = block.text.strip()
    is_aside = text[0].islower() and "\n" not in text and not text.endswith(".")
    return not (needs_care and (is_aside or _FOR_PROGRAMMERS.search(text)))


def _are_variants(first: CppName, second: CppName) -> bool:
    """True of ``BlurForwardCuda`` and ``Blur``, but not of ``BlurBackward`` and ``Blur``."""

    def words(function: CppName) -> list[str]:
        found = (word.lower() for word in _WORD_OF_NAME.findall(function.name))
        return [word for word in found if word not in _VARIANT_WORDS]

    return words(first) == words(second) and first.is_member == second.is_member


def _is_about(prose: Prose, parameters: list[str]) -> bool:
    """Whether most of the arguments that it describes are among the *parameters*."""
    known = [text for text in prose.arguments if text.name in parameters]
    return 2 * len(known) >= len(prose.arguments)


def _prose_of(block: _Block, function: CppName, name: str, parameters: list[str]) -> Prose | None:
    text = block.text
    if block.first_line.rstrip(":()") == function.name:
        text = text.replace(block.first_line, "", 1)
    below = Location(function.span.file, block.line + text.count("\n") + 1)
    return comments.prose_of(text.lstrip("\n"), name, below, parameters)
