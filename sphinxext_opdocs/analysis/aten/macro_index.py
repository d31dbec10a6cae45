"""Where ATen's macros define the parts of structured kernels, and fill dispatch stubs.

Other macros often make both, so no name of them is written anywhere. Each statement that may be
one is expanded as far as its body.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from sphinxext_opdocs.analysis.aten.build_macros import STUB_MACRO
from sphinxext_opdocs.analysis.cpp.call_arguments import arguments_of
from sphinxext_opdocs.analysis.cpp.functions import Functions
from sphinxext_opdocs.analysis.cpp.outline import CppName, Span
from sphinxext_opdocs.analysis.cpp.tokens import Token
from sphinxext_opdocs.analysis.kernels.kernel_choice import DEVICES
from sphinxext_opdocs.support.errors import OpdocsError

_CLASS_PREFIX = "structured_"
_OF_INTEREST = re.compile(rf"{_CLASS_PREFIX}|{STUB_MACRO.pattern}")
_MACRO_CALL = re.compile(r"([A-Z][A-Z_0-9]{3,})\s*\(")
#: The plain ``REGISTER_DISPATCH`` is for the device whose compiler reads the file.
_DEVICES_BY_SUFFIX = {"cu": "CUDA", "cuh": "CUDA", "hip": "HIP", "mm": "MPS"}
_DEVICES_BY_WORD = {device.upper(): device for device in DEVICES} | {"ALL_CPU": "CPU"}


class StubEntry(NamedTuple):
    #: A dispatch key. It is empty where the stub is only declared.
    device: str
    #: They spell the function's name, and have the guards around the registration.
    function: tuple[Token, ...] = ()
    #: The namespace before the stub's name, if one is written. Two stubs may share a name.
    namespace: str = ""


class _InFile(NamedTuple):
    #: Each with its name, such as ``add_Tensor::meta``.
    parts: list[tuple[str, Span]]
    stubs: list[tuple[str, StubEntry]]


class MacroIndex:
    def __init__(self, functions: Functions) -> None:
        self._functions = functions
        self._project = project = functions.project
        self._macros = project.macros().mentioning(_OF_INTEREST)
        parts: dict[str, list[Span]] = {}
        stubs: dict[str, list[StubEntry]] = {}
        for file in project.files_and_headers:
            found = project.memo.get(("ATen's macros", file), partial(self._read, file))
            for name, span in found.parts:
                parts.setdefault(name, []).append(span)
            for name, entry in found.stubs:
                stubs.setdefault(name, []).append(entry)
        lookup = project.memo.lookup
        #: ``structured_part("add_Tensor::meta")`` gives the statements that define it.
        self.structured_part = lookup("structured part", lambda name: parts.get(name, []))
        #: ``stub(name)`` gives its declarations and registrations. It is empty for any other name.
        self.stub = lookup("stub", lambda name: stubs.get(name, []))

    def _uses_in(self, file: str) -> Iterator[re.Match[str]]:
        for use in _MACRO_CALL.finditer(self._project.memo.text(file)):
            if use[1] in self._macros or STUB_MACRO.fullmatch(use[1]):
                yield use

    def _read(self, file: str) -> _InFile:
        found = _InFile([], [])
        spans = (self._project.statement_at(file, use.start()) for use in self._uses_in(file))
        for span in dict.fromkeys(spans):
            # What cannot be expanded is missing from the index, and its rows say so.
            with suppress(OpdocsError):
                tokens = self._functions.head(CppName("", (), span))
                if tokens and tokens[-1].text == "}" and self._closes_namespace(span):
                    span = span._replace(end=span.end - 1)
                found.parts.extend((name, span) for name in dict.fromkeys(_parts_in(tokens)))
                found.stubs.extend(_stubs_in(tokens, file))
        return found

    def _closes_namespace(self, span: Span) -> bool:
        """A macro without a semicolon shares its statement with the brace behind it."""
        braces = [one.text for one in self._project.unexpanded_tokens(span) if one.text in "{}"]
        return braces == ["}"]


def _parts_in(tokens: list[Token]) -> Iterator[str]:
    for owner, _, member in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if member.text in ("meta", "impl") and owner.text.startswith(_CLASS_PREFIX):
            yield f"{owner.text.removeprefix(_CLASS_PREFIX)}::{member.text}"


def is_part(qualifier: tuple[str, ...], function: str, name: str) -> bool:
    """Whether ``qualifier::function`` is the part that the index has under *name*."""
    return bool(qualifier) and f"{qualifier[-1]}::{function}" == _CLASS_PREFIX + name


def _stubs_in(tokens: list[Token], file: str) -> Iterator[tuple[str, StubEntry]]:
    for index, token in enumerate(tokens[:-1]):
        macro = STUB_MACRO.fullmatch(token.text)
        if not macro or tokens[index + 1].text != "(":
            continue
        arguments = arguments_of(tokens, index + 1)
        if not arguments or not all(arguments):
            continue
        if "REGISTER" not in token.text or macro[1] == "NO_CPU":
            yield arguments[-1][-1].text, StubEntry("")
            continue
        name, *rest = arguments
        device = _DEVICES_BY_WORD.get(macro[1], "")
        if macro[1] is None or token.text.startswith("ALSO_"):
            device = _DEVICES_BY_SUFFIX.get(file.rpartition(".")[2], "CPU")
        elif macro[1] == "ARCH" and rest and rest.pop(0)[0].text in ("DEFAULT", "CPU_CAPABILITY"):
            device = "CPU"
        # The commas of template arguments have split the function's name.
        comma = token._replace(text=",")
        function = [one for part in rest for one in (comma, *part)][1:]
        if device and function and function[0].text != "nullptr":
            namespace = name[-3].text if len(name) > 2 else ""
            yield name[-1].text, StubEntry(device, tuple(function), namespace)
