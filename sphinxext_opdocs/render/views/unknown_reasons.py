"""Why reading a kernel left dtypes unknown, in words for readers and for the site's author."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from sphinxext_opdocs.model import Operator, UnknownCause, UnknownReason, dotted, dtypes

#: ``{}`` stands for the words in the source that the reason is about.
_WORDINGS: dict[UnknownCause, str] = {
    "always-fails": "As far as the kernel can be read, every call of it fails.",
    "ambiguous-call": "Several definitions of {} could be meant, and they differ.",
    "build-condition": "The answer depends on {} in the build.",
    "computed-from-dtype": "A value that was computed from the dtype is tested in an unknown way.",
    "internal-error": "Reading the kernel ended in {}, a fault of opdocs.",
    "limit": "From {} on, the kernel is too long to follow.",
    "no-definition": "The kernel {} was not found.",
    "no-schema": "The signature is unknown.",
    "other-device": "In these files, {} is only defined for another device.",
    "other-language": "The kernel is no C++ or Python function that could be found.",
    "run-time": "The answer depends on a value that is known only at run time.",
    "torch-call": "It is not known what torch's {} does with these dtypes.",
    "triton-call": "It is not known whether Triton compiles {} for these dtypes.",
    "unknown-call": "The call of {} may refuse them.",
    "unknown-name": "The name {} is not known.",
    "unknown-value": "The answer depends on {}, whose value could not be worked out.",
    "unnamed": "No switch, check or typed access of {} names them.",
    "unreadable": "The code of {} could not be parsed.",
    "untyped": "The memory of {} is used without a type, and nothing names them.",
}
_ADD_ITS_FILE = "Add the file that defines it to 'path'."
#: What the site's author can do. Readers never see it.
_ADVICE: dict[UnknownCause, str] = {
    "build-condition": "Set that in 'defines'.",
    "internal-error": "Please report it.",
    "no-definition": _ADD_ITS_FILE,
    "no-schema": "Add the header that declares the function to 'path'.",
    "unknown-call": _ADD_ITS_FILE,
    "unknown-name": _ADD_ITS_FILE,
}
#: For a reason that has no words of the source.
_STAND_INS: dict[UnknownCause, str] = {"build-condition": "a macro", "torch-call": "call"}


def of_operators(operators: Iterable[Operator]) -> Iterator[str]:
    """Yield lines such as "blur, cuda: float16 unknown. blur.cu:12: The call of 'f' may ..."."""
    for operator in operators:
        for overload in operator.current_overloads:
            name = dotted(operator.name, overload.name)
            for row in overload.availability:
                for reason in row.reasons:
                    if unknown := row.still_unknown(reason):
                        is_all = len(unknown) == len(dtypes.MEASURED)
                        listed = "all dtypes" if is_all else dtypes.in_brief(unknown)
                        yield f"{name}, {row.device}: {listed} unknown. {_with_advice(reason)}"


def _with_advice(reason: UnknownReason) -> str:
    return f"{for_readers(reason)} {_ADVICE.get(reason.cause, '')}".rstrip()


def for_readers(reason: UnknownReason) -> str:
    """Return the place and the cause, as in "blur.cu:12: The name 'f' is not known."."""
    subject = repr(reason.subject) if reason.subject else _STAND_INS.get(reason.cause, "this line")
    return f"{reason.origin}: {_WORDINGS[reason.cause].format(subject)}"
