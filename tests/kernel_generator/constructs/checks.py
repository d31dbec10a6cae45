"""Statements that refuse a call: checks, throws and typed access to a tensor's data."""

from kernel_generator.grammar import ENDINGS, STEPS, braces, condition, dtype_of, refusal, tensor
from kernel_generator.scope import Scope, Typed


def checked(scope: Scope, test: object) -> str:
    form = scope.pick(
        'TORCH_CHECK({}, "wrong input");',
        'TORCH_CHECK({}, "wrong input");',
        "TORCH_CHECK({});",
        'TORCH_CHECK_TYPE({}, "wrong input");',
        'TORCH_CHECK_VALUE({}, "wrong input");',
        'TORCH_CHECK_WITH(TypeError, {}, "wrong input");',
        "TORCH_INTERNAL_ASSERT({});",
        'AT_ASSERTM({}, "wrong input");',
    )
    return form.format(test)


def access(scope: Scope, target: Typed, type_: str | None = None) -> str:
    """A statement that reads *target* as *type_*, by default the type that it is meant to have."""
    type_ = type_ or scope.type_for(target.dtype)
    name = scope.local_name("data")
    method = scope.pick("data_ptr", "data_ptr", "const_data_ptr", "mutable_data_ptr")
    pointer = scope.member(target, f"{method}<{type_}>()")
    forms = [f"consume({pointer});", f"const {type_}* {name} = {pointer};"]
    if target.text.isidentifier():  # torch gives no accessor for a temporary
        forms.append(f"auto {name} = {scope.member(target, f'accessor<{type_}, 2>()')};")
    return scope.pick(*forms)


@STEPS.add(12)
def check(scope: Scope) -> str:
    return checked(scope, condition(scope, holds=True))


@STEPS.add(6)
def throw_if(scope: Scope) -> str:
    statement = refusal(scope)
    consequence = scope.pick(statement, braces(statement))
    return f"if ({condition(scope, holds=False)}) {consequence}"


@STEPS.add(6)
def check_of_no_dtype(scope: Scope) -> str:
    form = scope.pick(
        "{0}.dim() == 2",
        "{0}.defined()",
        "{0}.device().is_cpu()",
        "!{0}.is_cuda()",
        "{0}.device() == {1}.device()",
        "{0}.layout() == {1}.layout()",
        "{0}.sizes() == {1}.sizes()",
        "{0}.size(0) == {1}.size(1) && {0}.numel() > 0",
    )
    return checked(scope, form.format(scope.subject, scope.pick(scope.subject, *scope.others)))


@STEPS.add(2)
def dtype_in_a_message(scope: Scope) -> str:
    return f'TORCH_CHECK({scope.subject}.dim() > 0, "a scalar of ", {scope.subject}.scalar_type());'


@STEPS.add(2)
def check_in_own_macro(scope: Scope) -> str:
    name, target = scope.global_name("check").upper(), scope.variable()
    test = condition(scope.function(Typed("(t)", target.dtype), depth=1), holds=True)
    form = scope.pick(
        'TORCH_CHECK({}, #t " is wrong")',
        'do {{ if (!({})) throw std::runtime_error(#t " is wrong"); }} while (0)',
    )
    scope.define(f"#define {name}(t) {form.format(test)}")
    return f"{name}({target});"


@STEPS.add(1)
def helper_that_throws(scope: Scope) -> str:
    name = scope.global_name("fail")
    scope.define(f"[[noreturn]] static void {name}() {braces(refusal(scope))}")
    return f"if ({condition(scope, holds=False)}) {name}();"


@STEPS.add(2)
def tensor_arg_check(scope: Scope) -> str:
    first, second = scope.subject, scope.pick(scope.subject, *scope.others)
    a, b = scope.local_name("arg"), scope.local_name("arg")
    allowed = ", ".join(map(scope.constant, scope.dtypes_with(first.dtype)))
    calls = [
        f'at::checkScalarTypes("op", {a}, {{{allowed}}});',
        f'at::checkScalarType("op", {b}, {scope.constant(second.dtype)});',
    ]
    if first != second and first.dtype == second.dtype:
        calls += [
            f'at::checkSameType("op", {a}, {b});',
            f'at::checkAllSameType("op", {{{a}, {b}}});',
        ]
    return f'at::TensorArg {a}{{{first}, "a", 1}}, {b}{{{second}, "b", 2}};\n{scope.pick(*calls)}'


@STEPS.add(6)
def access_to_another_tensor(scope: Scope) -> str | None:
    return access(scope, tensor(scope, scope.pick(*scope.others))) if scope.others else None


@STEPS.add(12)
def use_of_optional(scope: Scope) -> str | None:
    if not scope.optionals:
        return None
    optional = scope.pick(*scope.optionals)
    given = scope.pick("{0}.has_value()", "{0}", "{0}.has_value() && {0}->defined()")
    value = Typed(scope.pick("{}.value()", "(*{})").format(optional), optional.dtype)
    same = f"{optional}->scalar_type() == {scope.subject}.scalar_type()"
    use = scope.pick(access(scope, value), checked(scope, same))
    return f"if ({given.format(optional)}) {braces(use)}"


@STEPS.add(1)
def access_with_no_check(scope: Scope) -> str:
    """These look like typed accesses, and take any dtype."""
    target, type_ = scope.variable(), scope.cpp_type(scope.any_dtype())
    cast = scope.pick("static_cast", "reinterpret_cast")
    return f"consume({cast}<const {type_}*>({target}.data_ptr()));"


@ENDINGS.add(5)
def typed_access(scope: Scope) -> str:
    return access(scope, tensor(scope))


@ENDINGS.add(400)
def access_as_type_in_scope(scope: Scope) -> str | None:
    fitting = any(type_.dtype == scope.subject.dtype for type_ in scope.types)
    return access(scope, tensor(scope)) if fitting else None


@ENDINGS.add(4)
def check_and_raw_access(scope: Scope) -> str:
    asked = dtype_of(scope, scope.subject)
    test = " || ".join(f"{asked} == {scope.constant(d)}" for d in scope.dtypes_with(asked.dtype))
    return f"{checked(scope, test)}\nconsume({scope.subject}.data_ptr());"
