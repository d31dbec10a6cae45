"""The prose that a project has written about an operator elsewhere than at its definition."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from sphinxext_opdocs.analysis.cpp.function_comments import FunctionComments
from sphinxext_opdocs.analysis.cpp.functions import Functions, qualified_name
from sphinxext_opdocs.analysis.cpp.outline import CppName
from sphinxext_opdocs.analysis.cpp.tokens import Token
from sphinxext_opdocs.analysis.python.torch_library import Docstring
from sphinxext_opdocs.analysis.registry import Kernel, OperatorDefinition
from sphinxext_opdocs.model import Overload, Prose
from sphinxext_opdocs.prose.docstrings import NapoleonSettings
from sphinxext_opdocs.prose.loose_docstrings import from_loose_docstring
from sphinxext_opdocs.prose.prose_detection import is_prose, is_sentence

#: Words that show a docstring to be about a fake or backward kernel, and not about the operator.
_ABOUT_TRACING = re.compile(
    r"(?i)\b(fake\w*|meta|abstract|shapes?|backward|gradients?|autograd"
    r"|compil\w+|export\w*|trac(e[dr]?|ing)|dynamo|inductor|opcheck|symbolic"
    r"|regist\w+|needed|required|stub|dummy|placeholder|empty|allocat\w+|no-?op)\b"
)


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
        self._comments = FunctionComments(functions)
        self._docstrings = docstrings
        self._napoleon = napoleon

    def best_prose(self, definition: OperatorDefinition, kernels: list[Kernel]) -> Prose | None:
        """The first candidate that is real prose, else whatever the definition has."""
        if definition.is_bound:
            return self._of_bound_function(definition)
        for candidate in self._candidates(definition, kernels):
            if is_prose(candidate, definition.name):
                return candidate
        return definition.prose

    def _of_bound_function(self, definition: OperatorDefinition) -> Prose | None:
        """The binding's docstring, unless it is only a title and the C++ function has a comment.

        A docstring that only repeats the name is left out.
        """
        own = definition.prose if is_prose(definition.prose, definition.name) else None
        comment = max(self._of_declarations(definition), key=_length, default=None)
        if own is None or comment is None:
            return own or comment
        says_more = bool(comment.text) and is_sentence(comment) and _length(comment) > _length(own)
        if says_more and not is_sentence(own):
            return comment
        arguments, returns = own.arguments or comment.arguments, own.returns or comment.returns
        return replace(own, arguments=arguments, returns=returns)

    def _of_declarations(self, definition: OperatorDefinition) -> Iterator[Prose]:
        """The comments of the function that the definition has its signature from."""
        for function in definition.declarations:
            for prose in self._comments.proses(function, definition.name, looks_further=True):
                yield self._with_schema_names(
                    prose, function, definition.overload, is_source_of_signature=True
                )

    def _candidates(
        self, definition: OperatorDefinition, kernels: list[Kernel]
    ) -> Iterator[Prose | None]:
        """A docstring attached to the operator, then the definition's text, then the kernels'."""
        attached = self._docstrings.get((definition.namespace, definition.full_name))
        if not attached and definition.overload.condition:
            # Python knows nothing of the name that one build's schema has got.
            attached = self._docstrings.get((definition.namespace, definition.name))
        if attached:
            yield self._of_docstring(attached, definition)
        yield definition.prose
        of_kernels = list(self._of_declarations(definition))
        for kernel in kernels:
            of_kernels += self._of_kernel(kernel, definition)
        # The longest comes first, because a stub for one device says less than the real kernel.
        yield from sorted(of_kernels, key=_length, reverse=True)

    def _of_kernel(self, kernel: Kernel, definition: OperatorDefinition) -> Iterator[Prose]:
        if isinstance(kernel.function, Docstring):
            opening = kernel.function.text.strip().partition("\n\n")[0]
            if kernel.key in ("Meta", "Autograd") and _ABOUT_TRACING.search(opening):
                return
            if prose := self._of_docstring(kernel.function, definition):
                yield prose
        elif kernel.function and kernel.key != "Meta":
            yield from self._of_function(kernel.function, definition.name, definition.overload)

    def _of_docstring(self, docstring: Docstring, definition: OperatorDefinition) -> Prose | None:
        names = [argument.name for argument in definition.overload.arguments]
        return from_loose_docstring(
            docstring.text, definition.name, docstring.location, self._napoleon, names
        )

    def _of_function(self, tokens: list[Token], name: str, overload: Overload) -> Iterator[Prose]:
        """The comments that document the C++ function that *tokens* name, and its declarations."""
        names, file, count = qualified_name(tokens), tokens[0].file, len(overload.arguments)
        defined = self._functions.defined(names, file, count)
        for function in self._functions.named(names, file, count):
            is_another_function = function.has_body and function != defined
            if not is_another_function:
                for prose in self._comments.proses(function, name, looks_further=False):
                    yield self._with_schema_names(prose, function, overload)

    def _with_schema_names(
        self,
        prose: Prose,
        function: CppName,
        overload: Overload,
        *,
        is_source_of_signature: bool = False,
    ) -> Prose:
        """Rename the described arguments. They are passed by position, so C++ names may differ."""
        parameters = self._functions.parameters(function)
        if len(parameters) > len(overload.arguments) and is_source_of_signature:
            parameters = parameters[1:]  # a method's object, or the context of autograd
        pairs = zip(parameters, overload.arguments, strict=False)
        schema_names = {parameter.name: argument.name for parameter, argument in pairs}
        texts = [
            replace(text, name=schema_names.get(text.name, text.name)) for text in prose.arguments
        ]
        return replace(prose, arguments=tuple(texts))


def _length(prose: Prose) -> int:
    return len(prose.text) + sum(len(argument.text) for argument in prose.arguments)
