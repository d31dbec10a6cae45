"""Finding the signatures in a docstring.

Python cannot inspect a compiled function, so by convention its docstring starts with its
signature, such as ``blur(image, radius=1) -> Tensor``. For a function with overloads, pybind11 and
nanobind write a numbered list::

    blur(*args, **kwargs)
    Overloaded function.

    1. blur(image: Tensor) -> Tensor

    The text of the first overload.

    2. blur(image: Tensor, radius: int) -> Tensor
"""

from __future__ import annotations

import inspect
import re
import textwrap
from dataclasses import dataclass

from sphinxext_opdocs.prose import rst

#: ``name(parameters) -> result``. The result is optional, and some write the arrow as ``-->``.
_SIGNATURE = re.compile(r"(?P<name>[\w.]+)\((?P<parameters>.*?)\)(?:\s*-+>\s*(?P<result>.+))?")
_SIGNATURE_DIRECTIVE = re.compile(r"^\.\. (?:py:)?(?:function|method):: +", re.MULTILINE)
_OVERLOAD_LIST_TITLE = "Overloaded function."
#: A line such as ``1. blur(image) -> Tensor``. nanobind puts the signature between backticks.
_NUMBERED_SIGNATURE = re.compile(r"^\d+\. (?:``)?(?P<signature>[\w.]+\(.*?)(?:``)?$", re.MULTILINE)


@dataclass(frozen=True)
class Section:
    """One signature of a docstring, and the text under it."""

    text: str
    #: What stands between the signature's parentheses. None if there is no signature.
    parameters: str | None = None
    #: What stands after the signature's arrow.
    result: str = ""


def sections(docstring: str, name: str) -> list[Section]:
    """Split the docstring of the function *name* into one section for each signature.

    A docstring with no signature is a single section. If several signatures stand together above
    one text, the first gets the text.
    """
    signatures, text = _split_off_signatures(inspect.cleandoc(docstring), name)
    if text.startswith(_OVERLOAD_LIST_TITLE):
        overloads = _listed_overloads(text)
        if overloads:
            return overloads
    if not signatures:
        return [Section(text)]
    first, *others = signatures
    return [_section(first, text), *(_section(signature, "") for signature in others)]


def later_signatures(docstring: str, name: str) -> list[Section]:
    """The further signatures that a docstring gives as directives, as those of torch do."""
    found = []
    for part in _SIGNATURE_DIRECTIVE.split(inspect.cleandoc(docstring))[1:]:
        signatures, _ = _split_off_signatures(part, name)
        own = (one for one in signatures if one["name"].rpartition(".")[2] == name)
        found += [_section(signature, "") for signature in own]
    return found


def _section(signature: re.Match[str], text: str) -> Section:
    return Section(text, signature["parameters"], signature["result"] or "")


def _listed_overloads(text: str) -> list[Section]:
    # The split gives the list's title, and then signatures and their texts in turn.
    _title, *parts = _NUMBERED_SIGNATURE.split(text)
    overloads = []
    for line, overload_text in zip(parts[::2], parts[1::2], strict=True):
        signature = _SIGNATURE.fullmatch(line)
        if signature:
            overloads.append(_section(signature, overload_text))
        else:
            overloads.append(Section(overload_text))
    return overloads


def _split_off_signatures(docstring: str, name: str) -> tuple[list[re.Match[str]], str]:
    """Return the signatures at the top of *docstring*, and the text after them."""
    # The name may have a module before it and another ending: `torch.add(` will do for `add_`.
    start_of_signature = rf"([\w.]+\.)?{re.escape(name.rstrip('_'))}\w*\("
    signatures = []
    text = docstring
    while re.match(start_of_signature, text):
        lines = text.split("\n")
        line_count = _count_signature_lines(lines)
        unwrapped = " ".join(line.rstrip("\\") for line in lines[:line_count])
        signature = _SIGNATURE.fullmatch(rst.one_line(unwrapped))
        if not signature:
            break
        signatures.append(signature)
        text = textwrap.dedent("\n".join(lines[line_count:])).lstrip("\n")
    return signatures, text


def _count_signature_lines(lines: list[str]) -> int:
    """Return how many of *lines* the signature takes that starts in the first one."""
    count = 1
    while count < len(lines) and lines[count].strip() and _is_unfinished("".join(lines[:count])):
        count += 1
    return count


def _is_unfinished(signature: str) -> bool:
    has_open_parenthesis = signature.count("(") > signature.count(")")
    return has_open_parenthesis or signature.rstrip().endswith(("->", "\\"))
