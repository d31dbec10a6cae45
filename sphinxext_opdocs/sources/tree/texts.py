"""The prose that a project has written about an operator elsewhere than at its definition."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from sphinxext_opdocs.model import Overload, Prose
from sphinxext_opdocs.prose.docstrings import Napoleon, from_docstring
from sphinxext_opdocs.prose.judging import is_prose
from sphinxext_opdocs.sources.common.registry import Definition, Kernel
from sphinxext_opdocs.sources.cpp import comments
from sphinxext_opdocs.sources.cpp.functions import Functions, path_of
from sphinxext_opdocs.sources.cpp.tokens import Token
from sphinxext_opdocs.sources.pysource.library_api import Docstring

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

    def described(self, definition: Definition, kernels: list[Kernel]) -> Definition:
        """With the first text that is prose, of those that were written most nearly for it."""
        found = (p for p in self._candidates(definition, kernels) if is_prose(p, definition.name))
        return replace(definition, prose=next(found, definition.prose))

    def _candidates(self, definition: Definition, kernels: list[Kernel]) -> Iterator[Prose | None]:
        name, overload = definition.name, definition.overload
        if attached := self._docstrings.get((definition.namespace, definition.full_name)):
            yield from_docstring(attached.text, name, attached.location, self._napoleon)
        yield definition.prose
        for kernel in sorted(
            kernels, key=lambda kernel: (kernel.key == "Meta", kernel.key[:4] != "Comp", kernel.key)
        ):
            if isinstance(kernel.function, Docstring):
                text, location = kernel.function
                is_for_tracing = kernel.key in ("Meta", "Autograd")
                if not (is_for_tracing and _ABOUT_TRACING.search(text.strip().partition("\n")[0])):
                    yield from_docstring(text, name, location, self._napoleon)
            elif kernel.function and kernel.key != "Meta":
                yield from self._doxygen(kernel.function, name, overload)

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
