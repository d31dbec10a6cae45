"""The frozen records that every reader produces and everything else consumes.

Locations take no part in equality, so a declaration that only moves is unchanged. Handlers build
these records, also by position, so a new field goes last and has a default.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Literal

from sphinxext_opdocs.model.argument_types import ArgumentType, parse_type
from sphinxext_opdocs.model.rows import Answer, Availability
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.location import Location
from sphinxext_opdocs.support.problem_codes import ProblemCode


@dataclass(frozen=True)
class Problem:
    """A declaration, or a piece of prose, that could not be read."""

    location: Location
    message: str
    #: The kind of problem, which stays the same when the message is reworded.
    code: ProblemCode = "other"
    #: The user's own words that the message quotes, such as the name of a macro.
    subject: str = ""
    #: Another program's words that the message quotes, such as those of the YAML parser.
    cause: str = ""

    @classmethod
    def of_error(cls, error: OpdocsError, location: Location) -> Problem:
        """*location* is that of the declaration, for an error that knows no closer one."""
        place = error.location or location
        return cls(place, error.message, error.code, error.subject, error.cause)


@dataclass(frozen=True)
class Argument:
    """An argument or a result of an overload.

    ``type`` and ``default`` are the source's own text, the type without alias annotations. An
    argument is ``mutated`` if the operator writes to it, and ``aliased`` if it may share memory
    with a result.
    """

    name: str
    type: str
    default: str | None = None
    keyword_only: bool = False
    mutated: bool = False
    aliased: bool = False
    #: May be left out although it has no default.
    omissible: bool = False
    notes: tuple[str, ...] = ()
    description: str = ""
    #: A constant of a graph's node, which is given by name but is no keyword of a call.
    attribute: bool = False
    positional_only: bool = False
    #: An ONNX input or output that stands for any number of values. Snapshots do not store it.
    variadic: bool = field(default=False, compare=False)

    @property
    def parsed_type(self) -> ArgumentType:
        return parse_type(self.type)

    @property
    def required(self) -> bool:
        return self.default is None and not self.omissible

    @property
    def is_out(self) -> bool:
        """Whether it is the ``out=`` argument, or one of several."""
        return self.keyword_only and self.mutated


@dataclass(frozen=True)
class ArgumentText:
    """What prose says about one argument, and the type that it gives, if any."""

    name: str
    text: str
    type: str = ""
    #: Where the text describes several signatures: an overload's label, or ``#2`` for the second.
    part: str = ""


@dataclass(frozen=True)
class Prose:
    """What a person wrote about an operator, as rst."""

    text: str
    summary: str = ""
    arguments: tuple[ArgumentText, ...] = ()
    returns: str = ""
    location: Location | None = field(default=None, compare=False)
    #: A description file or a directive's body, which is shown whole at any ``detail``.
    written_for_docs: bool = False
    #: What ``text`` was converted from, when it is meant for MyST.
    markdown: str = ""
    #: Why it may not show as its author meant.
    faults: tuple[Problem, ...] = ()


@dataclass(frozen=True)
class Choice:
    """A number that an argument takes, and the word for it, such as ``0`` for ``sum``."""

    value: str
    word: str


@dataclass(frozen=True)
class Passing:
    """What a wrapper's code passes for one of the operator's arguments."""

    argument: str
    #: The wrapper's own parameter. It is empty if the code works the value out.
    parameter: str = ""
    #: If the parameter takes words and the argument numbers, how the code translates them.
    choices: tuple[Choice, ...] = ()


@dataclass(frozen=True)
class Wrapper:
    """A Python callable that stands for an operator, such as ``torch.add`` for ``aten::add``."""

    name: str
    #: None when the callable hides its signature.
    parameters: tuple[Argument, ...] | None = None
    prose: Prose | None = None
    #: As far as tracing its code shows them. A compiled function has none.
    passings: tuple[Passing, ...] = ()


@dataclass(frozen=True)
class TypeConstraint:
    """A type variable, such as ONNX's ``T``, and the types that it may stand for."""

    name: str
    types: tuple[str, ...]
    description: str = ""


@dataclass(frozen=True)
class Decomposition:
    """The overloads that one call of a composite reaches.

    Each path goes from an overload that it calls to one that calls no other, as in ``("matmul",
    "mm")`` for ``linear``. A device needs a kernel for one overload of each path.
    """

    paths: tuple[tuple[str, ...], ...] = ()


@dataclass(frozen=True)
class Overload:
    """One signature of an operator. The default overload has an empty name."""

    name: str
    signature: str = ""
    arguments: tuple[Argument, ...] = ()
    returns: tuple[Argument, ...] = ()
    #: The source names the overload without saying what it takes.
    signature_unknown: bool = False
    #: Such as ``function`` and ``method``.
    variants: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    #: The dispatch keys that have a kernel.
    backends: tuple[str, ...] = ()
    python_module: str = ""
    #: The ``#if`` condition under which it is built, if it is not always.
    condition: str = ""
    since: str = ""
    deprecated: bool = False
    #: An earlier version that a later overload replaces.
    superseded: bool = False
    #: How it differs from the version before it.
    changes: tuple[str, ...] = ()
    constraints: tuple[TypeConstraint, ...] = ()
    #: Graphviz source of a body that is defined by other operators.
    graph: str = ""
    autograd: Answer = "unknown"
    #: The arguments that a gradient reaches.
    differentiable: tuple[str, ...] = ()
    #: What autograd was measured with, when that is not the source itself.
    autograd_origin: str = ""
    availability: tuple[Availability, ...] = ()
    location: Location | None = field(default=None, compare=False)
    #: Only an earlier version has prose of its own.
    prose: Prose | None = None
    #: For a structured overload, the ``name.overload`` of the ``out=`` form that does its work.
    delegate: str = ""
    #: What its kernel for all devices was seen to call. Calls of other shapes may add another.
    decompositions: tuple[Decomposition, ...] = ()

    @property
    def label(self) -> str:
        """The name as people write it."""
        return self.name or "default"


#: The title of the link to an operator's declaration.
SOURCE_LINK = "Source"


@dataclass(frozen=True)
class Link:
    """``target`` is a URL or a dotted Python name."""

    title: str
    target: str


@dataclass(frozen=True)
class Example:
    """One of the source's own examples, such as a test case of ONNX."""

    title: str
    #: Python.
    code: str


@dataclass(frozen=True)
class Conventions:
    """The habits of a family of operators, which no single declaration spells out."""

    #: An operator's name with this added is its in-place twin's.
    in_place_suffix: str = ""
    #: Arguments that an ``out=`` overload lacks, because its output tensor settles them.
    replaced_by_out: tuple[str, ...] = ()
    #: Arguments that Python callers may pass although no schema has them.
    implied_arguments: tuple[str, ...] = ()
    #: The name of the argument that a method is called on.
    receiver: str = ""
    #: What prose calls that argument instead, the usual name first.
    receiver_aliases: tuple[str, ...] = ()
    #: Tags that say how an overload is generated or compiled, which a caller has no use for.
    bookkeeping_tags: tuple[str, ...] = ()
    #: How the names of kernels start that serve whichever devices their parts do.
    composite_prefixes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Deprecation:
    """What an operator's author has said in deprecating it. Both parts may be empty."""

    since: str = ""
    #: Plain text from a decorator.
    message: str = ""


@dataclass(frozen=True)
class Gain:
    """A device that has come to run an operator, or the ``dtypes`` that it has come to take."""

    device: str
    dtypes: tuple[str, ...] = ()
    #: The labels of the overloads, unless it holds for all.
    overloads: tuple[str, ...] = ()


@dataclass(frozen=True)
class Release:
    """What happened to one operator in one release."""

    version: str
    #: Whether it happened after that version, in code that has not been released.
    is_later: bool = False
    is_first: bool = False
    old_name: str = ""
    deprecates: bool = False
    changes: tuple[str, ...] = ()
    gains: tuple[Gain, ...] = ()


@dataclass(frozen=True)
class Operator:
    """A name, and the overloads that share it."""

    name: str
    overloads: tuple[Overload, ...]
    prose: Prose | None = None
    wrappers: tuple[Wrapper, ...] = ()
    links: tuple[Link, ...] = ()
    location: Location | None = field(default=None, compare=False)
    #: Set by the source's kind.
    conventions: Conventions = field(default=Conventions(), compare=False)
    #: It is no in-place twin, although it is named like one.
    stands_alone: bool = False
    examples: tuple[Example, ...] = ()
    #: For readers: the file's name and the line of ``location``, which a snapshot does not store.
    declared_at: str = ""
    deprecation: Deprecation | None = None
    #: From the setting ``history``, oldest first. A snapshot does not store it.
    history: tuple[Release, ...] = ()

    @property
    def is_deprecated(self) -> bool:
        return all(overload.deprecated for overload in self.current_overloads or self.overloads)

    @property
    def description(self) -> Prose | None:
        """The operator's own prose, else that of its first wrapper that has some."""
        return next(iter(self.proses), None)

    @property
    def proses(self) -> list[Prose]:
        """The operator's own prose, then that of its wrappers."""
        return list(filter(None, [self.prose, *(wrapper.prose for wrapper in self.wrappers)]))

    @property
    def current_overloads(self) -> tuple[Overload, ...]:
        """The overloads that no later version has replaced."""
        return tuple(overload for overload in self.overloads if not overload.superseded)

    def narrowed(self, names: frozenset[str] | None) -> Operator:
        """The operator with only the named overloads, which are then current. None keeps them all.

        When only earlier versions are named, the first of them gives its prose, and the examples of
        the current version are left out.
        """
        if names is None:
            return self
        overloads = tuple(replace(o, superseded=False) for o in self.overloads if o.name in names)
        has_current_version = any(overload.name in names for overload in self.current_overloads)
        if has_current_version or not overloads or not overloads[0].prose:
            return replace(self, overloads=overloads)
        has_description_file = self.prose and self.prose.written_for_docs
        prose = self.prose if has_description_file else overloads[0].prose
        return replace(self, overloads=overloads, prose=prose, examples=())

    def functional_sibling(self, overload: Overload) -> Overload | None:
        """The overload that returns what the ``out=`` *overload* writes, if there is one."""
        inputs = [(a.name, a.type) for a in overload.arguments if not a.is_out]
        if len(inputs) == len(overload.arguments):
            return None
        replaced = set(self.conventions.replaced_by_out) - {name for name, _ in inputs}
        for other in sorted(self.overloads, key=lambda o: len(o.arguments)):
            if inputs == [(a.name, a.type) for a in other.arguments if a.name not in replaced]:
                return other
        return None


@dataclass(frozen=True)
class Library:
    """The operators of one namespace."""

    namespace: str
    operators: tuple[Operator, ...]
    version: str = ""
    #: How much of the prose a page shows unless the source's settings say otherwise.
    detail: Literal["full", "summary"] = "full"
    problems: tuple[Problem, ...] = ()


def dotted(operator: str, overload: str) -> str:
    """``add.out`` for the overload ``out``, and ``add`` for the default overload."""
    return f"{operator}.{overload}" if overload else operator


def family_of(full_name: str) -> str:
    """The name that all forms of an operator share: ``aten::add`` for ``aten::add_.Tensor``."""
    return full_name.partition(".")[0].removesuffix("_")
