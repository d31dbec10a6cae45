"""Declaring variables and writing to them: directly, through references, and in containers."""

from dataclasses import replace

from kernel_generator.constructs.checks import access, checked
from kernel_generator.constructs.tensors import of_fixed_dtype
from kernel_generator.grammar import (
    CONDITIONS,
    STEPS,
    TENSORS,
    braces,
    condition,
    dtype_of,
    negated,
    steps,
    tensor,
)
from kernel_generator.scope import OR, Condition, Scope, Typed
from kernel_generator.spellings import size_of


def new_subject(scope: Scope, value: Typed) -> str:
    """Declares a writable variable that takes the subject's place from here on."""
    scope.subject = Typed(scope.local_name("input"), value.dtype, writable=True)
    return f"{scope.pick('auto', 'at::Tensor', 'Tensor')} {scope.subject} = {value};"


def writable_subject(scope: Scope) -> str:
    """The declaration that makes the subject writable, if it needs one."""
    return "" if scope.subject.writable else new_subject(scope, scope.subject)


def conversion(scope: Scope, target: Typed) -> str:
    """A statement that gives *target* its intended dtype, if it has a certain other one."""
    other = scope.constant(scope.any_dtype(but=[target.dtype]))
    assignment = f"{target} = {target}.to({scope.constant(target.dtype)});"
    return f"if ({target}.scalar_type() == {other}) {assignment}"


@STEPS.add(8)
def derived_variable(scope: Scope) -> str:
    return new_subject(scope, TENSORS.write(scope, scope.subject))


@STEPS.add(6)
def output_variable(scope: Scope) -> str:
    source = scope.subject
    value = scope.pick(
        of_fixed_dtype(scope, source), Typed(f"at::empty_like({source})", source.dtype)
    )
    output = Typed(scope.local_name("out"), value.dtype, writable=True)
    scope.others += (output,)
    return f"auto {output} = {value};"


@STEPS.add(1)
def options_variable(scope: Scope) -> str:
    options, source = scope.local_name("options"), scope.subject
    output = Typed(scope.local_name("out"), source.dtype, writable=True)
    lines = [f"auto {options} = {source}.options();"]
    if scope.chance(0.5):
        output = replace(output, dtype=scope.any_dtype())
        lines.append(f"{options} = {options}.dtype({scope.constant(output.dtype)});")
    scope.others += (output,)
    return "\n".join([*lines, f"at::Tensor {output} = at::empty({source}.sizes(), {options});"])


@STEPS.add(5)
def dtype_kept(scope: Scope) -> str:
    value = dtype_of(scope, scope.variable())
    kept = Typed(scope.local_name("type"), value.dtype)
    scope.dtypes += (kept,)
    form = scope.pick(
        "const auto {} = {};", "at::ScalarType {} = {};", "const c10::ScalarType {}{{{}}};"
    )
    return form.format(kept, value)


@STEPS.add(4)
def flag_kept(scope: Scope) -> str:
    value = CONDITIONS.write(scope)
    kept = Condition(scope.local_name("is_special"), value.holds)
    scope.flags += (kept,)
    return f"{scope.pick('const bool', 'bool', 'auto')} {kept} = {value};"


@STEPS.add(3)
def flag_accumulated(scope: Scope) -> str:
    name, first = scope.local_name("ok"), CONDITIONS.write(scope)
    second = condition(scope, holds=True)
    update, holds = scope.pick(
        (f"{name} |= {second};", True),
        (f"{name} &= {second};", first.holds),
        (f"if ({second}) {name} = true;", True),
        (f"if ({second}) {name} = !{name};", not first.holds),
    )
    flag = Condition(name, holds)
    check = checked(scope, flag if holds else negated(scope, flag))
    return f"bool {name} = {first};\n{update}\n{check}"


@STEPS.add(3)
def reassignment(scope: Scope) -> str:
    declaration = writable_subject(scope)
    plain = f"{scope.subject} = {tensor(scope)}.contiguous();"
    return f"{declaration}\n{scope.pick(plain, conversion(scope, scope.subject))}"


@STEPS.add(1.5)
def assignment_in_branches(scope: Scope) -> str:
    test, first, second = (
        CONDITIONS.write(scope),
        tensor(scope),
        TENSORS.write(scope, scope.subject),
    )
    name = scope.local_name("input")
    scope.subject = Typed(name, (first if test.holds else second).dtype, writable=True)
    return f"at::Tensor {name};\nif ({test}) {name} = {first};\nelse {name} = {second};"


@STEPS.add(1.5)
def write_through_an_alias(scope: Scope) -> str:
    declaration, name = writable_subject(scope), scope.local_name("alias")
    binding, alias = scope.pick(
        (f"at::Tensor& {name} = {scope.subject};", name),
        (f"auto& {name} = {scope.subject};", name),
        (f"auto {name} = {scope.subject};", name),
        (f"at::Tensor* {name} = &{scope.subject};", f"(*{name})"),
    )
    return f"{declaration}\n{binding}\n{conversion(scope, Typed(alias, scope.subject.dtype))}"


@STEPS.add(1.5)
def swap(scope: Scope) -> str:
    source, scratch = scope.subject, of_fixed_dtype(scope, scope.subject)
    first, second = scope.local_name("front"), scope.local_name("back")
    scope.subject = Typed(second, source.dtype, writable=True)
    scope.others += (Typed(first, scratch.dtype, writable=True),)
    return f"at::Tensor {first} = {source}, {second} = {scratch};\nstd::swap({first}, {second});"


@STEPS.add(2, nests=True)
def shadowing(scope: Scope) -> str | None:
    hidden, name = scope.subject, scope.local_name("scratch")
    if not hidden.text.isidentifier():
        return None
    value = of_fixed_dtype(scope, hidden)
    others = tuple(other for other in scope.others if other.text != hidden.text)
    inner = scope.block(subject=Typed(hidden.text, value.dtype, writable=True), others=others)
    inside = f"at::Tensor {hidden} = {name};\n{access(inner, inner.subject)}\n{steps(inner)}"
    return f"auto {name} = {value};\n{braces(inside)}"


@STEPS.add(2)
def through_a_vector(scope: Scope) -> str:
    name, source = scope.local_name("tensors"), scope.subject
    scratch = of_fixed_dtype(scope, source)
    filling, item = scope.pick(
        (f";\n{name}.push_back({source});", f"{name}[0]"),
        (f";\n{name}.emplace_back({source}.contiguous());", f"{name}.front()"),
        (f" = {{{scratch}, {source}}};", f"{name}.at(1)"),
        (f"{{{scratch}}};\n{name}.push_back({source});", f"{name}.back()"),
    )
    return (
        f"std::vector<at::Tensor> {name}{filling}\n{new_subject(scope, Typed(item, source.dtype))}"
    )


@STEPS.add(2)
def through_a_tuple(scope: Scope) -> str:
    source, scratch = scope.subject, of_fixed_dtype(scope, scope.subject)
    first, second = scope.local_name("scratch"), scope.local_name("input")
    made, pair = f"std::make_tuple({scratch}, {source})", scope.local_name("both")
    scope.subject = Typed(second, source.dtype, writable=True)
    return scope.pick(
        f"auto [{first}, {second}] = {made};",
        f"at::Tensor {first}, {second};\nstd::tie({first}, {second}) = {made};",
        f"auto {pair} = {made};\nauto {second} = std::get<1>({pair});",
        f"auto {pair} = std::make_pair({scratch}, {source});\nauto {second} = {pair}.second;",
    )


@STEPS.add(10)
def optional_or_default(scope: Scope) -> str | None:
    if not scope.optionals:
        return None
    optional, default = scope.pick(*scope.optionals), f"at::empty_like({scope.subject})"
    kept = Typed(scope.local_name("given"), optional.dtype)
    value = scope.pick("{0}.value_or({1})", "{0}.has_value() ? *{0} : {1}").format(
        optional, default
    )
    scope.others += (kept,)
    return f"const at::Tensor {kept} = {value};"


@STEPS.add(1.5)
def global_dtype(scope: Scope) -> str:
    name, dtype = scope.global_name("dtype"), scope.any_dtype(but=[scope.subject.dtype])
    form = scope.pick(
        "constexpr auto {} = {};", "static const at::ScalarType {} = {};", "#define {} {}"
    )
    scope.define(form.format(name, scope.constant(dtype)))
    return checked(scope, f"{scope.subject}.scalar_type() != {name}")


@STEPS.add(1)
def global_alias(scope: Scope) -> str:
    name, target = scope.global_name("type"), scope.variable()
    form = scope.pick("using {0} = {1};", "typedef {1} {0};")
    scope.define(form.format(name, scope.cpp_type(target.dtype)))
    return access(scope, target, name)


@STEPS.add(1)
def global_list_of_dtypes(scope: Scope) -> str:
    name, asked = scope.global_name("allowed"), dtype_of(scope, scope.subject)
    listed = ", ".join(map(scope.constant, scope.dtypes_with(asked.dtype)))
    scope.define(f"static const std::vector<at::ScalarType> {name} = {{{listed}}};")
    found, each = scope.local_name("found"), scope.local_name("type")
    search = f"for (auto {each} : {name}) {found} = {found} || {each} == {asked};"
    return f"bool {found} = false;\n{search}\n{checked(scope, found)}"


@STEPS.add(3)
def sizes_kept(scope: Scope) -> str:
    form = scope.pick(
        "{0}.numel()", "{0}.size(0) * {0}.stride(0)", "{0}.numel() * {0}.element_size()"
    )
    return f"const int64_t {scope.local_name('count')} = {form.format(scope.variable())};"


@STEPS.add(1.5)
def element_size_kept(scope: Scope) -> str:
    name, target = scope.local_name("bytes"), scope.variable()
    size = size_of(target.dtype)
    test = scope.pick(f"{name} >= {size}", f"{name} * 8 <= {size * 8}", f"{name} % {size} == 0")
    return f"const auto {name} = {target}.element_size();\n{checked(scope, test)}"


@STEPS.add(1.5)
def dtype_reassigned(scope: Scope) -> str:
    name, source = scope.local_name("type"), scope.subject
    other = scope.constant(scope.any_dtype(but=[source.dtype]))
    change = f"if ({name} == {other}) {name} = {scope.constant(source.dtype)};"
    cast = new_subject(scope, Typed(f"{source}.to({name})", source.dtype))
    return f"auto {name} = {source}.scalar_type();\n{change}\n{cast}"


@STEPS.add(1)
def enum_from_a_condition(scope: Scope) -> str:
    enum, name = scope.global_name("Route"), scope.local_name("route")
    scope.define(f"enum class {enum} {{ Fast, Missing }};")
    test = condition(scope, holds=True).within(OR)
    declaration = f"const {enum} {name} = {test} ? {enum}::Fast : {enum}::Missing;"
    return f"{declaration}\n{checked(scope, f'{name} == {enum}::Fast')}"


@STEPS.add(2)
def write_in_place(scope: Scope) -> str:
    """The buffer keeps its dtype, whatever is written to it."""
    source, made = scope.subject, of_fixed_dtype(scope, scope.subject)
    buffer = Typed(scope.local_name("buffer"), made.dtype)
    scope.others += (buffer,)
    write = scope.pick(f"copy_({source})", "zero_()", "fill_(1)", f"resize_({source}.sizes())")
    return f"auto {buffer} = {made};\n{buffer}.{write};"


@STEPS.add(0.7)
def bits_viewed_as_another_dtype(scope: Scope) -> str:
    source = scope.subject
    bits = Typed(f"{source}.contiguous().view(at::kByte)", "uint8")
    return access(scope, bits, "uint8_t")
