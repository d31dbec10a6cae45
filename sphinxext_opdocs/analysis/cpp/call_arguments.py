"""Taking a call apart: its arguments, and the strings and functions that they name."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from sphinxext_opdocs.analysis.cpp.tokens import ANGLE_BRACKETS, BRACKETS, Token
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.limits import MAX_DEPTH

#: The tokens of each argument of a call.
Arguments = list[list[Token]]

#: What may stand around a schema without changing its text, as in ``torch::schema("...")``.
_AROUND_SCHEMA = {"torch", "c10", "std", "::", "schema", "string", "(", ")", "+", ".", "c_str"}
_MAX_TEMPLATE_TOKENS = 200
#: An argument that holds tags has the word ``tag`` or ``tags`` in this many first tokens.
_TOKENS_THAT_SHOW_TAGS = 8
# These patterns search tokens that are joined by spaces.
_TAG = re.compile(r"\bTag :: (\w+)")
_WORD_FOR_TAGS = re.compile(r"(?i)tags?\b")


def closing_of(tokens: Sequence[Token], opening: int) -> int:
    """The index of the bracket that closes the one at *opening*."""
    depth = 0
    for index in range(opening, len(tokens)):
        depth += BRACKETS.get(tokens[index].text, 0)
        if depth > MAX_DEPTH:
            raise OpdocsError(
                f"nesting is above the limit of {MAX_DEPTH} levels. Flatten it", code="too-complex"
            )
        if depth == 0:
            return index
        if depth == 1 and tokens[index].text == ";" and tokens[opening].text == "(":
            break  # the statement ends inside the call
    raise OpdocsError("the call has no closing parenthesis", code="unclosed-call")


def arguments_of(tokens: Sequence[Token], opening: int) -> Arguments:
    """The arguments of the call whose parenthesis is at *opening*. ``f()`` has one empty one."""
    return split_at_commas(tokens[opening + 1 : closing_of(tokens, opening)])


def split_at_commas(tokens: Sequence[Token]) -> Arguments:
    """Split at each comma outside brackets. A ``<`` is a bracket only if a ``>`` can close it."""
    parts: Arguments = [[]]
    depth = open_angles = 0
    closing_angles_left = sum(token.text == ">" for token in tokens)
    for index, token in enumerate(tokens):
        depth += BRACKETS.get(token.text, 0)
        if token.text == ">":
            closing_angles_left -= 1
            if depth == 0 and open_angles > 0:
                open_angles -= 1
        elif token.text == "<" and depth == 0 and closing_angles_left > open_angles:
            around = [one.text for one in tokens[max(index - 1, 0) : index + 2]]
            is_shift = around.count("<") > 1
            open_angles += not is_shift
        if token.text == "," and depth == 0 and open_angles == 0:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def string_of(tokens: Sequence[Token], constants: Mapping[str, str]) -> str:
    """The string that adjacent literals and the names in *constants* make together."""
    parts = []
    for token in tokens:
        if token.is_string:
            parts.append(token.value)
        elif token.text in constants:
            parts.append(constants[token.text])
        elif token.text == "," and parts:
            break  # the options of torch::schema follow
        elif token.text not in _AROUND_SCHEMA:
            raise OpdocsError(
                f"the schema is built from {token.text}, not from string literals",
                code="computed-schema",
                subject=token.text,
            )
    return "".join(parts)


def literals_in(tokens: Sequence[Token]) -> str:
    """The string literals among *tokens*, joined. Any other token is ignored."""
    return "".join(token.value for token in tokens if token.is_string)


def is_literal_string(tokens: Sequence[Token]) -> bool:
    return bool(tokens) and all(token.is_string for token in tokens)


def tags_in(tokens: Sequence[Token]) -> tuple[str, ...]:
    """``("pointwise",)`` from ``{at::Tag::pointwise}``."""
    return tuple(_TAG.findall(_code_of(tokens)))


def may_be_function(tokens: Sequence[Token]) -> bool:
    """Whether a later argument of ``m.def`` may be the kernel, rather than a list of tags."""
    if not tokens or tokens[0].text == "{":
        return False
    return not _WORD_FOR_TAGS.search(_code_of(tokens[:_TOKENS_THAT_SHOW_TAGS]))


def after_template_arguments(tokens: Sequence[Token], index: int) -> int:
    """The index behind the ``<...>`` that starts at *index*, or *index* if none starts there."""
    depth = 0
    for position in range(index, min(index + _MAX_TEMPLATE_TOKENS, len(tokens))):
        text = tokens[position].text
        depth += ANGLE_BRACKETS.get(text, 0)
        if depth == 0 and text == ">":
            return position + 1
        if depth == 0 or text in (";", "{"):
            break
    return index


def template_arguments_of(name: Sequence[Token]) -> Arguments:
    """What stands in the angle brackets that *name* ends with."""
    for index, token in enumerate(name):
        if token.text == "<" and after_template_arguments(name, index) == len(name):
            return [part for part in split_at_commas(name[index + 1 : -1]) if part]
    return []


def until_semicolon(tokens: Sequence[Token], start: int) -> list[Token]:
    """The tokens from *start* to the end of their statement, or of the brackets around them."""
    depth = 0
    for index in range(start, len(tokens)):
        depth += BRACKETS.get(tokens[index].text, 0)
        if depth < 0 or (depth == 0 and tokens[index].text == ";"):
            return list(tokens[start:index])
    return list(tokens[start:])


def function_in(tokens: Sequence[Token]) -> list[Token]:
    """The lambda or the function's name in an argument, without the calls that wrap it.

    ``torch::dispatch(kCPU, &blur<float>)`` gives ``blur<float>``.
    """
    texts = [token.text for token in tokens]
    if "[" in texts and "{" in texts:
        lambda_start = texts.index("[")
        lambda_end = closing_of(tokens, texts.index("{", lambda_start))
        return list(tokens[lambda_start : lambda_end + 1])
    while "(" in texts:
        if texts[-2:] == ["(", ")"]:
            tokens = tokens[:-2]
            if "<" in texts:  # makeFromBoxedFunction<&f>()
                tokens = tokens[texts.index("<") + 1 : -1]
            break
        opening = next(index for index in range(len(tokens)) if _opens_last_call(tokens, index))
        tokens = arguments_of(tokens, opening)[-1]
        texts = [token.text for token in tokens]
    return [token for token in tokens if token.text != "&"]


def _opens_last_call(tokens: Sequence[Token], index: int) -> bool:
    if tokens[index].text != "(":
        return False
    return all(token.text != "(" for token in tokens[closing_of(tokens, index) :])


def _code_of(tokens: Sequence[Token]) -> str:
    """The tokens joined by spaces, without the strings."""
    return " ".join(token.text for token in tokens if not token.is_string)
