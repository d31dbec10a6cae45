"""The records of a row: what one overload takes on one device, and the evidence for that.

As in ``records``, a new field goes last and has a default.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from sphinxext_opdocs.support.location import Location

Answer = Literal["yes", "no", "unknown"]
#: A dtype that runs and gives other numbers than the reference is suspect.
Mark = Literal["yes", "no", "unknown", "suspect"]
#: ``T``, a fixed dtype, or the result's dtype for each T.
ResultDtype = str | tuple[tuple[str, str], ...]
#: How an overload runs on a device. Empty when that is unknown.
Status = Literal["native", "decomposed", "fallback", "unsupported", ""]
STATUSES: tuple[Status, ...] = ("native", "decomposed", "fallback", "unsupported")
#: A row is inferred when it follows from a device's list, which does not have the overload itself.
Evidence = Literal["declared", "registered", "measured", "stated", "inferred"]
ArgumentState = Literal["given", "absent", "true", "false", ""]
#: How an argument sets a result's dtype: the result has the argument's dtype, always or only when
#: the argument is given; or the two are promoted as by ``torch.result_type``; or by another rule.
InfluenceKind = Literal["copied", "copied-if-given", "promoted", "other"]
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
class Mix:
    """A tensor that follows T takes other dtypes as well, as a mask takes bool."""

    argument: str
    dtypes: tuple[str, ...]
    #: The T with which they were seen to run.
    beside: str


@dataclass(frozen=True)
class Influence:
    """An argument besides the main tensor changes the dtype of a result."""

    #: The position in the row's ``results``.
    result: int
    argument: str
    kind: InfluenceKind


@dataclass(frozen=True)
class VariableTypes:
    """The types that a kernel takes for one type variable, such as ``tensor(float)`` for ``T``."""

    variable: str
    types: tuple[str, ...]


@dataclass(frozen=True)
class RuntimeKernel:
    """What an ONNX runtime's kernels take in one range of opsets."""

    first_opset: int
    #: 0 if the range is open.
    last_opset: int = 0
    variables: tuple[VariableTypes, ...] = ()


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
    #: Pairs of a dtype and the reason why it is not supported, or what its yes depends on.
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
    mixes: tuple[Mix, ...] = ()
    influences: tuple[Influence, ...] = ()
    #: For an inferred row, the listed overload whose kernel serves this one too.
    served_by: str = ""
    #: Whether the device has no kernel for it, so that it gets the one that is for all devices.
    composite: bool = False
    #: The yeses that an ONNX runtime gets by putting casts around another dtype's kernel.
    with_casts: tuple[str, ...] = ()
    #: All that an ONNX runtime registers for the operator, in any opset.
    kernels: tuple[RuntimeKernel, ...] = ()
    #: The first and the last opset in which an ONNX runtime has the operator, or 0 if unknown.
    oldest_opset: int = 0
    newest_opset: int = 0

    @property
    def runs(self) -> bool:
        """Whether a yes or the status says that the overload runs on the device."""
        return bool(self.supported) or self.status not in ("", "unsupported")

    @property
    def may_be_composite(self) -> bool:
        """Whether the device may run the overload by calling others. Old snapshots do not say."""
        return self.composite or self.status == "decomposed"

    @property
    def is_from_list(self) -> bool:
        """Whether it rests on what a person wrote in a table or a backend's file."""
        return self.evidence in ("stated", "inferred")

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
