"""Statements that refuse a call: checks, throws and typed access to a tensor's data."""

from kernel_generator.grammar import (
    CONDITIONS,
    ENDINGS,
    STEPS,
    braces,
    condition,
    dtype_of,
    refusal,
    tensor,
)
from kernel_generator.scope import COMPARISON, OR, Scope, Typed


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
def check_of_no_dtype(scope: Scope) -> str | None:
    """No call fails these. Under a ``try``, they would lead to a handler that no call tests."""
    if scope.draft.catches:
        return None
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
def dtype_in_a_message(scope: Scope) -> str | None:
    if scope.draft.catches:
        return None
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


@STEPS.add(14)
def access_to_another_tensor(scope: Scope) -> str | None:
    return access(scope, tensor(scope, scope.pick(*scope.others))) if scope.others else None


@STEPS.add(20)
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


@ENDINGS.add(250)
def loop_over_elements(scope: Scope) -> str | None:
    """The usual inside of a dispatch, which takes the data of every tensor."""
    if not any(type_.dtype == scope.subject.dtype for type_ in scope.types):
        return None
    lines = [access(scope, other) for other in scope.others]
    type_ = scope.type_for(scope.subject.dtype)
    result, source, i = (scope.local_name(stem) for stem in ("result", "source", "i"))
    pointer = f"data_ptr<{type_}>()"
    copy = f"{scope.member(result, pointer)}[{i}] = {source}[0];"
    lines += [
        f"auto {result} = at::empty_like({scope.subject});",
        f"const auto* {source} = {scope.member(scope.subject, pointer)};",
        f"for (int64_t {i} = 0; {i} < {result}.numel(); {i}++) {copy}",
    ]
    return "\n".join(lines)


@STEPS.add(8)
def check_of_equal_dtypes(scope: Scope) -> str | None:
    alike = [other for other in scope.others if other.dtype == scope.subject.dtype]
    if not alike:
        return None
    form = scope.pick(
        "{}.scalar_type() == {}.scalar_type()",
        "{}.dtype() == {}.dtype()",
        "{}.options().dtype() == {}.options().dtype()",
    )
    return checked(scope, form.format(*scope.shuffled([scope.subject, scope.pick(*alike)])))


@STEPS.add(1)
def check_with_no_semicolon(scope: Scope) -> str:
    """``TORCH_CHECK`` expands to a whole ``if``, so this compiles."""
    test = condition(scope, holds=True)
    return f"TORCH_CHECK({test})\nint64_t {scope.local_name('rows')} = {scope.subject}.size(0);"


@STEPS.add(0.7)
def throw_in_an_expression(scope: Scope) -> str:
    test, name = condition(scope, holds=True).within(OR), scope.local_name("width")
    return f'const int {name} = {test} ? 4 : throw std::runtime_error("not supported");'


@STEPS.add(1)
def access_behind_a_short_circuit(scope: Scope) -> str:
    target, test = scope.variable(), CONDITIONS.write(scope).within(COMPARISON)
    pointer = scope.member(target, f"data_ptr<{scope.type_for(target.dtype)}>()")
    form = scope.pick(
        "bool {} = {} && {} != nullptr;", "bool {} = {} || {};", "auto {} = {} ? {} : nullptr;"
    )
    return form.format(scope.local_name("seen"), test, pointer)


@STEPS.add(1)
def check_of_many_tensors(scope: Scope) -> str:
    name = scope.global_name("check_all")
    alike = [other for other in scope.others if other.dtype == scope.subject.dtype]
    test = condition(scope.function(Typed("t", scope.subject.dtype), depth=0), holds=True)
    scope.define(f"static void {name}_one(const at::Tensor& t) {braces(checked(scope, test))}")
    head = f"template <typename... Tensors>\nvoid {name}(const Tensors&... tensors)"
    scope.define(f"{head} {braces(f'({name}_one(tensors), ...);')}")
    return f"{name}({', '.join(each.text for each in (scope.subject, *alike))});"
