"""Noting the checks that a C++ kernel makes on its arguments, for the entry's requirements."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from sphinxext_opdocs.analysis.cpp.kernel_walk.check_spelling import (
    NotAboutArguments,
    Speller,
    negated,
)
from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import Call
from sphinxext_opdocs.analysis.cpp.kernel_walk.walk import Walk
from sphinxext_opdocs.analysis.cpp.syntax import tree
from sphinxext_opdocs.analysis.cpp.syntax.expression_parser import arguments_of
from sphinxext_opdocs.analysis.cpp.syntax.statement_parser import statements_in
from sphinxext_opdocs.analysis.kernels import check_texts, requirements
from sphinxext_opdocs.analysis.kernels.values import Items, Tensor, Unknown

#: The macros that always throw, each with the position at which its message starts.
ALWAYS_FAILS = {"AT_ERROR": 0, "AT_INDEX_ERROR": 0, "CAFFE_THROW": 0, "C10_THROW_ERROR": 1}
#: These guard against the library's own faults, or are left out of a release build.
_INTERNAL = re.compile(r".*INTERNAL_ASSERT.*|.*DCHECK.*|assert")
#: A place in a message for ``printf`` or ``fmt``.
_PLACEHOLDER = re.compile(r"%[-#\d.lhz]*[diusfgpx]|\{\}")
#: What torch's checking functions ask of each tensor. The braces are for their numbers.
_ON_EACH = {
    "checkContiguous": ".is_contiguous()",
    "checkDim": ".dim() == {}",
    "checkNumel": ".numel() == {}",
}
#: What they ask to be the same for all their tensors, and that rule in words.
_ON_ALL = {
    "checkSameGPU": (".device()", " must be on the same GPU"),
    "checkSameType": (".dtype()", " must have the same dtype"),
    "checkSameSize": (".sizes()", " must have the same shape"),
    "checkSameDim": (".dim()", " must have the same number of dimensions"),
    "checkSameNumel": (".numel()", " must have the same number of elements"),
}
_JOINS_TEXTS = frozenset(["string", "str", "format", "c_str"])


def is_for_callers(macro: str, arguments: Sequence[tree.Node]) -> bool:
    """Older extensions check with ``AT_ASSERT``. A message shows that one is meant for callers."""
    if macro == "AT_ASSERT":
        return len(arguments) > 1
    return not _INTERNAL.fullmatch(macro)


def note(walk: Walk, condition: tree.Node, message: Sequence[tree.Node]) -> None:
    """Note a check, unless its condition cannot be put in terms of the arguments."""
    speller = Speller(walk)
    with suppress(NotAboutArguments):
        text = speller.whole(condition)
        if text[1:] == (".defined()",):
            return  # every tensor that comes from Python is
        parts = [part for node in message for part in _message_parts(speller, node)]
        requirements.note(walk.paths, text, check_texts.message_of(parts, speller.variables))


def note_if_it_guards(walk: Walk, node: tree.If) -> None:
    """An ``if`` is a check when one of its branches does nothing but raise."""
    if (message := _message_raised_by(node.if_true)) is not None:
        note(walk, negated(node.condition), message)
    elif (message := _message_raised_by(node.if_false)) is not None:
        note(walk, node.condition, message)


def note_call_of_torchs(walk: Walk, call: Call) -> None:
    """Note a check such as ``checkAllSameGPU(caller, {a, b})``. Any other call is ignored."""
    name, given = call.name.replace("checkAll", "check"), call.values[1:]
    if name not in _ON_EACH and name not in _ON_ALL:
        return
    values = [
        one for value in given for one in (value.values if isinstance(value, Items) else [value])
    ]
    texts = [requirements.text_of(walk.paths, value) for value in values]
    tensors = [
        text
        for text, value in zip(texts, values, strict=True)
        if text and isinstance(value, Tensor)
    ]
    numbers = [str(value) for value in values if isinstance(value, int)]
    if name in _ON_ALL and len(tensors) > 1:
        attribute, rule = _ON_ALL[name]
        first, *others = tensors
        equalities = ((*first, attribute, " == ", *other, attribute) for other in others)
        message = (*check_texts.joined(", ", tensors[:-1]), " and ", *tensors[-1], rule)
        requirements.note(walk.paths, check_texts.joined(" && ", equalities), message)
    elif name in _ON_EACH and len(numbers) == _ON_EACH[name].count("{}"):
        for tensor in tensors:
            requirements.note(walk.paths, (*tensor, _ON_EACH[name].format(*numbers)), ())


def remember(walk: Walk, value: Unknown, computed_from: tree.Node) -> None:
    """Let a later check of a variable such as ``head_size`` show what it was computed from."""
    with suppress(NotAboutArguments):
        requirements.remember(walk.paths, value, Speller(walk).operand(computed_from))


def _message_raised_by(statement: tree.Node | None) -> Sequence[tree.Node] | None:
    """The parts of the message, or None if *statement* may do anything but raise."""
    match statement:
        case tree.Block():
            statements = statement.body.parsed(statements_in)
            is_straight = all(
                isinstance(one, (tree.Variable, tree.Binary)) for one in statements[:-1]
            )
            return _message_raised_by(statements[-1]) if statements and is_straight else None
        case tree.Unary(operator="throw", operand=tree.Call() as error):
            return error.given.parsed(arguments_of)
        case tree.Call(callee=tree.Name(last=macro)) if macro.isupper():
            arguments = statement.given.parsed(arguments_of)
            if macro in ALWAYS_FAILS:
                return arguments[ALWAYS_FAILS[macro] :]
            is_check = "TORCH_CHECK" in macro or macro.startswith("AT_ASSERT")
            if is_check and len(arguments) > 1 and _is_false(arguments[0]):
                return arguments[1:]
    return None


def _is_false(node: tree.Node) -> bool:
    return isinstance(node, tree.Literal) and not node.value


def _message_parts(speller: Speller, node: tree.Node) -> Iterator[str | None]:
    """The texts that a message is joined from, with None for what only run time knows."""
    match node:
        case tree.Literal():
            # A macro may have quoted `bias.value()`, which is `bias` to a caller.
            text, *rest = _PLACEHOLDER.split(str(node.value).replace(".value()", ""))
            yield from (text, None) if rest else (text,)
        case tree.Binary(operator="+"):
            yield from _message_parts(speller, node.left)
            yield from _message_parts(speller, node.right)
        case tree.Call(callee=tree.Name(last=name)) if name in _JOINS_TEXTS:
            for argument in node.given.parsed(arguments_of):
                yield from _message_parts(speller, argument)
        case _:
            value = speller.constant(node)
            yield None if value is None else str(value)
