"""Taking a call apart: its arguments, and the strings, keys and functions that they name."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from sphinxext_opdocs.analysis.cpp.tokens import Token
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.limits import check_depth

Arguments = list[list[Token]]

#: What may stand around a schema without changing its text.
_TRANSPARENT = {"torch", "c10", "std", "::", "schema", "string", "(", ")", "+", ".", "c_str"}
NESTING = {"(": 1, "{": 1, "[": 1, ")": -1, "}": -1, "]": -1}
_MAX_TEMPLATE_TOKENS = 200
_DISPATCH_KEY = re.compile(r"(?:DispatchKey|DeviceType) :: (\w+)|:: k([A-Z]\w+)")


def closing_of(tokens: Sequence[Token], opening: int) -> int:
    depth = 0
    for index in range(opening, len(tokens)):
        depth += NESTING.get(tokens[index].text, 0)
        check_depth(depth, None)
        if not depth:
            return index
        if depth == 1 and tokens[index].text == ";" and tokens[opening].text == "(":
            break
    raise OpdocsError("the call has no closing parenthesis", code="unclosed-call")


def arguments_of(tokens: Sequence[Token], opening: int) -> Arguments:
    """The arguments of the call whose parenthesis is at *opening*."""
    return split(tokens[opening + 1 : closing_of(tokens, opening)])


def split(tokens: Sequence[Token]) -> Arguments:
    """At each comma outside brackets. A ``<`` counts as one only if a ``>`` follows."""
    parts: Arguments = [[]]
    depth = angles = 0
    closers = sum(token.text == ">" for token in tokens)
    for token in tokens:
        depth += NESTING.get(token.text, 0)
        closers -= token.text == ">"
        if not depth and token.text in ("<", ">"):
            angles = max(0, angles + (-1 if token.text == ">" else closers > angles))
        if token.text == "," and not depth and not angles:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def string_of(tokens: Sequence[Token], constants: Mapping[str, str]) -> str:
    """The string that adjacent literals, and constants that stand for literals, make."""
    parts = []
    for token in tokens:
        if token.is_string or token.text in constants:
            parts.append(token.value if token.is_string else constants[token.text])
        elif token.text == "," and parts:
            break  # the options of torch::schema
        elif token.text not in _TRANSPARENT:
            raise OpdocsError(
                f"the schema is built from {token.text}, not from string literals",
                code="computed-schema",
                subject=token.text,
            )
    return "".join(parts)


def dispatch_key_in(tokens: Sequence[Token]) -> str:
    """``CUDA`` from ``torch::kCUDA`` or ``DispatchKey::CUDA``, before any lambda."""
    found = _DISPATCH_KEY.search(_words(tokens).partition("[")[0])
    return (found[1] or found[2]) if found else ""


def tags_in(tokens: Sequence[Token]) -> tuple[str, ...]:
    return tuple(re.findall(r"\bTag :: (\w+)", _words(tokens)))


def may_be_function(tokens: Sequence[Token]) -> bool:
    """Not a list of tags."""
    return (
        bool(tokens) and tokens[0].text != "{" and not re.search(r"(?i)tags?\b", _words(tokens[:8]))
    )


def after_template_arguments(tokens: Sequence[Token], index: int) -> int:
    """*index* itself, unless template arguments start there."""
    depth = 0
    for position in range(index, min(index + _MAX_TEMPLATE_TOKENS, len(tokens))):
        text = tokens[position].text
        depth += (text == "<") - (text == ">")
        if text in (";", "{") or not depth:
            return position + 1 if text == ">" and position > index else index
    return index


def function_in(tokens: Sequence[Token]) -> list[Token]:
    """A function's name with its template arguments, or a lambda, without what wraps it."""
    texts = [token.text for token in tokens]
    if "[" in texts and "{" in texts:
        start = texts.index("[")
        return list(tokens[start : closing_of(tokens, texts.index("{", start)) + 1])
    while "(" in texts:
        if texts[-2:] == ["(", ")"]:  # makeFromBoxedFunction<&f>()
            inner = tokens[texts.index("<") + 1 : -3] if "<" in texts else tokens[:-2]
            return [token for token in inner if token.text != "&"]
        opening = next(n for n in range(len(texts)) if _is_last_call(tokens, n))
        tokens = arguments_of(tokens, opening)[-1]
        texts = [token.text for token in tokens]
    return [token for token in tokens if token.text != "&"]


def _is_last_call(tokens: Sequence[Token], index: int) -> bool:
    if tokens[index].text != "(":
        return False
    return all(token.text != "(" for token in tokens[closing_of(tokens, index) :])


def _words(tokens: Sequence[Token]) -> str:
    return " ".join(token.text for token in tokens if not token.is_string)
