"""The prose that a project has written about an operator elsewhere than at its definition."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from sphinxext_opdocs.analysis.cpp import comments
from sphinxext_opdocs.analysis.cpp.functions import Functions, path_of
from sphinxext_opdocs.analysis.cpp.tokens import Token
from sphinxext_opdocs.analysis.python.torch_library import Docstring
from sphinxext_opdocs.analysis.registry import Kernel, OperatorDefinition
from sphinxext_opdocs.model import Overload, Prose
from sphinxext_opdocs.prose.docstrings import Napoleon, from_docstring
from sphinxext_opdocs.prose.prose_detection import is_prose

_ABOUT_TRACING = re.compile(r"(?i)\b(fake|meta|abstract|shapes?|backward|gradients?)\b")


class Texts:
    def __init__(
        self,
        functions: Functions,
        docstrings: Mapping[tuple[str, str], Docstring],
        napoleon: Napoleon,
    ) -> None:
        self._functions = functions
        self._docstrings = docstrings
        self._napoleon = napoleon

    def described(
        self, definition: OperatorDefinition, kernels: list[Kernel]
    ) -> OperatorDefinition:
        """With the first text that is prose, of those that were written most nearly for it."""
        found = (p for p in self._candidates(definition, kernels) if is_prose(p, definition.name))
        return replace(definition, prose=next(found, definition.prose))

    def _candidates(
        self, definition: OperatorDefinition, kernels: list[Kernel]
    ) -> Iterator[Prose | None]:
        name = definition.name
        if attached := self._docstrings.get((definition.namespace, definition.full_name)):
            yield from_docstring(attached.text, name, attached.location, self._napoleon)
        yield definition.prose
        # A stub for one device says less than the real kernel.
        of_kernels = (prose for kernel in kernels for prose in self._of_kernel(kernel, definition))
        yield from sorted(filter(None, of_kernels), key=_length, reverse=True)

    def _of_kernel(self, kernel: Kernel, definition: OperatorDefinition) -> Iterator[Prose | None]:
        if isinstance(kernel.function, Docstring):
            text, location = kernel.function
            is_for_tracing = kernel.key in ("Meta", "Autograd")
            if not (is_for_tracing and _ABOUT_TRACING.search(text.strip().partition("\n")[0])):
                yield from_docstring(text, definition.name, location, self._napoleon)
        elif kernel.function and kernel.key != "Meta":
            yield from self._doxygen(kernel.function, definition.name, definition.overload)

    def _doxygen(self, tokens: list[Token], name: str, overload: Overload) -> Iterator[Prose]:
        path, file, count = path_of(tokens), tokens[0].file, len(overload.arguments)
        defined = self._functions.defined(path, file, count)
        for function in self._functions.named(path, file, count):
            first = self._functions.first_token(function)
            if not first.has_doxygen or (function.has_body and function != defined):
                continue
            if prose := comments.prose_of(first.comment, name, first.location):
                # The dispatcher passes arguments by position, so C++ may name them otherwise.
                own = (parameter.name for parameter in self._functions.parameters(function))
                names = dict(zip(own, (a.name for a in overload.arguments), strict=False))
                texts = (replace(a, name=names.get(a.name, a.name)) for a in prose.arguments)
                yield replace(prose, arguments=tuple(texts))


def _length(prose: Prose) -> int:
    return len(prose.text) + sum(len(argument.text) for argument in prose.arguments)
