"""The frozen records that every reader produces and everything else consumes.

Locations take no part in equality, so a declaration that only moves is unchanged. Handlers build
these records, also by position, so a new field goes last and has a default.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Literal

from sphinxext_opdocs.model.argument_types import ArgumentType, parse_type
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.location import Location
from sphinxext_opdocs.support.problem_codes import ProblemCode

Answer = Literal["yes", "no", "unknown"]
#: A dtype that runs and gives other numbers than the reference is suspect.
Mark = Literal["yes", "no", "unknown", "suspect"]
#: ``T``, a fixed dtype, or the result's dtype for each T.
ResultDtype = str | tuple[tuple[str, str], ...]
#: How an overload runs on a device. Empty when that is unknown.
Status = Literal["native", "decomposed", "fallback", "unsupported", ""]
STATUSES: tuple[Status, ...] = ("native", "decomposed", "fallback", "unsupported")
Evidence = Literal["declared", "registered", "measured", "stated"]
ArgumentState = Literal["given", "absent", "true", "false", ""]
#: Why reading a kernel's source left a dtype unknown. Snapshots hold these words.
UnknownCause = Literal[
    "always-fails",
    "ambiguous-call",
    "build-condition",
    "computed-from-dtype",
    "internal-error",
    "limit",
    "no-definition",
    "no-schema",
    "other-device",
    "other-language",
    "run-time",
    "torch-call",
    "triton-call",
    "unknown-call",
    "unknown-name",
    "unknown-value",
    "unnamed",
    "unreadable",
    "untyped",
]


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
class Wrapper:
    """A Python callable that stands for an operator, such as ``torch.add`` for ``aten::add``."""

    name: str
    #: None when the callable hides its signature.
    parameters: tuple[Argument, ...] | None = None
    prose: Prose | None = None


@dataclass(frozen=True)
class Amendment:
    """Cells of a row that came from elsewhere than the rest of it, such as from an overlay."""

    evidence: Evidence
    origin: str
    dtypes: tuple[str, ...]


@dataclass(frozen=True)
class UnknownReason:
    """Why some dtypes of a declared row are unknown."""

    cause: UnknownCause
    #: The words in the source that it is about, such as the name of a function.
    subject: str
    #: The file and the line.
    origin: str
    dtypes: tuple[str, ...]


@dataclass(frozen=True)
class Condition:
    """Some yeses of a declared row hold only in some builds, or on some generations of GPU."""

    #: As C's preprocessor has it, such as ``AT_BUILD_WITH_LAPACK()``.
    text: str
    dtypes: tuple[str, ...]


@dataclass(frozen=True)
class Requirement:
    """A check on the arguments, which a kernel makes in every call."""

    #: What must hold, as code in the kernel's language and with the operator's argument names.
    condition: str
    #: The author's words for a call that fails the check. It may be empty.
    message: str = ""
    #: The file and the line.
    origin: str = ""
    #: The arguments that the condition mentions.
    arguments: tuple[str, ...] = ()
    #: If only some calls are checked, the argument that decides, and its state in those calls.
    if_argument: str = ""
    if_state: ArgumentState = ""
    #: The line on the web, from the setting ``source_url``.
    url: str = ""
    location: Location | None = field(default=None, compare=False)

    @property
    def rule(self) -> tuple[str, str, ArgumentState]:
        """What it asks of a call, wherever it stands and however its message is worded."""
        return self.condition, self.if_argument, self.if_state


@dataclass(frozen=True)
class Availability:
    """A row: the dtypes that one overload takes on one device.

    The row is about the dtype of the overload's main tensor, which is called T. A dtype that is in
    none of ``supported``, ``unsupported`` and ``suspect`` is unknown.
    """

    device: str
    evidence: Evidence
    supported: tuple[str, ...] = ()
    unsupported: tuple[str, ...] = ()
    #: For readers: the machine that measured the row, or the file that declares or states it.
    origin: str = ""
    note: str = ""
    #: Whether the overload has no kernel for dense tensors on this device.
    no_kernel: bool = False
    #: The call that was measured, such as ``add(self=T[4, 4], other=T[4, 4])``.
    call: str = ""
    #: The arguments whose dtype is T.
    varied: tuple[str, ...] = ()
    #: Pairs of a dtype and the reason why it is not supported.
    errors: tuple[tuple[str, str], ...] = ()
    amendments: tuple[Amendment, ...] = ()
    #: What was measured, such as ``torch 2.13.0``. ``origin`` names the machine as well.
    software: str = ""
    #: Such as ``sparse``, for a row that is not about dense tensors.
    layout: str = ""
    #: The dtypes that run, and give other numbers than the reference.
    suspect: tuple[str, ...] = ()
    #: Each tensor that does not follow T, with the dtypes that it takes.
    arguments: tuple[tuple[str, tuple[str, ...]], ...] = ()
    #: One for each returned tensor, or for each written argument when nothing is returned.
    results: tuple[ResultDtype, ...] = ()
    status: Status = ""
    #: The operators in its decomposition that the device has no kernel for.
    needs: tuple[str, ...] = ()
    #: What the device asks of the arguments besides their dtypes, in its maker's words.
    constraints: str = ""
    #: What the site's author can do about the unknowns. Readers never see it.
    advice: str = ""
    #: Python that makes one call, with what the call gave as comments.
    example: str = ""
    #: The optional tensors that ``call`` leaves out, and whose dtype is T when they are given.
    followers: tuple[str, ...] = ()
    #: For the site's author, like ``advice``. Each unknown dtype of a kernel's row is in one.
    reasons: tuple[UnknownReason, ...] = ()
    requirements: tuple[Requirement, ...] = ()
    conditions: tuple[Condition, ...] = ()

    @property
    def answered(self) -> tuple[str, ...]:
        """The dtypes that are not unknown."""
        return (*self.supported, *self.unsupported, *self.suspect)

    @property
    def undetermined(self) -> list[str]:
        """The dtypes that reading the kernel left unknown, and that nothing has answered since."""
        return [dtype for reason in self.reasons for dtype in self.still_unknown(reason)]

    def still_unknown(self, reason: UnknownReason) -> list[str]:
        """The dtypes of *reason*, without those that an overlay has answered since."""
        return [dtype for dtype in reason.dtypes if dtype not in self.answered]

    def answer(self, dtype: str) -> Mark:
        if dtype in self.supported:
            return "yes"
        if dtype in self.suspect:
            return "suspect"
        return "no" if dtype in self.unsupported else "unknown"


@dataclass(frozen=True)
class TypeConstraint:
    """A type variable, such as ONNX's ``T``, and the types that it may stand for."""

    name: str
    types: tuple[str, ...]
    description: str = ""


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

    @property
    def label(self) -> str:
        """The name as people write it."""
        return self.name or "default"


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
