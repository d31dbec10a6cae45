"""Following a kernel's statements, into the project's functions that it calls."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from sphinxext_opdocs.analysis.cpp.kernel_walk import dtype_spellings, torch_calls
from sphinxext_opdocs.analysis.cpp.kernel_walk.bodies import Bodies, FunctionBody
from sphinxext_opdocs.analysis.cpp.kernel_walk.branching import Conditions, Test
from sphinxext_opdocs.analysis.cpp.kernel_walk.dtype_spellings import Case
from sphinxext_opdocs.analysis.cpp.kernel_walk.expressions import DispatcherHandle, Lambda
from sphinxext_opdocs.analysis.cpp.kernel_walk.syntax import (
    Group,
    Items,
    Statement,
    group_at,
    shape_of,
    split,
    words_in,
)
from sphinxext_opdocs.analysis.cpp.kernel_walk.torch_calls import CppCall
from sphinxext_opdocs.analysis.kernels.flow import EVERY_DTYPE, Flow, SymbolicDtype, either
from sphinxext_opdocs.support.errors import OpdocsError

_CHECK = re.compile(
    r"(STD_)?TORCH_CHECK(_(TYPE|VALUE|INDEX|NOT_IMPLEMENTED))?|AT_(CHECK|ASSERTM?)|TORCH_INTERNAL_ASSERT"
)
_FAILURES = ("AT_ERROR", "C10_THROW_ERROR", "abort")
_COMPARISONS = {"TORCH_CHECK_EQ": "==", "TORCH_CHECK_NE": "!="}
_NOT_THE_PROJECTS = ("at", "c10", "torch", "std", "cub", "thrust")
_MAKES_A_TEST = frozenset(["==", "!=", "&&", "||", "!", "has_value", "defined"])
_MAX_NESTED_CALLS = 12
_MAX_STEPS = 20_000


#: The paths that have left a function, or a loop or switch, each with what it returned.
_Exits = list[tuple[Any, Flow]]


class _End(NamedTuple):
    """How a function's body ended."""

    path: Flow
    result: Any
    inspected: list[str]


class Walker(Conditions):
    def __init__(
        self,
        bodies: Bodies,
        device: str,
        serves_every_device: bool,
        kernel_of: Callable[[str], list[FunctionBody]],
    ) -> None:
        """*kernel_of* gives an operator's kernel for *device*, in each build."""
        super().__init__()
        self.device = device
        self.serves_every_device = serves_every_device
        self._bodies = bodies
        self._kernel_of = kernel_of
        self._returns: list[_Exits] = []
        self._breaks: list[_Exits] = []
        self._steps = 0
        self._ends: dict[object, _End] = {}
        #: The pairs of arguments that had one dtype on some path.
        self.links: set[frozenset[str]] = set()
        self.has_redispatched = False

    def enter(self, builds: list[FunctionBody], call: CppCall, path: Flow) -> Any:
        """Only a dtype that every build takes is named."""
        ends = [path.fork() for _ in builds]
        results = []
        for body, own in zip(builds, ends, strict=True):
            # An autograd function's forward has its context first.
            given = [None] * body.takes_context + call.arguments
            function = Lambda(body.templates, body.parameters, body.block, {})
            results.append((self._run(function, call._replace(arguments=given), own), own))
        path.become(ends)
        for own in ends:
            for name, fact in path.facts.items() if not own.is_dead else ():
                path.facts[name] = fact._replace(named=fact.named & own.facts[name].named)
        return either(results)

    def call_value(self, callee: Lambda | DispatcherHandle, call: CppCall, path: Flow) -> Any:
        if isinstance(callee, Lambda):
            return self._run(callee, call, path)
        builds = self._kernel_of(callee.name) if call.name == "call" else []
        self.has_redispatched |= bool(builds)
        return self.enter(builds, call._replace(templates=[]), path) if builds else None

    def call_named(self, names: list[str], templates: Items, given: Group, path: Flow) -> Any:
        name, place, parts = names[-1], self.place, split(given.items, ",")
        if name in _FAILURES:
            path.is_dead = True
        elif _CHECK.fullmatch(name) and parts:
            path.become(self.branch(parts[0], path)[:1])
        elif name in _COMPARISONS and len(parts) == 2:
            path.become(self.branch([*parts[0], _COMPARISONS[name], *parts[1]], path)[:1])
        elif "_DISPATCH_" in name and (found := dtype_spellings.dispatch(name, parts)):
            self._dispatch(*found, path)
        elif name not in ("sizeof", "decltype"):
            arguments = [self.value(part, path) for part in parts]
            return self._call(
                names, CppCall(name, self.types(templates, path), arguments, place), path
            )
        return None

    def _call(self, names: list[str], call: CppCall, path: Flow) -> Any:
        given = (*call.arguments, *call.templates)
        may_matter = any(isinstance(value, (SymbolicDtype, Lambda)) for value in given)
        is_followed = may_matter and names[0] not in _NOT_THE_PROJECTS
        if is_followed and (
            builds := self._bodies.called(names, call.place.file, len(call.arguments))
        ):
            return self.enter(builds, call, path)
        if call.name.isupper():  # an unknown macro may be a switch
            dtypes = (v for v in call.arguments if isinstance(v, SymbolicDtype) and not v.is_tensor)
            path.doubt(filter(None, (dtype.argument for dtype in dtypes)))
        for value in call.arguments:
            if isinstance(value, Lambda):  # as with parallel_for
                self._run(value, call._replace(arguments=[], templates=[]), path)
        return torch_calls.function(call, path)

    def _run(self, function: Lambda, call: CppCall, path: Flow) -> Any:
        padding = [None] * (len(function.parameters) + len(function.templates))
        bound = dict(zip(function.templates, call.templates + padding, strict=False))
        bound |= dict(zip(function.parameters, call.arguments + padding, strict=False))
        words = function.body.words
        captured = {n: v for n, v in function.variables.items() if n in words and n not in bound}
        variables = {n: v for n, v in (captured | bound).items() if v and not isinstance(v, list)}
        # Macros repeat one body many times, and from the same start it ends the same way.
        key = function.body.shape, *variables.items(), *path.facts.values(), path.links
        if key not in self._ends:
            self._ends[key] = self._follow(
                function.body, Flow(dict(path.facts), variables, path.links)
            )
        end, result, inspected = self._ends[key]
        path.facts, path.links = dict(end.facts), end.links
        path.is_dead |= end.is_dead
        self.inspected += inspected
        path.variables |= {n: None for n, v in captured.items() if v and end.variables.get(n) != v}
        return result

    def _follow(self, body: Group, path: Flow) -> _End:
        if len(self._returns) > _MAX_NESTED_CALLS:
            raise OpdocsError("the calls nest too deeply")
        breaks, self._breaks, already = self._breaks, [], len(self.inspected)
        self._returns.append([])
        self._block(body.statements, path)
        exits, self._breaks = self._returns.pop(), breaks
        path.become([path, *(own for _, own in exits)])
        return _End(path, either(exits), list(set(self.inspected[already:])))

    def _dispatch(self, tested: Items, cases: list[Case], path: Flow) -> None:
        place, subject = self.place, self.value(tested, path)
        # A project's macro repeats one body for each dtype.
        merged: list[Case] = []
        for case in cases:
            last = merged[-1] if merged else Case(None, "", [])
            if (
                case.dtypes
                and last.dtypes
                and last.alias == case.alias
                and shape_of(last.body) == shape_of(case.body)
            ):
                case = case._replace(dtypes=case.dtypes | (merged.pop().dtypes or frozenset()))
            merged.append(case)
        ends = [path.fork() for _ in merged]
        for (dtypes, alias, body), own in zip(merged, ends, strict=True):
            if dtypes is None:
                own.doubt(
                    filter(None, [subject.argument] if isinstance(subject, SymbolicDtype) else [])
                )
                continue
            own.variables[alias] = SymbolicDtype(among=dtypes)
            if isinstance(subject, SymbolicDtype):
                own.narrow(subject, dtypes, place, is_switch=True)
                own.variables[alias] = subject._replace(
                    is_tensor=False, among=subject.among & dtypes
                )
            if isinstance(function := self.value(body, own), Lambda) and not own.is_dead:
                self._run(function, CppCall("", [], [], place), own)
            own.variables[alias] = path.variables.get(alias)
        path.become(ends)

    def _block(self, statements: list[Statement], path: Flow) -> None:
        for statement in statements:
            if path.is_dead:
                return
            self._steps += 1
            if self._steps > _MAX_STEPS:
                raise OpdocsError("the kernel is too long to follow")
            self._statement(statement, path)
            self.links |= path.links

    def _statement(self, statement: Statement, path: Flow) -> None:
        expression = statement.expression
        match statement.kind:
            case "plain":
                self._plain(expression, path)
            case "block":
                self._block(statement.body, path)
            case "if":
                holds, fails = self.branch(expression, path)
                self._block(statement.body, holds)
                self._block(statement.otherwise, fails)
                path.become([holds, fails])
            case "loop":  # one that never runs shows nothing, like an empty input
                head = group_at(expression, 0, "(")
                parts = split(head.items, ":") if head else []
                if len(parts) == 2 and words_in(parts[0]):
                    path.variables[words_in(parts[0])[-1]] = self.value(parts[1], path)
                self._breakable([(statement.body, path.fork())], path)
            case "switch":
                self._switch(statement, path)
            case "return" | "break" | "continue":
                value = self.value(expression, path)
                for exits in (self._returns if statement.kind == "return" else self._breaks)[-1:]:
                    exits += [(value, path.fork())] * (not path.is_dead)
                path.is_dead = True
            case "throw":
                path.is_dead = True

    def _breakable(self, entries: list[tuple[list[Statement], Flow]], path: Flow) -> None:
        self._breaks.append([])
        for statements, own in entries:
            self._block(statements, own)
        exits = self._breaks.pop()
        path.become(own for _, own in (*entries, *exits))

    def _switch(self, switch: Statement, path: Flow) -> None:
        head = group_at(switch.expression, 0, "(")
        place = head.opener.location if head else self.place
        subject = self.value(switch.expression, path)
        starts = {n: s.expression for n, s in enumerate(switch.body) if s.kind == "case"}
        if [] not in starts.values():
            starts[len(switch.body)] = []
        labels = {n: dtype_spellings.constant(words_in(label)) for n, label in starts.items()}
        entries = []
        for start, dtype in labels.items():
            entries.append((switch.body[start:], own := path.fork()))
            if isinstance(subject, SymbolicDtype) and dtype:
                own.narrow(subject, frozenset([dtype]), place, is_switch=True)
            elif isinstance(subject, SymbolicDtype):
                own.narrow(subject, EVERY_DTYPE - set(labels.values()))
        self._breakable(entries, path)

    def _plain(self, items: Items, path: Flow) -> None:
        """An expression, an assignment, or the declaration of variables or of a type."""
        for part in split(items, ",") if "=" in items else [items]:
            if "=" not in part or not (target := part[: part.index("=")]):
                self._without_assignment(part, path)
                continue
            given, name = part[len(target) + 1 :], target[-1]
            words = set(words_in(given))
            if target[0] == "using":
                value = self.type(given, path)
            elif words & _MAKES_A_TEST and "?" not in words and not group_at(given, 0, "["):
                value = Test(given, dict(path.variables))
            else:
                value = self.value(given, path)
            if isinstance(name, str) and target[-2:-1] not in (["."], ["->"]):
                path.variables[name] = value
            elif isinstance(name, Group):  # std::tie(a, b), auto [a, b], or an item of a list
                names = words_in(name.items) + words_in(target[-2:-1])
                path.variables |= dict.fromkeys(names)

    def _without_assignment(self, items: Items, path: Flow) -> None:
        value = self.value(items, path)
        words = words_in(items)
        is_declaration = len(words) > 1 and all(w.isidentifier() or w in ("::", "&") for w in words)
        if is_declaration and words[-2] != "::":
            given = items[-1] if isinstance(items[-1], Group) else None
            is_copy = given and words[-2] in ("Tensor", "TensorArg")
            value = self.values(given.items, path)[:1] if given and is_copy else []
            path.variables[words[-1]] = value[0] if value else None
