"""Following a kernel's statements, into the project's functions that it calls."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import zip_longest
from typing import NamedTuple

from sphinxext_opdocs.analysis.cpp.kernel_walk import dtype_spellings, torch_calls
from sphinxext_opdocs.analysis.cpp.kernel_walk.bodies import Bodies, FunctionBody
from sphinxext_opdocs.analysis.cpp.kernel_walk.branching import Conditions
from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import (
    CppCall,
    DispatcherHandle,
    Lambda,
    StoredCondition,
    Value,
)
from sphinxext_opdocs.analysis.cpp.kernel_walk.dtype_spellings import Case, Dispatch
from sphinxext_opdocs.analysis.cpp.kernel_walk.syntax import (
    Group,
    Items,
    Statement,
    group_at,
    last_word,
    shape_of,
    split,
    word_at,
    words_in,
)
from sphinxext_opdocs.analysis.kernels.dtype_facts import EVERY_DTYPE, SymbolicDtype
from sphinxext_opdocs.analysis.kernels.flow import Flow, Link, joined_value
from sphinxext_opdocs.model import Location
from sphinxext_opdocs.support.errors import OpdocsError

#: The macros that throw unless their first argument is true.
_CHECK = re.compile(
    r"(STD_)?TORCH_CHECK(_(TYPE|VALUE|INDEX|NOT_IMPLEMENTED))?"
    r"|AT_(CHECK|ASSERTM?)|TORCH_INTERNAL_ASSERT"
)
_COMPARING_CHECKS = {"TORCH_CHECK_EQ": "==", "TORCH_CHECK_NE": "!="}
_ALWAYS_FAILS = ("AT_ERROR", "C10_THROW_ERROR", "abort")
_NEVER_EVALUATES = ("sizeof", "decltype")
_THIRD_PARTY_NAMESPACES = ("at", "c10", "torch", "std", "cub", "thrust")
#: An assigned expression with one of these words is a condition.
_CONDITION_WORDS = frozenset(["==", "!=", "&&", "||", "!", "has_value", "defined"])
_MAX_NESTED_CALLS = 12
_MAX_STEPS = 20_000

#: The flows that have jumped out of a function, a loop or a switch, each after what it returned.
_Exits = list[tuple[Value, Flow]]


class _Outcome(NamedTuple):
    """How a walk through a function's body ended."""

    flow: Flow
    result: Value
    #: The arguments whose dtype the body looked at.
    inspected: list[str]


class Walker(Conditions):
    """Walks one kernel for one device. It raises ``OpdocsError`` if the code cannot be followed."""

    def __init__(
        self,
        bodies: Bodies,
        device: str,
        serves_every_device: bool,
        kernel_of: Callable[[str], list[FunctionBody]],
    ) -> None:
        """*kernel_of* gives another operator's kernel for *device*, in each build."""
        super().__init__(device, serves_every_device)
        self._bodies = bodies
        self._kernel_of = kernel_of
        #: One entry for each function that is being walked. The innermost is last.
        self._returns: list[_Exits] = []
        #: Likewise for each loop or switch in the innermost function.
        self._breaks: list[_Exits] = []
        self._steps = 0
        self._outcomes: dict[object, _Outcome] = {}
        #: The pairs of arguments that had the same dtype in any branch.
        self.links: set[Link] = set()
        #: Whether the kernel has called another operator through the dispatcher.
        self.has_redispatched = False

    # Calls

    def enter(self, builds: list[FunctionBody], call: CppCall, flow: Flow) -> Value:
        """Walk each build of a function. A dtype stays named only if every build names it."""
        results = []
        for body in builds:
            arguments = [None, *call.arguments] if body.takes_context else call.arguments
            function = Lambda(body.template_parameters, body.parameters, body.block, {})
            end = flow.fork()
            results.append((self._run(function, call._replace(arguments=arguments), end), end))
        living_ends = [end for _, end in results if not end.is_dead]
        flow.join(living_ends)
        for end in living_ends:
            for name, fact in flow.facts.items():
                flow.facts[name] = fact._replace(named=fact.named & end.facts[name].named)
        result: Value = joined_value(results)
        return result

    def call_value(self, callee: Lambda | DispatcherHandle, call: CppCall, flow: Flow) -> Value:
        if isinstance(callee, Lambda):
            return self._run(callee, call, flow)
        builds = self._kernel_of(callee.name) if call.name == "call" else []
        if not builds:
            return None
        self.has_redispatched = True
        return self.enter(builds, call._replace(templates=[]), flow)

    def call_named(self, names: list[str], templates: Items, given: Group, flow: Flow) -> Value:
        name, place = names[-1], self.place
        arguments = split(given.items, ",")
        dispatch = dtype_spellings.parse_dispatch(name, arguments) if "_DISPATCH_" in name else None
        if name in _ALWAYS_FAILS:
            flow.is_dead = True
        elif _CHECK.fullmatch(name) and arguments:
            self._require(arguments[0], flow)
        elif name in _COMPARING_CHECKS and len(arguments) == 2:
            left, right = arguments
            self._require([*left, _COMPARING_CHECKS[name], *right], flow)
        elif dispatch:
            self._dispatch(dispatch, flow)
        elif name not in _NEVER_EVALUATES:
            values = [self.value(argument, flow) for argument in arguments]
            call = CppCall(name, self.types(templates, flow), values, place)
            return self._call_function(names, call, flow)
        return None

    def _require(self, condition: Items, flow: Flow) -> None:
        """Keep only the runs in which *condition* holds."""
        holds, _ = self.branch(condition, flow)
        flow.join([holds])

    def _call_function(self, names: list[str], call: CppCall, flow: Flow) -> Value:
        """Walk into the project's own function, or else apply what is known of torch's."""
        given = (*call.arguments, *call.templates)
        may_affect_dtypes = any(isinstance(value, (SymbolicDtype, Lambda)) for value in given)
        if may_affect_dtypes and names[0] not in _THIRD_PARTY_NAMESPACES:
            builds = self._bodies.of_call(names, call.place.file, len(call.arguments))
            if builds:
                return self.enter(builds, call, flow)
        if call.name.isupper():  # an unknown macro may switch on any dtype that it is given
            for value in call.arguments:
                if isinstance(value, SymbolicDtype) and value.argument and not value.is_tensor:
                    flow.doubt([value.argument])
        for value in call.arguments:
            if isinstance(value, Lambda):  # it is taken to be called, as by parallel_for
                self._run(value, call._replace(arguments=[], templates=[]), flow)
        return torch_calls.call_function(call, flow)

    def _run(self, function: Lambda, call: CppCall, flow: Flow) -> Value:
        """Walk the body of *function*, and apply what it demands to the caller's *flow*."""
        passed = _bound(function.template_parameters, call.templates)
        passed |= _bound(function.parameters, call.arguments)
        used_words = function.body.words
        captured = {
            name: value
            for name, value in function.variables.items()
            if name in used_words and name not in passed
        }
        # Unknown values need no entry, and a list cannot be part of the key below.
        variables = {
            name: value
            for name, value in (captured | passed).items()
            if value and not isinstance(value, list)
        }
        # Macros repeat one body many times, and from the same start it ends the same way.
        key = (function.body.shape, *variables.items(), *flow.facts.values(), flow.links)
        if key not in self._outcomes:
            start = Flow(dict(flow.facts), variables, flow.links)
            self._outcomes[key] = self._walk_body(function.body, start)
        end, result, inspected = self._outcomes[key]

        flow.facts, flow.links = dict(end.facts), end.links
        if end.is_dead:
            flow.is_dead = True
        self.inspected += inspected
        for name, value in captured.items():
            if value and end.variables.get(name) != value:
                flow.variables[name] = None  # the lambda has assigned to it
        return result

    def _walk_body(self, body: Group, flow: Flow) -> _Outcome:
        if len(self._returns) > _MAX_NESTED_CALLS:
            raise OpdocsError("the calls nest too deeply")
        inspected_before = len(self.inspected)
        callers_breaks = self._breaks
        self._breaks = []
        self._returns.append([])
        self._block(body.statements, flow)
        returns = self._returns.pop()
        self._breaks = callers_breaks
        flow.join([flow, *(returned for _, returned in returns)])
        return _Outcome(flow, joined_value(returns), list(set(self.inspected[inspected_before:])))

    # Dispatch macros

    def _dispatch(self, dispatch: Dispatch, flow: Flow) -> None:
        """Walk each case of a dispatch macro. A dtype that has no case is refused."""
        place = self.place
        subject = self.value(dispatch.subject, flow)
        ends = []
        for case in _merged_cases(dispatch.cases):
            case_flow = flow.fork()
            if case.dtypes is not None:
                self._dispatch_case(case, case.dtypes, subject, place, case_flow)
                case_flow.variables[case.alias] = flow.variables.get(case.alias)
            elif isinstance(subject, SymbolicDtype) and subject.argument:
                case_flow.doubt([subject.argument])
            ends.append(case_flow)
        flow.join(ends)

    def _dispatch_case(
        self, case: Case, dtypes: frozenset[str], subject: Value, place: Location, flow: Flow
    ) -> None:
        """Walk the lambda of one case, in which ``scalar_t`` is the dtype of *subject*."""
        if isinstance(subject, SymbolicDtype):
            flow.narrow(subject, dtypes, place, is_switch=True)
            aliased = subject._replace(is_tensor=False, among=subject.among & dtypes)
        else:
            aliased = SymbolicDtype(among=dtypes)
        flow.variables[case.alias] = aliased
        function = self.value(case.body, flow)
        if isinstance(function, Lambda) and not flow.is_dead:
            self._run(function, CppCall("", [], [], place), flow)

    # Statements

    def _block(self, statements: list[Statement], flow: Flow) -> None:
        for statement in statements:
            if flow.is_dead:
                return
            self._steps += 1
            if self._steps > _MAX_STEPS:
                raise OpdocsError("the kernel is too long to follow")
            self._statement(statement, flow)
            self.links |= flow.links

    def _statement(self, statement: Statement, flow: Flow) -> None:
        match statement.kind:
            case "plain":
                self._plain(statement.expression, flow)
            case "block":
                self._block(statement.body, flow)
            case "if":
                holds, fails = self.branch(statement.expression, flow)
                self._block(statement.body, holds)
                self._block(statement.otherwise, fails)
                flow.join([holds, fails])
            case "loop":
                self._loop(statement, flow)
            case "switch":
                self._switch(statement, flow)
            case "return":
                self._jump(statement, self._returns, flow)
            case "break" | "continue":
                self._jump(statement, self._breaks, flow)
            case "throw":
                flow.is_dead = True

    def _jump(self, statement: Statement, targets: list[_Exits], flow: Flow) -> None:
        """End *flow* here, and hand a copy to the innermost of *targets*, where it goes on."""
        value = self.value(statement.expression, flow)
        if targets and not flow.is_dead:
            targets[-1].append((value, flow.fork()))
        flow.is_dead = True

    def _loop(self, loop: Statement, flow: Flow) -> None:
        """Walk the body exactly once. A loop that never runs says nothing about dtypes."""
        head = group_at(loop.expression, 0, "(")
        parts = split(head.items, ":") if head else []
        if len(parts) == 2:  # for (auto& tensor : tensors)
            declaration, collection = parts
            if variable := last_word(declaration):
                flow.variables[variable] = self.value(collection, flow)
        self._breakable([(loop.body, flow.fork())], flow)

    def _switch(self, switch: Statement, flow: Flow) -> None:
        """Walk from each label to the next ``break``, with the dtype that leads to that label."""
        head = group_at(switch.expression, 0, "(")
        place = head.opener.location if head else self.place
        subject = self.value(switch.expression, flow)
        labels = _dtypes_of_labels(switch.body)
        entries = []
        for start, dtype in labels.items():
            case_flow = flow.fork()
            if isinstance(subject, SymbolicDtype):
                if dtype:
                    case_flow.narrow(subject, frozenset([dtype]), place, is_switch=True)
                else:
                    case_flow.narrow(subject, EVERY_DTYPE - set(labels.values()))
            entries.append((switch.body[start:], case_flow))
        self._breakable(entries, flow)

    def _breakable(self, entries: list[tuple[list[Statement], Flow]], flow: Flow) -> None:
        """Walk each way into a loop or switch, and join all the ways out of it into *flow*."""
        self._breaks.append([])
        ends = []
        for statements, entry_flow in entries:
            self._block(statements, entry_flow)
            ends.append(entry_flow)
        ends += [broken_off for _, broken_off in self._breaks.pop()]
        flow.join(ends)

    def _plain(self, items: Items, flow: Flow) -> None:
        """Walk an expression, an assignment, or the declaration of variables or of a type."""
        parts = split(items, ",") if "=" in items else [items]
        for part in parts:
            if "=" in part and part[0] != "=":
                equals_sign = part.index("=")
                self._assign(part[:equals_sign], part[equals_sign + 1 :], flow)
            else:
                self.value(part, flow)
                self._declare_without_assignment(part, flow)

    def _assign(self, target: Items, expression: Items, flow: Flow) -> None:
        value: Value
        if target[0] == "using":
            value = self.type(expression, flow)
        elif _is_condition(expression):
            value = StoredCondition(expression, dict(flow.variables))
        else:
            value = self.value(expression, flow)

        last, word_before = target[-1], word_at(target, len(target) - 2)
        if isinstance(last, Group):
            # After `std::tie(a, b) =`, `auto [a, b] =` or `list[i] =`, all these names are unknown.
            for name in words_in(last.items):
                flow.variables[name] = None
            if word_before:
                flow.variables[word_before] = None
        elif word_before not in (".", "->"):
            flow.variables[last] = value

    def _declare_without_assignment(self, items: Items, flow: Flow) -> None:
        """Note the variable of ``Type name;`` or ``Tensor name(other);``, if *items* are that."""
        words = words_in(items)
        if len(words) < 2 or not all(word.isidentifier() or word in ("::", "&") for word in words):
            return
        type_name, name = words[-2:]
        if type_name == "::":
            return  # a qualified name, as in the call `a::f(x)`
        given = items[-1]
        value: Value = None
        if isinstance(given, Group) and type_name in ("Tensor", "TensorArg"):
            arguments = self.values(given.items, flow)
            if arguments:
                value = arguments[0]
        flow.variables[name] = value


def _bound(parameters: list[str], values: list[Value]) -> dict[str, Value]:
    """Each parameter with its value. One that the call leaves out is unknown."""
    return dict(zip_longest(parameters, values[: len(parameters)]))


def _merged_cases(cases: list[Case]) -> list[Case]:
    """Merge neighbouring cases with the same code, which a macro often repeats for each dtype."""
    merged: list[Case] = []
    for case in cases:
        previous = merged[-1] if merged else None
        if previous and previous.dtypes and case.dtypes and _have_same_code(previous, case):
            merged[-1] = case._replace(dtypes=previous.dtypes | case.dtypes)
        else:
            merged.append(case)
    return merged


def _have_same_code(one: Case, other: Case) -> bool:
    return one.alias == other.alias and shape_of(one.body) == shape_of(other.body)


def _dtypes_of_labels(body: list[Statement]) -> dict[int, str | None]:
    """For the index of each label in a switch, its dtype. ``default`` and other labels have None.

    A switch without ``default`` gets one behind its last statement.
    """
    labels = {}
    has_default = False
    for index, statement in enumerate(body):
        if statement.kind == "case":
            labels[index] = dtype_spellings.dtype_of_constant(words_in(statement.expression))
            if not statement.expression:
                has_default = True
    if not has_default:
        labels[len(body)] = None
    return labels


def _is_condition(expression: Items) -> bool:
    words = words_in(expression)
    is_lambda = group_at(expression, 0, "[") is not None
    return not is_lambda and "?" not in words and not _CONDITION_WORDS.isdisjoint(words)
