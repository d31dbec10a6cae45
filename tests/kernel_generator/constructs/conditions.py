"""Conditions on dtypes, on types and on other arguments, and the operators that join them."""

import operator

from kernel_generator.grammar import CONDITIONS, CONSTANT_CONDITIONS, dtype_of
from kernel_generator.scope import AND, COMPARISON, OR, PRIMARY, TERNARY, Condition, Scope
from kernel_generator.spellings import FLOATING, REDUCED, size_of
from sphinxext_opdocs.model.dtypes import COMPLEX, FLOAT8, FLOATS, INTEGERS, WIDE_UNSIGNED

_COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def _compared(scope: Scope, text: str, value: int, *limits: int) -> Condition:
    sign, limit = scope.pick("==", *_COMPARISONS), scope.pick(*limits)
    return Condition(f"{text} {sign} {limit}", _COMPARISONS[sign](value, limit), COMPARISON)


def _equality(scope: Scope, left: object, right: object, equal: bool) -> Condition:
    sign = scope.pick("==", "==", "!=")
    if scope.chance(0.15):
        left, right = right, left
    return Condition(f"{left} {sign} {right}", equal == (sign == "=="), COMPARISON)


@CONDITIONS.add(14)
def dtype_is(scope: Scope) -> Condition:
    tensor = scope.variable()
    asked = f"{tensor}.dtype()" if scope.chance(0.3) else dtype_of(scope, tensor)
    dtype = scope.any_dtype()
    return _equality(scope, asked, scope.constant(dtype), dtype == tensor.dtype)


@CONDITIONS.add(8)
def dtype_is_one_of(scope: Scope) -> Condition:
    asked = dtype_of(scope, scope.variable())
    constants = [scope.constant(dtype) for dtype in scope.dtypes_with(asked.dtype)]
    if scope.chance(0.7):
        word = scope.pick(" || ", " || ", " or ")
        return Condition(word.join(f"{asked} == {each}" for each in constants), True, OR)
    word = scope.pick(" && ", " && ", " and ")
    return Condition(word.join(f"{asked} != {each}" for each in constants), False, AND)


@CONDITIONS.add(12)
def dtypes_are_equal(scope: Scope) -> Condition | None:
    if not scope.others:
        return None
    other, method = scope.pick(*scope.others), scope.pick("scalar_type()", "dtype()")
    equal = other.dtype == scope.subject.dtype
    return _equality(scope, f"{scope.subject}.{method}", f"{other}.{method}", equal)


@CONDITIONS.add(8)
def dtype_predicate(scope: Scope) -> Condition:
    tensor = scope.variable()
    asked = dtype_of(scope, tensor)
    text, members = scope.pick(
        (f"{tensor}.is_floating_point()", FLOATS),
        (f"at::is_floating_point({tensor})", FLOATS),
        (f"{tensor}.is_complex()", COMPLEX),
        (f"{tensor}.is_signed()", (*FLOATS, *COMPLEX, *INTEGERS[1:])),
        (f"at::isFloatingType({asked})", FLOATS),
        (f"c10::isComplexType({asked})", COMPLEX),
        (f"at::isReducedFloatingType({asked})", REDUCED),
        (f"c10::isFloat8Type({asked})", FLOAT8),
        (f"at::isIntegralType({asked}, /*includeBool=*/false)", (*INTEGERS, *WIDE_UNSIGNED)),
        (f"c10::isIntegralType({asked}, true)", ("bool", *INTEGERS, *WIDE_UNSIGNED)),
    )
    return Condition(text, tensor.dtype in members)


@CONDITIONS.add(4)
def element_size(scope: Scope) -> Condition:
    tensor = scope.variable()
    form = scope.pick(
        "{}.element_size()",
        "{}.itemsize()",
        "{}.dtype().itemsize()",
        "c10::elementSize({}.scalar_type())",
    )
    return _compared(scope, form.format(tensor), size_of(tensor.dtype), 2, 4, 4, 8)


@CONDITIONS.add(22)
def flag(scope: Scope) -> Condition | None:
    return scope.pick(*scope.flags) if scope.flags else None


@CONDITIONS.add(24)
def integer_test(scope: Scope) -> Condition | None:
    return _compared(scope, scope.pick(*scope.integers), 1, 0, 1, 2) if scope.integers else None


@CONDITIONS.add(6)
def optional_is_given(scope: Scope) -> Condition | None:
    if not scope.optionals:
        return None
    return Condition(f"{scope.pick(*scope.optionals)}.has_value()", True)


@CONDITIONS.add(12)
def constant_at_run_time(scope: Scope) -> Condition | None:
    return CONSTANT_CONDITIONS.write(scope) if scope.types or scope.constants else None


@CONDITIONS.add(7, nests=True)
def and_or(scope: Scope) -> Condition:
    inner = scope.block(depth=min(scope.depth - 1, 1))
    left, right = CONDITIONS.write(inner), CONDITIONS.write(inner)
    if scope.chance(0.5):
        text = f"{left.within(AND)} {scope.pick('&&', '&&', 'and')} {right.within(AND)}"
        return Condition(text, left.holds and right.holds, AND)
    text = f"{left.within(OR)} {scope.pick('||', '||', 'or')} {right.within(OR)}"
    return Condition(text, left.holds or right.holds, OR)


@CONDITIONS.add(2, nests=True)
def and_binds_before_or(scope: Scope) -> Condition:
    a, b, c = (CONDITIONS.write(scope.block(depth=0)) for _ in range(3))
    text = f"{a.within(OR)} || {b.within(AND)} && {c.within(AND)}"
    return Condition(text, a.holds or (b.holds and c.holds), OR)


@CONDITIONS.add(1, nests=True)
def ternary_condition(scope: Scope) -> Condition:
    test, then, otherwise = (CONDITIONS.write(scope.block(depth=0)) for _ in range(3))
    text = f"{test.within(OR)} ? {then} : {otherwise}"
    return Condition(text, then.holds if test.holds else otherwise.holds, TERNARY)


@CONDITIONS.add(1, nests=True)
def conditions_compared(scope: Scope) -> Condition:
    left, right = (CONDITIONS.write(scope.block(depth=0)) for _ in range(2))
    return _equality(scope, left.within(PRIMARY), right.within(PRIMARY), left.holds == right.holds)


@CONSTANT_CONDITIONS.add(5)
def is_same(scope: Scope) -> Condition | None:
    if not scope.types:
        return None
    type_, dtype = scope.pick(*scope.types), scope.any_dtype()
    form = scope.pick("std::is_same_v<{}, {}>", "std::is_same<{}, {}>::value")
    # The parentheses keep a macro from splitting its arguments at the comma.
    return Condition(f"({form.format(type_, scope.cpp_type(dtype))})", dtype == type_.dtype)


@CONSTANT_CONDITIONS.add(4)
def type_trait(scope: Scope) -> Condition | None:
    if not scope.types:
        return None
    type_ = scope.pick(*scope.types)
    form, members = scope.pick(
        ("std::is_floating_point_v<{}>", FLOATING),
        ("std::is_floating_point<{}>::value", FLOATING),
        ("std::is_integral_v<{}>", ("bool", *INTEGERS)),
        ("std::is_unsigned_v<{}>", ("bool", "uint8")),
        ("std::is_signed_v<{}>", (*FLOATING, *INTEGERS[1:])),
        ("std::is_arithmetic_v<{}>", ("bool", *INTEGERS, *FLOATING)),
        ("c10::is_complex<{}>::value", COMPLEX),
    )
    return Condition(form.format(type_), type_.dtype in members)


@CONSTANT_CONDITIONS.add(3)
def size_of_type(scope: Scope) -> Condition | None:
    if not scope.types:
        return None
    type_ = scope.pick(*scope.types)
    return _compared(scope, f"sizeof({type_})", size_of(type_.dtype), 2, 4, 4, 8)


@CONSTANT_CONDITIONS.add(20)
def constant_in_scope(scope: Scope) -> Condition | None:
    return scope.pick(*scope.constants) if scope.constants else None


@CONDITIONS.add(1)
def dtype_in_a_set(scope: Scope) -> Condition:
    name, asked = scope.global_name("dtypes"), dtype_of(scope, scope.variable())
    listed = ", ".join(map(scope.constant, scope.dtypes_with(asked.dtype)))
    scope.define(f"static const std::unordered_set<at::ScalarType> {name} = {{{listed}}};")
    form = scope.pick(
        "{0}.count({1}) > 0",
        "{0}.find({1}) != {0}.end()",
        "std::find({0}.begin(), {0}.end(), {1}) != {0}.end()",
    )
    return Condition(form.format(name, asked), True, COMPARISON)
