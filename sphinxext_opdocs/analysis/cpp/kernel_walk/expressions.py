"""Following an expression: what it is, and what it demands of the dtypes."""

from __future__ import annotations

import abc
from dataclasses import dataclass
from typing import Any

from sphinxext_opdocs.analysis.cpp.kernel_walk import dtype_spellings, torch_calls
from sphinxext_opdocs.analysis.cpp.kernel_walk.syntax import (
    Group,
    Items,
    after_template_arguments,
    group_at,
    split,
    words_in,
)
from sphinxext_opdocs.analysis.cpp.kernel_walk.torch_calls import SIZE, CppCall
from sphinxext_opdocs.analysis.kernels.flow import Flow, SymbolicDtype, either
from sphinxext_opdocs.model import Location

_TELLS_OF_DTYPE = frozenset(
    ["scalar_type", "dtype", "type", "element_size", "itemsize", "is_complex", "is_signed"]
)


@dataclass(frozen=True, eq=False)
class Lambda:
    templates: list[str]
    parameters: list[str]
    body: Group
    variables: dict[str, Any]


@dataclass(frozen=True)
class DispatcherHandle:
    """One that the kernel has looked up in the dispatcher, by ``namespace::name.overload``."""

    name: str


class Expressions(abc.ABC):
    def __init__(self) -> None:
        self.place = Location("")
        #: The arguments whose dtype was looked at, in order.
        self.inspected: list[str] = []

    @abc.abstractmethod
    def branch(self, condition: Items, path: Flow) -> tuple[Flow, Flow]:
        """Where it holds, and where it does not."""

    @abc.abstractmethod
    def call_named(self, names: list[str], templates: Items, given: Group, path: Flow) -> Any: ...

    @abc.abstractmethod
    def call_value(self, callee: Lambda | DispatcherHandle, call: CppCall, path: Flow) -> Any: ...

    def value(self, items: Items, path: Flow) -> Any:
        if "?" in items:
            return self._conditional(items, path)
        if "&&" in items or "||" in items:
            path.become(self.branch(items, path))
            return None
        operands, operators, index = [], [], 0
        while index < len(items) and not path.is_dead:
            item = items[index]
            if isinstance(item, Group) or item[0].isalnum() or item[0] in '_"':
                operand, index = self._primary(items, index, path)
                operand, index = self._postfix(operand, items, index, path)
                operands.append(operand)
            else:
                operators.append(item)
                index += 1
        if len(operands) == 1 and set(operators) <= {"*", "&", "::"}:
            return operands[0]
        return SIZE if SIZE in operands and set(operators) <= {"*", "+", "-"} else None

    def values(self, items: Items, path: Flow) -> list[Any]:
        return [self.value(part, path) for part in split(items, ",")]

    def types(self, items: Items, path: Flow) -> list[Any]:
        return [self.type(part, path) for part in split(items, ",")]

    def type(self, items: Items, path: Flow) -> Any:
        words = [word for word in words_in(items) if word not in ("const", "typename")]
        if dtype := dtype_spellings.cpp_type(words) or dtype_spellings.constant(words):
            return SymbolicDtype(among=frozenset([dtype]))
        return path.variables.get(words[0]) if len(words) == 1 else None

    def _conditional(self, items: Items, path: Flow) -> Any:
        start, depth = items.index("?"), 0
        for end in range(start, len(items)):
            depth += (items[end] == "?") - (items[end] == ":")
            if not depth:
                break
        paths = self.branch(items[:start], path)
        sides = zip((items[start + 1 : end], items[end + 1 :]), paths, strict=True)
        results = [(self.value(side, own), own) for side, own in sides if not own.is_dead]
        path.become(paths)
        return either(results)

    def _primary(self, items: Items, index: int, path: Flow) -> tuple[Any, int]:
        item = items[index]
        if isinstance(item, str):
            if item[0] == '"':
                return item, index + 1
            return self._named(items, index, path)
        if item.opener.text == "[":
            return self._lambda(items, index, path)
        found = self.values(item.items, path)
        return (found if item.opener.text == "{" else found[-1] if found else None), index + 1

    def _named(self, items: Items, index: int, path: Flow) -> tuple[Any, int]:
        following = items[index + 1] if index + 1 < len(items) else ""
        if (
            isinstance(following, str)
            and following not in ("::", "<")
            and str(items[index])[0] != "k"
        ):
            return path.variables.get(str(items[index])), index + 1  # the most usual case
        names: list[str] = []
        templates: Items = []
        while True:
            names.append(str(items[index]))
            end = after_template_arguments(items, index + 1)
            templates = items[index + 2 : end - 1] or templates
            if items[end : end + 1] != ["::"] or not words_in(items[end + 1 : end + 2]):
                break
            index = end + 1
        variable = path.variables.get(names[0]) if len(names) == 1 else None
        if given := group_at(items, end, "("):
            self.place = given.opener.location
            if isinstance(variable, Lambda):
                call = CppCall(
                    "", self.types(templates, path), self.values(given.items, path), self.place
                )
                return self.call_value(variable, call, path), end + 1
            return self.call_named(names, templates, given, path), end + 1
        if "CppTypeToScalarType" in names:
            return self.type(templates, path), end
        dtype = dtype_spellings.constant(names)
        return (
            SymbolicDtype(among=frozenset([dtype])) if dtype and not variable else variable
        ), end

    def _lambda(self, items: Items, index: int, path: Flow) -> tuple[Any, int]:
        end = next((n for n in range(index, len(items)) if group_at(items, n, "{")), None)
        if end is None:
            return None, index + 1
        after = after_template_arguments(items, index + 1)
        declared = group_at(items, after, "(")
        templates = _declared_names(items[index + 2 : after - 1])
        parameters = _declared_names(declared.items if declared else [])
        body = group_at(items, end, "{")
        assert body is not None
        return Lambda(templates, parameters, body, dict(path.variables)), end + 1

    def _postfix(self, value: Any, items: Items, index: int, path: Flow) -> tuple[Any, int]:
        while index < len(items):
            item = items[index]
            if item in (".", "->") and index + 1 < len(items):
                value, index = self._member(value, items, index + 1, path)
            elif isinstance(item, Group) and item.opener.text == "[":
                self.values(item.items, path)  # an item of a list, or a row of a tensor
                value, index = (
                    value if isinstance(value, SymbolicDtype) or value == SIZE else None,
                    index + 1,
                )
            elif isinstance(item, Group) and isinstance(value, Lambda):
                call = CppCall("", [], self.values(item.items, path), self.place)
                value, index = self.call_value(value, call, path), index + 1
            else:
                break
        return value, index

    def _member(self, owner: Any, items: Items, index: int, path: Flow) -> tuple[Any, int]:
        index += items[index] == "template" and index + 1 < len(items)
        name = str(items[index])
        index += name == "operator"
        end = after_template_arguments(items, index + 1)
        given = group_at(items, end, "(")
        if not given:
            return None, index + 1
        self.place = place = given.opener.location
        templates = self.types(items[index + 2 : end - 1], path)
        call = CppCall(name, templates, self.values(given.items, path), place)
        if name == "findSchemaOrThrow" and all(isinstance(a, str) for a in call.arguments):
            return DispatcherHandle(
                ".".join(text.strip('"') for text in call.arguments).rstrip(".")
            ), end + 1
        if isinstance(owner, (Lambda, DispatcherHandle)):
            return owner if name == "typed" else self.call_value(owner, call, path), end + 1
        if isinstance(owner, SymbolicDtype) and owner.argument and name in _TELLS_OF_DTYPE:
            self.inspected.append(owner.argument)
        result = torch_calls.method(owner, call, path)
        if name == "value_or" and words_in(given.items)[-1:] == ["Tensor"]:
            result = owner._replace(is_tensor=True) if isinstance(owner, SymbolicDtype) else None
        return result, end + 1


def _declared_names(items: Items) -> list[str]:
    return ["".join(words_in(split(part, "=")[0])[-1:]) for part in split(items, ",") if part]
