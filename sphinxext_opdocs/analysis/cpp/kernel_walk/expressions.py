"""Following an expression: what it is, and what it demands of the dtypes."""

from __future__ import annotations

import abc

from sphinxext_opdocs.analysis.cpp.kernel_walk import dtype_spellings, torch_calls
from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import (
    SIZE,
    CppCall,
    DispatcherHandle,
    Lambda,
    Value,
)
from sphinxext_opdocs.analysis.cpp.kernel_walk.syntax import (
    Group,
    Items,
    after_template_arguments,
    group_at,
    last_word,
    split,
    word_at,
    words_in,
)
from sphinxext_opdocs.analysis.kernels.dtype_facts import SymbolicDtype
from sphinxext_opdocs.analysis.kernels.flow import Flow, joined_value
from sphinxext_opdocs.model import Location

#: The methods whose result depends on a tensor's dtype.
_INSPECTS_DTYPE = frozenset(
    ["scalar_type", "dtype", "type", "element_size", "itemsize", "is_complex", "is_signed"]
)
#: In front of a lone operand, these leave its dtype as it is.
_HARMLESS_PREFIXES = frozenset(["*", "&", "::"])
#: With one of these, a size gives a size again.
_SIZE_ARITHMETIC = frozenset("*+-")


class Expressions(abc.ABC):
    """The part of the walker that evaluates expressions.

    Evaluating may change the *flow* that it is given, as ``x.data_ptr<float>()`` does. A private
    method that takes an *index* reads the items from there, and returns a value and the next index.
    """

    def __init__(self) -> None:
        #: The line of the call or condition that was reached last.
        self.place = Location("")
        #: The arguments whose dtype the code has looked at, in order. A condition that is not
        #: understood casts doubt on those that it adds.
        self.inspected: list[str] = []

    @abc.abstractmethod
    def branch(self, condition: Items, flow: Flow) -> tuple[Flow, Flow]:
        """The flow in which *condition* holds, and the one in which it does not."""

    @abc.abstractmethod
    def call_named(self, names: list[str], templates: Items, given: Group, flow: Flow) -> Value:
        """Call the function or macro with a qualified name. The arguments are not yet evaluated."""

    @abc.abstractmethod
    def call_value(self, callee: Lambda | DispatcherHandle, call: CppCall, flow: Flow) -> Value:
        """Call a lambda, or an operator through the dispatcher."""

    def value(self, items: Items, flow: Flow) -> Value:
        """Evaluate each operand in turn. The result of most operators is unknown."""
        if "?" in items:
            return self._conditional(items, flow)
        if "&&" in items or "||" in items:
            flow.join(self.branch(items, flow))
            return None
        operands: list[Value] = []
        operators: set[str] = set()
        index = 0
        while index < len(items) and not flow.is_dead:
            item = items[index]
            # An operand starts with a bracket, a name, a number or a string.
            if isinstance(item, Group) or item[0].isalnum() or item[0] in '_"':
                operand, index = self._primary(items, index, flow)
                operand, index = self._postfix(operand, items, index, flow)
                operands.append(operand)
            else:
                operators.add(item)
                index += 1
        if len(operands) == 1 and operators <= _HARMLESS_PREFIXES:
            return operands[0]
        if SIZE in operands and operators <= _SIZE_ARITHMETIC:
            return SIZE
        return None

    def values(self, items: Items, flow: Flow) -> list[Value]:
        """Evaluate expressions that are separated by commas."""
        return [self.value(part, flow) for part in split(items, ",")]

    def types(self, items: Items, flow: Flow) -> list[Value]:
        """Evaluate template arguments that are separated by commas."""
        return [self.type(part, flow) for part in split(items, ",")]

    def type(self, items: Items, flow: Flow) -> Value:
        """Evaluate a C++ type, a dtype's constant, or an alias such as ``scalar_t``."""
        words = [word for word in words_in(items) if word not in ("const", "typename")]
        dtype = dtype_spellings.dtype_of_type(words) or dtype_spellings.dtype_of_constant(words)
        if dtype:
            return SymbolicDtype(among=frozenset([dtype]))
        return flow.variables.get(words[0]) if len(words) == 1 else None

    def _conditional(self, items: Items, flow: Flow) -> Value:
        """Evaluate ``condition ? one : other``."""
        question_mark = items.index("?")
        colon = _matching_colon(items, question_mark)
        holds, fails = self.branch(items[:question_mark], flow)
        sides = [(items[question_mark + 1 : colon], holds), (items[colon + 1 :], fails)]
        results = []
        for side, side_flow in sides:
            if not side_flow.is_dead:
                results.append((self.value(side, side_flow), side_flow))
        flow.join([holds, fails])
        result: Value = joined_value(results)
        return result

    def _primary(self, items: Items, index: int, flow: Flow) -> tuple[Value, int]:
        """Evaluate the start of an operand: a string, a name, a lambda or brackets."""
        item = items[index]
        if isinstance(item, str):
            if item[0] == '"':
                return item, index + 1
            return self._name(item, items, index, flow)
        if item.opener.text == "[":
            return self._lambda(items, index, flow)
        inner_values = self.values(item.items, flow)
        if item.opener.text == "{":
            return inner_values, index + 1
        last_value = inner_values[-1] if inner_values else None
        return last_value, index + 1

    def _name(self, word: str, items: Items, index: int, flow: Flow) -> tuple[Value, int]:
        """Evaluate a variable, a constant or a function call that starts with *word*."""
        following = items[index + 1] if index + 1 < len(items) else ""
        is_bare_name = isinstance(following, str) and following not in ("::", "<")
        if is_bare_name and word[0] != "k":  # the usual case, since only kHalf and its like differ
            return flow.variables.get(word), index + 1

        names, templates, end = _qualified_name(items, index)
        variable = flow.variables.get(word) if len(names) == 1 else None
        if given := group_at(items, end, "("):
            self.place = given.opener.location
            if not isinstance(variable, Lambda):
                return self.call_named(names, templates, given, flow), end + 1
            types, arguments = self.types(templates, flow), self.values(given.items, flow)
            call = CppCall("", types, arguments, self.place)
            return self.call_value(variable, call, flow), end + 1
        if "CppTypeToScalarType" in names:
            return self.type(templates, flow), end
        dtype = dtype_spellings.dtype_of_constant(names)
        if dtype and not variable:
            return SymbolicDtype(among=frozenset([dtype])), end
        return variable, end

    def _lambda(self, items: Items, index: int, flow: Flow) -> tuple[Value, int]:
        """Read ``[captures]<templates>(parameters) {body}``. The body is not walked yet."""
        for body_index in range(index, len(items)):
            if body := group_at(items, body_index, "{"):
                break
        else:
            return None, index + 1  # an attribute, such as [[maybe_unused]]
        after_templates = after_template_arguments(items, index + 1)
        templates = _declared_names(items[index + 2 : after_templates - 1])
        parentheses = group_at(items, after_templates, "(")
        parameters = _declared_names(parentheses.items) if parentheses else []
        return Lambda(templates, parameters, body, dict(flow.variables)), body_index + 1

    def _postfix(self, value: Value, items: Items, index: int, flow: Flow) -> tuple[Value, int]:
        """Apply the members, subscripts and calls that follow *value*."""
        while index < len(items):
            item = items[index]
            if item in (".", "->") and index + 1 < len(items):
                value, index = self._member(value, items, index + 1, flow)
            elif isinstance(item, Group) and item.opener.text == "[":
                self.values(item.items, flow)
                # An item of a list of tensors or sizes, or a row of a tensor, is like the whole.
                if not isinstance(value, SymbolicDtype) and value != SIZE:
                    value = None
                index += 1
            elif isinstance(item, Group) and isinstance(value, Lambda):
                call = CppCall("", [], self.values(item.items, flow), self.place)
                value = self.call_value(value, call, flow)
                index += 1
            else:
                break
        return value, index

    def _member(self, owner: Value, items: Items, index: int, flow: Flow) -> tuple[Value, int]:
        """Evaluate the method call behind a dot. The value of a field is unknown."""
        if items[index] == "template" and index + 1 < len(items):
            index += 1
        name = word_at(items, index)
        if name == "operator":
            index += 1  # the parentheses of `operator()` belong to its name
        end = after_template_arguments(items, index + 1)
        given = group_at(items, end, "(")
        if not given:
            return None, index + 1
        place = given.opener.location
        self.place = place
        templates = self.types(items[index + 2 : end - 1], flow)
        call = CppCall(name, templates, self.values(given.items, flow), place)
        return self._call_method(owner, call, given, flow), end + 1

    def _call_method(self, owner: Value, call: CppCall, given: Group, flow: Flow) -> Value:
        if call.name == "findSchemaOrThrow":
            literals = [value.strip('"') for value in call.arguments if isinstance(value, str)]
            if len(literals) == len(call.arguments):  # the name, and the overload's name or ""
                return DispatcherHandle(".".join(literals).rstrip("."))
        if isinstance(owner, (Lambda, DispatcherHandle)):
            return owner if call.name == "typed" else self.call_value(owner, call, flow)
        if isinstance(owner, SymbolicDtype) and owner.argument and call.name in _INSPECTS_DTYPE:
            self.inspected.append(owner.argument)
        if call.name == "value_or" and last_word(given.items) == "Tensor":
            # optional.value_or(Tensor()) is the same tensor, or an undefined one.
            return owner._replace(is_tensor=True) if isinstance(owner, SymbolicDtype) else None
        return torch_calls.call_method(owner, call, flow)


def _matching_colon(items: Items, question_mark: int) -> int:
    """The index of the colon that belongs to a question mark, or the last index if none does."""
    depth = 0
    for index in range(question_mark, len(items)):
        if items[index] == "?":
            depth += 1
        elif items[index] == ":":
            depth -= 1
            if depth == 0:
                return index
    return len(items) - 1


def _qualified_name(items: Items, index: int) -> tuple[list[str], Items, int]:
    """Read ``a<int>::b<T>``: its names, its last template arguments, and the index behind it."""
    names: list[str] = []
    templates: Items = []
    while True:
        names.append(word_at(items, index))
        end = after_template_arguments(items, index + 1)
        templates = items[index + 2 : end - 1] or templates
        if word_at(items, end) != "::" or not word_at(items, end + 1):
            return names, templates, end
        index = end + 1


def _declared_names(parameters: Items) -> list[str]:
    """``["a", "b"]`` for ``int a, float b = 1``."""
    names = []
    for parameter in split(parameters, ","):
        if parameter:
            without_default = split(parameter, "=")[0]
            names.append(last_word(without_default))
    return names
