"""Which of ATen's code can refuse no dtype, so that walking it would show nothing.

Most of ATen is loops over elements. Such code is *blind* if neither it nor anything that it calls
has a word with which a dtype is asked for or refused. Only the text is searched, which is far
quicker than parsing it.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterator
from functools import cache
from typing import NamedTuple

from sphinxext_opdocs.analysis.cpp.functions import Functions
from sphinxext_opdocs.analysis.cpp.outline import Span
from sphinxext_opdocs.analysis.cpp.syntax import tree
from sphinxext_opdocs.analysis.cpp.syntax.groups import CLOSERS, Group, Items
from sphinxext_opdocs.analysis.cpp.tokens import COMMENT, LITERAL

#: The namespace of ``Vectorized`` and its functions, which are arithmetic.
VECTOR_NAMESPACE = "vec"

_NO_CODE = re.compile(rf"{COMMENT}|{LITERAL}", re.DOTALL)
#: A name that is called or given template arguments, unless it is the standard library's.
_USED_NAME = re.compile(
    r"\b(?:std|vec) ?:: ?\w+|(\. ?|-> ?)?\b(?:(\w+) ?(?:<[^;(){}]*>)? ?(?:[({]|::))"
)
#: With these, code can fail for one element type, even if it has only pointers and numbers.
_REFUSES = re.compile(
    r"\bthrow\b|AT_ERROR|THROW_ERROR|DISPATCH_|(?:CHECK|ASSERT)\w* ?\(\s*(?:false|0)\b"
)
#: With these, code that has tensors learns of their dtypes, or stores the tensors elsewhere.
_LOOKS_AT_TENSORS = re.compile(
    r"scalar_type|dtype\b|\boptions ?\(|is_(?:floating_point|complex) ?\("
    r"|(?:data_ptr|accessor\d*) ?<"
    r"|TensorIterator(?:Config| ?::)|check\w*Type|is_(?:cuda|cpu|mps|xpu)\b|device_type|_back ?\("
)
_CHECKS = re.compile(r"TORCH_CHECK")
_MAX_TEXTS = 150


class _Facts(NamedTuple):
    """About one text, without what it calls."""

    refuses: bool
    looks_at_tensors: bool
    has_checks: bool
    names: tuple[str, ...]


class BlindCode:
    def __init__(
        self,
        functions: Functions,
        is_stub: Callable[[str], object],
        is_computing_operator: Callable[[str], bool],
        is_modelled: Callable[[str], bool],
    ) -> None:
        self._project = functions.project
        self._index = functions.index
        self._is_stub = is_stub
        self._is_computing_operator = is_computing_operator
        self._is_modelled = cache(is_modelled)
        cached = self._project.memo.cached
        self._facts = cached(self._find_facts)
        self._texts_behind = cached(self._find_texts_behind)
        #: ``is_blind(code, file, has_tensors)`` for a function or a loop.
        self.is_blind = cached(self._is_blind)

    def _is_blind(self, code: tree.Node, file: str, has_tensors: bool) -> bool:
        # A function that checks its tensors is walked for the requirements that it gives.
        if has_tensors and isinstance(code, tree.Function) and self._facts(code).has_checks:
            return False
        seen: set[Hashable] = {code}
        waiting: list[Hashable] = [code]
        while waiting:
            text = waiting.pop()
            facts = self._facts(text)
            if facts.refuses or (has_tensors and facts.looks_at_tensors) or len(seen) > _MAX_TEXTS:
                return False
            for name in facts.names:
                behind = self._texts_behind(name, text.file if isinstance(text, Span) else file)
                waiting += [one for one in behind if one not in seen]
                seen.update(behind)
        return True

    def _find_facts(self, code: Span | str | tree.Node) -> _Facts:
        """*code* is a place in a file, the name of a macro, or parsed code."""
        text = _NO_CODE.sub(" ", self._text_of(code))
        uses = set(_USED_NAME.findall(text))
        names = {name for _, name in uses if name}
        functions = [name for dot, name in uses if name and not dot and not self._is_modelled(name)]
        return _Facts(
            refuses=bool(_REFUSES.search(text)) or any(map(self._is_stub, functions)),
            looks_at_tensors=bool(_LOOKS_AT_TENSORS.search(text))
            or any(map(self._is_computing_operator, names)),
            has_checks=bool(_CHECKS.search(text)),
            names=tuple(sorted(functions)),
        )

    def _text_of(self, code: Span | str | tree.Node) -> str:
        if isinstance(code, Span):
            return self._project.memo.text(code.file)[code.start : code.end]
        if isinstance(code, str):
            return self._project.macros().all_bodies(code)
        if isinstance(code, tree.Function):
            groups = [code.body, *(given for _, given in code.initialisers)]
            return " ".join(_in_full(group.items) for group in groups if group)
        if isinstance(code, tree.Class):
            return _in_full(code.body.items)
        return _in_full(code.items) if isinstance(code, (tree.Loop, tree.RangeLoop)) else ""

    def _find_texts_behind(self, name: str, file: str) -> tuple[Span | str, ...]:
        if name.isupper() and name in self._project.macros().definitions:
            return (name,)
        # A method may call another of its class, which no lookup by name finds.
        members = [one.span for one in self._index.functions_in(name, file) if one.is_member]
        return (*members, *(self._definitions(name, file) if self._index.is_declared(name) else ()))

    def _definitions(self, name: str, file: str) -> Iterator[Span]:
        visible = self._index.visible(name, file)
        is_only_declared = any(one.name and not one.has_body for one in visible)
        for place in (*visible, *(self._index.public(name) if is_only_declared else ())):
            if VECTOR_NAMESPACE not in place.scopes:
                yield place.span


def _in_full(items: Items) -> str:
    return " ".join(item if isinstance(item, str) else item.parsed(_bracketed) for item in items)


def _bracketed(group: Group) -> str:
    return f"{group.bracket} {_in_full(group.items)} {CLOSERS[group.bracket]}"
