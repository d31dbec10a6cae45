"""torch's macros that check, throw and switch on a dtype. They are known by name, not expanded."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import zip_longest
from typing import NamedTuple

from sphinxext_opdocs.analysis.cpp.kernel_walk import checks, unknown_code
from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import Call, ElementType
from sphinxext_opdocs.analysis.cpp.kernel_walk.dtype_spellings import FAMILIES
from sphinxext_opdocs.analysis.cpp.kernel_walk.walk import Walk, constant
from sphinxext_opdocs.analysis.cpp.syntax import tree
from sphinxext_opdocs.analysis.cpp.syntax.cursor import split
from sphinxext_opdocs.analysis.cpp.syntax.expression_parser import arguments_of, expression_of
from sphinxext_opdocs.analysis.cpp.syntax.groups import Group, Items, text_of
from sphinxext_opdocs.analysis.kernels import forgetting
from sphinxext_opdocs.analysis.kernels.runs import NO_RUNS, Runs
from sphinxext_opdocs.analysis.kernels.values import DtypeOf, Tensor, Unknown, Value

#: The macros that throw unless an argument is true, each with that argument's position.
_CHECKS = {
    **dict.fromkeys(
        "TORCH_CHECK STD_TORCH_CHECK TORCH_CHECK_TYPE TORCH_CHECK_VALUE TORCH_CHECK_INDEX "
        "TORCH_CHECK_NOT_IMPLEMENTED TORCH_CHECK_LINALG TORCH_CHECK_ARG TORCH_INTERNAL_ASSERT "
        "TORCH_SYM_CHECK AT_CHECK AT_ASSERT AT_ASSERTM CAFFE_ENFORCE ET_CHECK ET_CHECK_MSG".split(),
        0,
    ),
    **dict.fromkeys(["TORCH_CHECK_WITH", "TORCH_CHECK_WITH_MSG"], 1),
}
#: A release build leaves these out.
_DEBUG_CHECKS = frozenset(["assert", "TORCH_INTERNAL_ASSERT_DEBUG_ONLY", "DCHECK"])
NDEBUG = ("#if", "defined(NDEBUG)")
_COMPARISONS = {"EQ": "==", "NE": "!=", "LT": "<", "LE": "<=", "GT": ">", "GE": ">="}
_COMPARING_CHECK = re.compile(rf"TORCH_(?P<debug>D)?CHECK_(?P<comparison>{'|'.join(_COMPARISONS)})")
#: These only report, so their arguments are not even evaluated.
_REPORTS = re.compile(r"TORCH_WARN\w*|C10_LOG_\w+|RECORD_(FUNCTION|USER_SCOPE)|V?LOG|C10_UNUSED")
#: These test the status of a call that does not concern dtypes.
_CHECKS_STATUS = re.compile(
    r"(C10|AT|TORCH)_(CUDA|HIP|XPU|CUDNN|CUSOLVER|CUSPARSE|CUDSS|MKL)\w*_CHECK\w*|(CUFFT|MKL_DFTI)_CHECK"
)

#: With ``_AND`` or ``_AND2``, the macro's first one or two arguments are further dtypes.
_FAMILY_MACRO = re.compile(
    rf"AT_DISPATCH_(?P<case>CASE_)?(?P<family>{'|'.join(FAMILIES)})(?P<extras>_AND(?P<count>\d?))?"
)
#: The macros that list a family for ``AT_DISPATCH_V2``.
FAMILY_LISTS = frozenset(f"AT_{family}" for family in FAMILIES)
#: Every dispatch macro takes the dtype to switch on, a name for error messages, and the code.
_DISPATCH_ARGUMENT_COUNT = 3


class _Case(NamedTuple):
    """The code that a dispatch macro runs for some dtypes."""

    family: tuple[str, ...]
    #: Expressions for further dtypes.
    extras: tuple[tree.Node, ...]
    #: What the code calls the C++ type, such as ``scalar_t``. Empty for a case that is unreadable.
    alias: str
    code: Items


class _Dispatch(NamedTuple):
    subject: tree.Node
    #: Each with its code parsed.
    cases: list[tuple[_Case, tree.Node]]


def is_known(name: str) -> bool:
    return name in _CHECKS or name in _DEBUG_CHECKS or (name.isupper() and _is_other_macro(name))


def _is_other_macro(name: str) -> bool:
    patterns = (_COMPARING_CHECK, _REPORTS, _CHECKS_STATUS, _FAMILY_MACRO)
    is_dispatch = name.removeprefix("AT_").removeprefix("THO_") in (
        "DISPATCH_SWITCH",
        "DISPATCH_V2",
    )
    return (
        is_dispatch or name in checks.ALWAYS_FAILS or any(one.fullmatch(name) for one in patterns)
    )


def run(walk: Walk, name: str, given: Group) -> Value:
    """Apply a macro for which ``is_known`` is true."""
    if name in checks.ALWAYS_FAILS:
        walk.paths.keep(NO_RUNS)
    elif "_DISPATCH_" in name:
        return _dispatch(walk, name, given)
    elif _CHECKS_STATUS.fullmatch(name):
        for argument in given.parsed(arguments_of):
            walk.value(argument)
    elif not _REPORTS.fullmatch(name):
        _check(walk, name, given)
    return None


def _check(walk: Walk, name: str, given: Group) -> None:
    paths = walk.paths
    arguments = given.parsed(arguments_of)
    comparing = _COMPARING_CHECK.fullmatch(name)
    condition: tree.Node = tree.Unreadable(given.items, given.place)
    if comparing and len(arguments) == 2:
        condition = tree.Binary(_COMPARISONS[comparing["comparison"]], *arguments)
    elif not comparing and len(arguments) > _CHECKS.get(name, 0):
        condition = arguments[_CHECKS.get(name, 0)]

    if checks.is_for_callers(name, arguments):
        checks.note(walk, condition, () if comparing else arguments[_CHECKS.get(name, 0) + 1 :])

    def require() -> None:
        forgetting.check(paths, partial(walk.condition, condition))

    if name in _DEBUG_CHECKS or (comparing and comparing["debug"]):
        is_release = Unknown(paths.doubt("build-condition", "defined(NDEBUG)"), identity=NDEBUG)
        paths.either_way(paths.ask(is_release), lambda: None, require)
    else:
        require()


def _dispatch(walk: Walk, name: str, given: Group) -> Value:
    """A dtype that has no case is refused."""
    dispatch = given.parsed(_parser_for(name))
    if dispatch is None:
        return unknown_code.unreadable(walk, tree.Unreadable([name, given], given.place))
    subject = walk.value(dispatch.subject)
    return walk.paths.each(subject, partial(_switch_on, walk, dispatch, given))


def _switch_on(walk: Walk, dispatch: _Dispatch, given: Group, subject: Value) -> Value:
    paths, sets = walk.paths, walk.sets
    dtype = subject.dtype if isinstance(subject, Tensor) else subject
    branches = []
    taken = NO_RUNS
    for case, code in dispatch.cases:
        paths.place = given.place
        runs = sets.without(_runs_of_case(walk, case, dtype), taken)
        taken = sets.either(taken, runs)
        branches.append((runs, partial(_run_case, walk, case, code, dtype, given)))
    return paths.fork(branches)


def _runs_of_case(walk: Walk, case: _Case, dtype: Value) -> Runs:
    paths = walk.paths
    if not case.alias:
        return paths.ask(paths.unknown("unknown-call", text_of(case.code), dtype))
    runs = paths.where(dtype, frozenset(case.family)) if case.family else NO_RUNS
    for extra in case.extras:
        runs = walk.sets.either(runs, walk.operations.same_dtype(dtype, walk.value(extra)))
    return runs


def _run_case(walk: Walk, case: _Case, code: tree.Node, dtype: Value, given: Group) -> Value:
    paths = walk.paths
    paths.place = given.place
    if not case.alias:
        return walk.value(code)
    if isinstance(dtype, DtypeOf):
        paths.mark("switch", dtype.argument)
    with walk.block():
        walk.bind(case.alias, constant(ElementType(dtype)))
        return walk.call(walk.value(code), Call("", (), []))


@cache
def _parser_for(macro: str) -> Callable[[Group], _Dispatch | None]:
    """Always the same function for one macro, since a group keeps its results by function."""
    return partial(_parse_dispatch, macro)


def _parse_dispatch(macro: str, given: Group) -> _Dispatch | None:
    arguments = split(given.items)
    family = _FAMILY_MACRO.fullmatch(macro)
    extra_count = _extra_count(family) if family else 0
    if len(arguments) < extra_count + _DISPATCH_ARGUMENT_COUNT:
        return None
    subject, _name, *rest = arguments[extra_count:]
    if family:
        cases = [_family_case(family, arguments, given, code_start=extra_count + 2)]
    elif macro.endswith("V2"):
        cases = [_listed_case(entry, rest[0], given) for entry in rest[1:]]
    else:
        cases = list(_switch_cases(_joined(rest), given))
    parsed = [(case, expression_of(case.code, given.place)) for case in _merged(cases)]
    return _Dispatch(expression_of(subject, given.place), parsed)


def _extra_count(family: re.Match[str]) -> int:
    """How many dtypes the macro takes besides those of its family."""
    return int(family["count"] or 1) if family["extras"] else 0


def _family_case(
    family: re.Match[str], arguments: list[Items], given: Group, code_start: int
) -> _Case:
    extras = [expression_of(extra, given.place) for extra in arguments[: _extra_count(family)]]
    alias = "index_t" if family["family"] == "INDEX_TYPES" else "scalar_t"
    return _Case(FAMILIES[family["family"]], tuple(extras), alias, _joined(arguments[code_start:]))


def _listed_case(entry: Items, code: Items, given: Group, alias: str = "scalar_t") -> _Case:
    """*entry* is one dtype, or a family such as ``AT_FLOATING_TYPES``."""
    if family := FAMILIES.get(text_of(entry).removeprefix("AT_")):
        return _Case(family, (), alias, code)
    return _Case((), (expression_of(entry, given.place),), alias, code)


def _switch_cases(code: Items, given: Group) -> Iterator[_Case]:
    """The cases inside ``AT_DISPATCH_SWITCH``, where macro names and their arguments alternate."""
    items = [item for item in code if item != ";"]
    for name, group in zip_longest(items[::2], items[1::2]):
        macro = name if isinstance(name, str) else ""
        arguments = split(group.items) if isinstance(group, Group) else []
        family = _FAMILY_MACRO.fullmatch(macro)
        if len(arguments) > 1 and macro in ("AT_DISPATCH_CASE", "THO_DISPATCH_CASE"):
            yield _listed_case(arguments[0], _joined(arguments[1:]), given)
        elif len(arguments) > 2 and macro.endswith("_PRIVATE_CASE_TYPE_USING_HINT"):
            yield _listed_case(arguments[0], _joined(arguments[2:]), given, text_of(arguments[1]))
        elif family and len(arguments) > _extra_count(family):
            yield _family_case(family, arguments, given, code_start=_extra_count(family))
        else:
            yield _Case((), (), "", [item for item in (name, group) if item is not None])


def _joined(arguments: list[Items]) -> Items:
    """Put back the commas in code that is the rest of a macro's arguments."""
    return [item for argument in arguments for item in (",", *argument)][1:]


def _merged(cases: list[_Case]) -> list[_Case]:
    """Merge neighbouring cases with the same code, which a macro often repeats for each dtype."""
    merged: list[_Case] = []
    for case in cases:
        last = merged[-1] if merged else None
        if last and case.alias and (last.alias, last.code) == (case.alias, case.code):
            merged[-1] = case._replace(
                family=last.family + case.family, extras=last.extras + case.extras
            )
        else:
            merged.append(case)
    return merged
