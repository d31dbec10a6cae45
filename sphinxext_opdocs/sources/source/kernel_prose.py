"""The prose that a project has written about an operator elsewhere than at its definition."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from sphinxext_opdocs.analysis.cpp import comments
from sphinxext_opdocs.analysis.cpp.functions import Functions, qualified_name
from sphinxext_opdocs.analysis.cpp.outline import CppName
from sphinxext_opdocs.analysis.cpp.tokens import Token
from sphinxext_opdocs.analysis.python.torch_library import Docstring
from sphinxext_opdocs.analysis.registry import Kernel, OperatorDefinition
from sphinxext_opdocs.model import Overload, Prose
from sphinxext_opdocs.prose.docstrings import NapoleonSettings, from_docstring
from sphinxext_opdocs.prose.prose_detection import is_prose

#: Words that show a docstring to be about a fake or backward kernel, and not about the operator.
_ABOUT_TRACING = re.compile(r"(?i)\b(fake|meta|abstract|shapes?|backward|gradients?)\b")


class ProseFinder:
    """Chooses an operator's description from the comments and docstrings in a project."""

    def __init__(
        self,
        functions: Functions,
        docstrings: Mapping[tuple[str, str], Docstring],
        napoleon: NapoleonSettings,
    ) -> None:
        """*docstrings* are those that Python code attaches, by namespace and full name."""
        self._functions = functions
        self._docstrings = docstrings
        self._napoleon = napoleon

    def best_prose(self, definition: OperatorDefinition, kernels: list[Kernel]) -> Prose | None:
        """The first candidate that is real prose, else whatever the definition has."""
        for candidate in self._candidates(definition, kernels):
            if is_prose(candidate, definition.name):
                return candidate
        return definition.prose

    def _candidates(
        self, definition: OperatorDefinition, kernels: list[Kernel]
    ) -> Iterator[Prose | None]:
        """A docstring attached to the operator, then the definition's text, then the kernels'."""
        attached = self._docstrings.get((definition.namespace, definition.full_name))
        if attached:
            yield from_docstring(attached.text, definition.name, attached.location, self._napoleon)
        yield definition.prose
        of_kernels: list[Prose] = []
        for kernel in kernels:
            of_kernels += self._of_kernel(kernel, definition)
        # The longest comes first, because a stub for one device says less than the real kernel.
        yield from sorted(of_kernels, key=_length, reverse=True)

    def _of_kernel(self, kernel: Kernel, definition: OperatorDefinition) -> Iterator[Prose]:
        if isinstance(kernel.function, Docstring):
            text, location = kernel.function.text, kernel.function.location
            first_line = text.strip().partition("\n")[0]
            if kernel.key in ("Meta", "Autograd") and _ABOUT_TRACING.search(first_line):
                return
            if prose := from_docstring(text, definition.name, location, self._napoleon):
                yield prose
        elif kernel.function and kernel.key != "Meta":
            yield from self._doxygen(kernel.function, definition.name, definition.overload)

    def _doxygen(self, tokens: list[Token], name: str, overload: Overload) -> Iterator[Prose]:
        """The Doxygen comments above the C++ function that *tokens* name, and its declarations."""
        names, file, count = qualified_name(tokens), tokens[0].file, len(overload.arguments)
        defined = self._functions.defined(names, file, count)
        for function in self._functions.named(names, file, count):
            first = self._functions.first_token(function)
            is_another_function = function.has_body and function != defined
            if is_another_function or not first.has_doxygen:
                continue
            if prose := comments.prose_of(first.comment, name, first.location):
                yield self._with_schema_names(prose, function, overload)

    def _with_schema_names(self, prose: Prose, function: CppName, overload: Overload) -> Prose:
        """Rename the described arguments. They are passed by position, so C++ names may differ."""
        pairs = zip(self._functions.parameters(function), overload.arguments, strict=False)
        schema_names = {parameter.name: argument.name for parameter, argument in pairs}
        texts = [
            replace(text, name=schema_names.get(text.name, text.name)) for text in prose.arguments
        ]
        return replace(prose, arguments=tuple(texts))


def _length(prose: Prose) -> int:
    return len(prose.text) + sum(len(argument.text) for argument in prose.arguments)
