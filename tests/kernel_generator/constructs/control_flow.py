"""Branches, loops, early returns and ``try``."""

from kernel_generator.grammar import (
    CONDITIONS,
    CONSTANT_CONDITIONS,
    ENDINGS,
    STEPS,
    WRAPPERS,
    Fill,
    body,
    braces,
    condition,
    refusal,
    steps,
)
from kernel_generator.scope import Scope, Typed


def _filled(scope: Scope, fill: Fill) -> str:
    return braces(fill(scope.block()))


@WRAPPERS.add(10)
def if_else(scope: Scope, fill: Fill) -> str:
    return f"if ({CONDITIONS.write(scope)}) {_filled(scope, fill)} else {_filled(scope, fill)}"


@STEPS.add(4, nests=True)
def if_alone(scope: Scope) -> str:
    return f"if ({CONDITIONS.write(scope)}) {_filled(scope, steps)}"


@WRAPPERS.add(1)
def if_with_declaration(scope: Scope, fill: Fill) -> str:
    kept = Typed(scope.local_name("type"), scope.subject.dtype)
    inner = scope.block(dtypes=(*scope.dtypes, kept), depth=scope.depth)
    head = f"const auto {kept} = {scope.subject}.scalar_type(); {condition(inner, holds=True)}"
    return f"if ({head}) {_filled(inner, fill)} else {braces(refusal(scope))}"


@WRAPPERS.add(2)
def branch_on_size(scope: Scope, fill: Fill) -> str | None:
    """The calls have both sizes. A second such branch could make a way that no call can take."""
    if scope.draft.branches_on_size:
        return None
    scope.draft.branches_on_size = True
    test = scope.pick("{}.size(0) > 2", "{}.numel() < 8", "{}.size(-1) % 4 == 0")
    return f"if ({test.format(scope.subject)}) {_filled(scope, fill)} else {_filled(scope, fill)}"


@WRAPPERS.add(20)
def switch_on_integer(scope: Scope, fill: Fill) -> str | None:
    if not scope.integers:
        return None
    first = f"case 0: {_filled(scope, fill)}" + scope.pick("\nbreak;", "\nbreak;", "")
    arms = f"{first}\ncase 1: {_filled(scope, fill)}\nbreak;\ndefault:\n{refusal(scope)}"
    return f"switch ({scope.pick(*scope.integers)}) {braces(arms)}"


@STEPS.add(25)
def refusal_if_constexpr(scope: Scope) -> str | None:
    if not scope.types and not scope.constants:
        return None
    return f"if constexpr ({condition(scope, False, CONSTANT_CONDITIONS)}) {braces(refusal(scope))}"


@WRAPPERS.add(60)
def if_constexpr(scope: Scope, fill: Fill) -> str | None:
    if not scope.types and not scope.constants:
        return None
    test = CONSTANT_CONDITIONS.write(scope)
    return f"if constexpr ({test}) {_filled(scope, fill)} else {_filled(scope, fill)}"


@STEPS.add(3)
def return_if_empty(scope: Scope) -> str:
    test = scope.pick("{}.numel() == 0", "{}.size(0) == 0", "!{}.numel()")
    return f"if ({test.format(scope.subject)}) {scope.leave}"


@ENDINGS.add(5, nests=True)
def early_return(scope: Scope) -> str:
    test, special = CONDITIONS.write(scope), f"{body(scope.block())}\n{scope.leave}"
    return f"if ({test}) {braces(special)}\n{body(scope.block())}"


@STEPS.add(1)
def return_for_one_dtype(scope: Scope) -> str:
    dtype = scope.constant(scope.any_dtype(but=[scope.subject.dtype]))
    return f"if ({scope.subject}.scalar_type() == {dtype}) {scope.leave}"


@WRAPPERS.add(3)
def loop(scope: Scope, fill: Fill) -> str:
    i = scope.local_name("i")
    head = scope.pick(
        f"for (int64_t {i} = 0; {i} < {scope.subject}.size(0); ++{i})",
        f"for (const auto {i} : c10::irange({scope.subject}.size(0)))",
        f"for (int {i} = 0; {i} < 2; {i}++)",
    )
    return f"{head} {_filled(scope, fill)}"


@STEPS.add(2, nests=True)
def loop_with_a_jump(scope: Scope) -> str:
    i, jump = scope.local_name("i"), scope.pick("break;", "continue;")
    inside = f"if ({CONDITIONS.write(scope)}) {jump}\n{steps(scope.block())}"
    return scope.pick(
        f"for (int {i} = 0; {i} < 2; ++{i}) {braces(inside)}",
        f"int {i} = 2;\nwhile ({i}-- > 0) {braces(inside)}",
        f"do {braces(inside)} while (false);",
    )


@STEPS.add(2, nests=True)
def loop_over_tensors(scope: Scope) -> str:
    alike = [other for other in scope.others if other.dtype == scope.subject.dtype]
    each = Typed(scope.local_name("each"), scope.subject.dtype)
    listed = ", ".join(tensor.text for tensor in (scope.subject, *alike))
    inside = steps(scope.block(subject=each))
    return f"for (const at::Tensor& {each} : {{{listed}}}) {braces(inside)}"


@WRAPPERS.add(3)
def try_catch(scope: Scope, fill: Fill) -> str:
    scope.draft.catches = True
    caught = scope.pick("...", "const std::exception&", "const c10::Error& error")
    handler = _filled(scope, fill) if scope.chance(0.7) else braces("throw;")
    return f"try {_filled(scope, fill)} catch ({caught}) {handler}"


@WRAPPERS.add(1)
def block_with_a_guard(scope: Scope, fill: Fill) -> str:
    guard = scope.pick(
        "at::NoGradGuard guard;", f"c10::DeviceGuard guard({scope.subject}.device());"
    )
    return braces(f"{guard}\n" + braces(fill(scope.block())))
