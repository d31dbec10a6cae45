"""Why reading a kernel left dtypes unknown, in words for the site's author."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from sphinxext_opdocs.model import Operator, UnknownCause, UnknownReason, dotted, dtypes

_ADD_ITS_FILE = "Add the file that defines it to 'path'."
#: ``{}`` stands for the words in the source that the reason is about.
_WORDINGS: dict[UnknownCause, str] = {
    "always-fails": "As far as the kernel can be read, every call of it fails.",
    "ambiguous-call": "Several definitions of {} could be meant, and they differ.",
    "build-condition": "The answer depends on {} in the build. Set that in 'defines'.",
    "computed-from-dtype": "A value that was computed from the dtype is tested in an unknown way.",
    "internal-error": "Reading the kernel ended in {}, a fault of opdocs. Please report it.",
    "limit": "From {} on, the kernel is too long to follow.",
    "no-definition": f"The kernel {{}} was not found. {_ADD_ITS_FILE}",
    "no-schema": "The signature is unknown. Add the header that declares the function to 'path'.",
    "other-device": "In these files, {} is only defined for another device.",
    "other-language": "The kernel is no C++ or Python function that could be found.",
    "run-time": "The answer depends on a value that is known only at run time.",
    "torch-call": "It is not known what torch's {} does with these dtypes.",
    "triton-call": "It is not known whether Triton compiles {} for these dtypes.",
    "unknown-call": f"The call of {{}} may refuse them. {_ADD_ITS_FILE}",
    "unknown-name": f"The name {{}} is not known. {_ADD_ITS_FILE}",
    "unknown-value": "The answer depends on {}, whose value could not be worked out.",
    "unnamed": "No switch, check or typed access of {} names them.",
    "unreadable": "The code of {} could not be parsed.",
    "untyped": "The memory of {} is used without a type, and nothing names them.",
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
                        yield f"{name}, {row.device}: {listed} unknown. {_in_words(reason)}"


def _in_words(reason: UnknownReason) -> str:
    subject = repr(reason.subject) if reason.subject else _STAND_INS.get(reason.cause, "this line")
    return f"{reason.origin}: {_WORDINGS[reason.cause].format(subject)}"
