"""What a construct may use at the place where it is written.

A kernel of random checks would nearly always refuse every dtype, and test little. So each kernel
is written around one *intended call*. Each expression carries a guess at its value in that call,
and constructs mostly choose tests that the call passes. The guesses only steer: some are wrong,
and the truth comes from the compiled kernel alone.
"""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from kernel_generator import spellings

T = TypeVar("T")


@dataclass(frozen=True)
class Typed:
    """A C++ tensor, ``ScalarType`` or type, with its dtype in the intended call."""

    text: str
    dtype: str
    #: Whether it is a variable that may be assigned to.
    writable: bool = False

    def __str__(self) -> str:
        return self.text


#: How loosely an expression binds, from a call or a name to ``?:``.
PRIMARY, COMPARISON, AND, OR, TERNARY = range(5)


@dataclass(frozen=True)
class Condition:
    """A C++ condition, and whether it holds in the intended call."""

    text: str
    holds: bool
    looseness: int = PRIMARY

    def __str__(self) -> str:
        return self.text

    def within(self, looseness: int) -> str:
        """The text as an operand, with parentheses only if C++ needs them."""
        return self.text if self.looseness <= looseness else f"({self.text})"


@dataclass
class Draft:
    """What all scopes of one kernel share."""

    name: str
    random: random.Random
    #: The code above the kernel, in order.
    definitions: list[str] = field(default_factory=list)
    #: Code that the compiler gets and the reader does not.
    hidden: list[str] = field(default_factory=list)
    #: The constructs used so far, by the names of their functions.
    constructs: set[str] = field(default_factory=set)
    names_given: int = 0
    #: Whether a ``try`` has been begun.
    catches: bool = False
    branches_on_size: bool = False


@dataclass
class Scope:
    draft: Draft
    #: The tensor variable that stands for the kernel's main input here.
    subject: Typed
    #: How many more levels of constructs may nest.
    depth: int
    #: The statement that leaves the present function or lambda.
    leave: str = "return;"
    #: The other tensor variables. Like the subject, all are square matrices of one size.
    others: tuple[Typed, ...] = ()
    optionals: tuple[Typed, ...] = ()
    dtypes: tuple[Typed, ...] = ()
    types: tuple[Typed, ...] = ()
    flags: tuple[Condition, ...] = ()
    #: Conditions that ``if constexpr`` can take.
    constants: tuple[Condition, ...] = ()
    #: Integer variables, which are 1 in the intended call.
    integers: tuple[str, ...] = ()
    #: In a template, a member template needs the word ``template`` before it.
    in_template: bool = False
    #: How often the compiler repeats this code, as it does for each case of a dispatch.
    copies: int = 1

    def block(self, **changes: object) -> Scope:
        """The scope of a nested block. What is declared there does not reach this one."""
        return replace(self, **{"depth": self.depth - 1, **changes})

    def lambda_body(self, **changes: object) -> Scope:
        return self.block(leave="return;", **changes)

    def function(self, subject: Typed, **changes: object) -> Scope:
        """The scope of a function that is called from here, and sees none of these variables."""
        return replace(Scope(self.draft, subject, self.depth - 1, copies=self.copies), **changes)

    def with_type(self, type_: Typed) -> tuple[Typed, ...]:
        """The types in scope once *type_* is declared, which may hide one of its name."""
        return (*(known for known in self.types if known.text != type_.text), type_)

    def local_name(self, stem: str) -> str:
        self.draft.names_given += 1
        return f"{stem}{self.draft.names_given}"

    def global_name(self, stem: str) -> str:
        return f"{self.draft.name}_{self.local_name(stem)}"

    def define(self, code: str) -> None:
        self.draft.definitions.append(code)

    def chance(self, probability: float) -> bool:
        return self.draft.random.random() < probability

    def pick(self, *options: T) -> T:
        return self.draft.random.choice(options)

    def shuffled(self, items: Sequence[T]) -> list[T]:
        return self.draft.random.sample(items, len(items))

    def variable(self) -> Typed:
        """A tensor variable, most often the subject."""
        return self.pick(*self.others) if self.others and self.chance(0.25) else self.subject

    def any_dtype(self, but: Sequence[str] = ()) -> str:
        names = [name for name in spellings.NAMES if name not in but]
        weights = [spellings.POPULARITY.get(name, 1) for name in names]
        return self.draft.random.choices(names, weights)[0]

    def dtypes_with(self, dtype: str, most: int = 4) -> list[str]:
        """From two to *most* different dtypes, of which one is *dtype*."""
        chosen = [dtype]
        for _ in range(self.draft.random.randrange(1, most)):
            chosen.append(self.any_dtype(but=chosen))
        return self.shuffled(chosen)

    def constant(self, dtype: str) -> str:
        """One of the ways to write *dtype* as a ``ScalarType``."""
        if dtype in spellings.OTHER_CONSTANTS and self.chance(0.2):
            return spellings.OTHER_CONSTANTS[dtype]
        prefix = self.pick(
            "at::k", "at::k", "c10::k", "torch::k", "at::ScalarType::", "c10::ScalarType::"
        )
        return prefix + spellings.NAMES[dtype][0]

    def cpp_type(self, dtype: str) -> str:
        if dtype in spellings.OTHER_TYPES and self.chance(0.3):
            return spellings.OTHER_TYPES[dtype]
        return spellings.NAMES[dtype][1]

    def type_for(self, dtype: str) -> str:
        """A C++ type that is *dtype* in the intended call, such as ``scalar_t``."""
        fitting = [type_.text for type_ in self.types if type_.dtype == dtype]
        return self.pick(*fitting) if fitting and self.chance(0.95) else self.cpp_type(dtype)

    def member(self, owner: object, template: str) -> str:
        """``owner.template``, for a member with template arguments."""
        return f"{owner}.template {template}" if self.in_template else f"{owner}.{template}"
