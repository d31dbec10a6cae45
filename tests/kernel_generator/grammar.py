"""The tables of constructs, through which constructs nest without importing one another.

A construct is a function that takes a scope and returns C++, or None if it does not fit there.
To add one, write it in a module of ``constructs`` under the decorator of its table.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from kernel_generator.scope import PRIMARY, Condition, Scope, Typed

Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., object])
#: Writes the statements inside a wrapper.
Fill = Callable[[Scope], str]


@dataclass(frozen=True)
class Construct(Generic[Result]):
    write: Callable[..., Result | None]
    weight: float
    #: Whether it holds other constructs, and so needs a level of depth.
    nests: bool


class Table(Generic[Result]):
    def __init__(self) -> None:
        self.constructs: list[Construct[Result]] = []

    def add(self, weight: float, nests: bool = False) -> Callable[[Function], Function]:
        def register(write: Function) -> Function:
            self.constructs.append(Construct(write, weight, nests))
            return write

        return register

    def write(self, scope: Scope, *arguments: object) -> Result:
        """The code of a random construct that fits in *scope*."""
        allowed = [c for c in self.constructs if scope.depth > 0 or not c.nests]
        # The order of imports must not change what a seed gives.
        allowed.sort(key=lambda construct: construct.write.__name__)
        while True:
            [chosen] = scope.draft.random.choices(allowed, [c.weight for c in allowed])
            result = chosen.write(scope, *arguments)
            if result is not None:
                scope.draft.constructs.add(chosen.write.__name__)
                return result
            allowed.remove(chosen)


#: Tensors that are made from a given one, and have its shape.
TENSORS: Table[Typed] = Table()
#: The ``ScalarType`` of a given tensor, or one that is derived from it.
DTYPES: Table[Typed] = Table()
CONDITIONS: Table[Condition] = Table()
#: Conditions that the compiler decides.
CONSTANT_CONDITIONS: Table[Condition] = Table()
#: Statements that prepare: they check, or declare and change variables.
STEPS: Table[str] = Table()
#: Statements that do the work, and so restrict the subject's dtype.
ENDINGS: Table[str] = Table()
#: Blocks, functions and the like, which can hold either steps or a whole body.
WRAPPERS: Table[str] = Table()


def tensor(scope: Scope, source: Typed | None = None) -> Typed:
    """*source*, by default the subject, or something that is made from it."""
    source = source or scope.subject
    return TENSORS.write(scope, source) if scope.chance(0.3) else source


def dtype_of(scope: Scope, source: Typed) -> Typed:
    return DTYPES.write(scope, source)


def negated(scope: Scope, condition: Condition) -> Condition:
    word = scope.pick("!", "!", "not ")
    return Condition(word + condition.within(PRIMARY), not condition.holds)


def condition(scope: Scope, holds: bool, table: Table[Condition] = CONDITIONS) -> Condition:
    """A condition that has the value *holds* in the intended call."""
    found = table.write(scope)
    return found if found.holds == holds else negated(scope, found)


def refusal(scope: Scope) -> str:
    """A statement that throws."""
    return scope.pick(
        'TORCH_CHECK(false, "not supported");',
        'TORCH_CHECK(false, "not supported");',
        'TORCH_CHECK_NOT_IMPLEMENTED(false, "not supported");',
        'TORCH_INTERNAL_ASSERT(0, "not supported");',
        'AT_ERROR("not supported");',
        'C10_THROW_ERROR(TypeError, "not supported");',
        'throw std::runtime_error("not supported");',
        'throw std::invalid_argument("not supported");',
    )


def steps(scope: Scope) -> str:
    return STEPS.write(scope)


def body(scope: Scope) -> str:
    """Some steps and then an ending. There are fewer steps deep inside."""
    count = scope.pick(0, 1, 1, 2) if scope.depth > 1 else scope.pick(0, 0, 1)
    statements = [STEPS.write(scope) for _ in range(count)]
    return "\n".join([*statements, ENDINGS.write(scope)])


def braces(code: str) -> str:
    return f"{{\n{code}\n}}"


@STEPS.add(10, nests=True)
def wrapped_steps(scope: Scope) -> str:
    return WRAPPERS.write(scope, steps)


@ENDINGS.add(45, nests=True)
def wrapped_body(scope: Scope) -> str:
    return WRAPPERS.write(scope, body)
