"""A project's own dispatcher: a table from a function and a device to that device's function.

Static objects fill such a table before any call, which a walk through one kernel never sees. So
the table is recognised by the shape of its two macros, whatever they are called::

    void blur_impl(Tensor x, int radius) { DISPATCH(blur_impl, x, radius); }
    REGISTER(blur_impl, CUDA, blur_cuda);
"""

from __future__ import annotations

import re
from typing import NamedTuple

from sphinxext_opdocs.analysis.cpp.functions import Functions
from sphinxext_opdocs.analysis.cpp.outline import Span
from sphinxext_opdocs.analysis.cpp.syntax import tree
from sphinxext_opdocs.analysis.cpp.tokens import Token
from sphinxext_opdocs.analysis.kernels.kernel_choice import DEVICES
from sphinxext_opdocs.model import Location
from sphinxext_opdocs.support.errors import OpdocsError

#: These patterns are for tokens with a space between each two.
_MACRO = r"[A-Z][A-Z_0-9]+"
_REGISTRATION = re.compile(
    rf"{_MACRO} \( (?P<key>\w+) , (?:\w+ :: )*k?(?P<device>{'|'.join(DEVICES)}) , "
    r"(?:& )?(?P<function>\w+) \)"
)


class TableEntry(NamedTuple):
    #: A dispatch key, such as ``CUDA``.
    device: str
    function: str
    place: Location


class DeviceTables:
    def __init__(self, functions: Functions) -> None:
        self._project = functions.project
        self._index = functions.index
        #: ``entries(function, file)`` is empty unless the function only looks itself up in a table.
        self.entries = self._project.memo.cached(self._find_entries)

    def _find_entries(self, function: tree.Function, file: str) -> list[TableEntry]:
        mentions_itself = function.body is not None and function.name in function.body.words
        if not mentions_itself or not self._only_forwards(function, file):
            return []
        entries = []
        for declared in self._index.public(function.name):
            tokens = [] if declared.name else self._tokens(declared.span)
            for match in _REGISTRATION.finditer(_spaced(tokens)):
                if match["key"] == function.name:
                    place = tokens[0].location
                    entries.append(TableEntry(match["device"], match["function"], place))
        return entries

    def _only_forwards(self, function: tree.Function, file: str) -> bool:
        """Whether its body is one macro, which is given its name and its parameters in order."""
        given = " , ".join([function.name, *(parameter.name for parameter in function.parameters)])
        body = re.compile(rf"\) \{{ (return )?{_MACRO} \( {re.escape(given)} \) ; \}}$")
        definitions = [one for one in self._index.functions_in(function.name, file) if one.has_body]
        texts = [_spaced(self._tokens(definition.span)) for definition in definitions]
        return bool(texts) and all(map(body.search, texts))

    def _tokens(self, span: Span) -> list[Token]:
        try:
            return list(self._project.unexpanded_tokens(span))
        except OpdocsError:
            return []


def _spaced(tokens: list[Token]) -> str:
    return " ".join(token.text for token in tokens)
