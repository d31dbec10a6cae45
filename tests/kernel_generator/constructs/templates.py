"""Templates with type and value arguments, their specialisations, and traits."""

from kernel_generator.constructs.checks import access, checked
from kernel_generator.constructs.functions import TENSOR
from kernel_generator.grammar import (
    CONDITIONS,
    CONSTANT_CONDITIONS,
    ENDINGS,
    STEPS,
    WRAPPERS,
    Fill,
    body,
    braces,
    refusal,
)
from kernel_generator.scope import COMPARISON, Condition, Scope, Typed


def _template_scope(scope: Scope, **changes: object) -> Scope:
    return scope.function(Typed("t", scope.subject.dtype), in_template=True, **changes)


def _typed_scope(scope: Scope) -> Scope:
    return _template_scope(scope, types=(Typed("T", scope.subject.dtype),))


def _typed_call(scope: Scope, form: str) -> str:
    """*form* with the subject's type and the subject, under a dispatch if no type is in scope."""
    dtype = scope.subject.dtype
    if scope.types or scope.chance(0.15):
        return form.format(scope.type_for(dtype), scope.subject)
    name, cases = scope.local_name("type"), []
    for each in scope.dtypes_with(dtype):
        call = form.format(scope.cpp_type(each), scope.subject)
        cases.append(f"if ({name} == {scope.constant(each)}) {braces(call)}")
    chain = " else ".join([*cases, braces(refusal(scope))])
    return f"const auto {name} = {scope.subject}.scalar_type();\n{chain}"


def _wants_a_launcher(scope: Scope) -> bool:
    """Whether to write a typed launcher. Most real ones are called from inside a dispatch."""
    return bool(scope.types) or scope.chance(0.06)


@ENDINGS.add(120, nests=True)
def function_template(scope: Scope) -> str | None:
    if not _wants_a_launcher(scope):
        return None
    name, word = scope.global_name("launch"), scope.pick("typename", "class")
    scope.define(
        f"template <{word} T>\nvoid {name}({TENSOR} t) {braces(body(_typed_scope(scope)))}"
    )
    return _typed_call(scope, name + "<{}>({});")


@ENDINGS.add(50, nests=True)
def function_specialisation(scope: Scope) -> str | None:
    if not _wants_a_launcher(scope):
        return None
    name, inner = scope.global_name("launch"), _typed_scope(scope)
    works_in_general = scope.chance(0.5)
    general = access(inner, inner.subject) if works_in_general else refusal(scope)
    scope.define(f"template <typename T>\nvoid {name}({TENSOR} t) {braces(general)}")
    for dtype in scope.dtypes_with(scope.subject.dtype, most=3):
        type_ = scope.cpp_type(dtype)
        refuses = works_in_general and dtype != scope.subject.dtype
        special = refusal(scope) if refuses else f"consume(t.data_ptr<{type_}>());"
        scope.define(f"template <>\nvoid {name}<{type_}>({TENSOR} t) {braces(special)}")
    return _typed_call(scope, name + "<{}>({});")


@ENDINGS.add(35, nests=True)
def class_specialisation(scope: Scope) -> str | None:
    if not _wants_a_launcher(scope):
        return None
    name, head = scope.global_name("Launcher"), f"static void run({TENSOR} t) "
    general = braces(head + braces(body(_typed_scope(scope))))
    special = braces(head + braces(refusal(scope)))
    refused = scope.cpp_type(scope.any_dtype(but=[scope.subject.dtype]))
    scope.define(f"template <typename T>\nstruct {name} {general};")
    scope.define(
        scope.pick(
            f"template <>\nstruct {name}<{refused}> {special};",
            f"template <>\nstruct {name}<{refused}> {special};",
            f"template <typename U>\nstruct {name}<c10::complex<U>> {special};",
        )
    )
    return _typed_call(scope, name + "<{}>::run({});")


@ENDINGS.add(25, nests=True)
def type_deduced_from_a_pointer(scope: Scope) -> str | None:
    if not _wants_a_launcher(scope):
        return None
    name, work = scope.global_name("compute"), braces(body(_typed_scope(scope)))
    scope.define(f"template <typename T>\nvoid {name}(const T* data, {TENSOR} t) {work}")
    return _typed_call(scope, f"{name}({scope.member('{1}', 'data_ptr<{0}>()')}, {{1}});")


@ENDINGS.add(15, nests=True)
def overload_on_a_pointer(scope: Scope) -> str | None:
    if not _wants_a_launcher(scope):
        return None
    name, refused = scope.global_name("compute"), scope.any_dtype(but=[scope.subject.dtype])
    scope.define(f"template <typename T>\nvoid {name}(T* data) {braces('consume(data);')}")
    scope.define(f"inline void {name}({scope.cpp_type(refused)}* data) {braces(refusal(scope))}")
    return _typed_call(scope, f"{name}({scope.member('{1}', 'data_ptr<{0}>()')});")


@ENDINGS.add(25, nests=True)
def generic_lambda_with_a_tag(scope: Scope) -> str | None:
    if not _wants_a_launcher(scope):
        return None
    name, type_ = scope.local_name("launch"), Typed(scope.local_name("T"), scope.subject.dtype)
    inner = scope.lambda_body(types=scope.with_type(type_), in_template=True)
    work = braces(f"using {type_} = decltype(tag);\n{body(inner)}")
    return f"auto {name} = [&](auto tag) {work};\n" + _typed_call(scope, name + "({0}{{}});")


@WRAPPERS.add(3)
def bool_template_argument(scope: Scope, fill: Fill) -> str:
    name, default = scope.global_name("launch"), scope.pick("true", "false")
    inner = _template_scope(scope, constants=(Condition("kStrict", True),))
    choice = (
        f"if constexpr (kStrict) {braces(fill(inner.block()))} else {braces(fill(inner.block()))}"
    )
    scope.define(f"template <bool kStrict = {default}>\nvoid {name}({TENSOR} t) {braces(choice)}")
    if scope.chance(0.5):
        return f"{name}{scope.pick('<true>', '<false>', '<>', '')}({scope.subject});"
    calls = f"{name}<true>({scope.subject});\nelse {name}<false>({scope.subject});"
    return f"if ({CONDITIONS.write(scope)}) {calls}"


@WRAPPERS.add(2)
def integer_template_argument(scope: Scope, fill: Fill) -> str:
    name, width = scope.global_name("launch"), scope.pick(2, 4, 8)
    inner = _template_scope(scope, constants=(Condition("kWidth * 2 > 4", width > 2, COMPARISON),))
    limit = checked(scope, "t.element_size() * kWidth <= 16")
    work = braces(f"{limit}\n{fill(inner)}")
    scope.define(f"template <int kWidth>\nvoid {name}({TENSOR} t) {work}")
    return f"{name}<{width}>({scope.subject});"


@WRAPPERS.add(2)
def flag_made_constant(scope: Scope, fill: Fill) -> str:
    macro, test = scope.global_name("bool_switch").upper(), CONDITIONS.write(scope)
    arms = [
        f"{{ constexpr bool NAME = {value}; return __VA_ARGS__(); }}" for value in ("true", "false")
    ]
    scope.define(f"#define {macro}(TEST, NAME, ...) [&] {{ if (TEST) {arms[0]} else {arms[1]} }}()")
    constant = Condition(scope.local_name("kFlag"), test.holds)
    inner = scope.lambda_body(constants=(*scope.constants, constant), copies=scope.copies * 2)
    return f"{macro}({test}, {constant}, [&] {braces(fill(inner))});"


@CONSTANT_CONDITIONS.add(2)
def own_trait(scope: Scope) -> Condition | None:
    if not scope.types:
        return None
    name, type_ = scope.global_name("is_fast"), scope.pick(*scope.types)
    general, special, use = scope.pick(
        (
            "struct {0} : std::false_type {{}};",
            "struct {0}<{1}> : std::true_type {{}};",
            "{0}<{1}>::value",
        ),
        (
            "struct {0} {{ static constexpr bool ok = false; }};",
            "struct {0}<{1}> {{ static constexpr bool ok = true; }};",
            "{0}<{1}>::ok",
        ),
        ("constexpr bool {0} = false;", "constexpr bool {0}<{1}> = true;", "{0}<{1}>"),
    )
    scope.define(f"template <typename T> {general.format(name)}")
    for dtype in scope.dtypes_with(type_.dtype):
        scope.define(f"template <> {special.format(name, scope.cpp_type(dtype))}")
    return Condition(use.format(name, type_), True)


@STEPS.add(6)
def accumulator_type(scope: Scope) -> str | None:
    """A buffer whose dtype and whose type are worked out apart, and may not agree."""
    if not scope.types:
        return None
    type_, alias = scope.pick(*scope.types), scope.local_name("acc_t")
    trait = scope.global_name("Wider")
    scope.define(f"template <typename T> struct {trait} {{ using type = T; }};")
    scope.define(f"template <> struct {trait}<at::Half> {{ using type = float; }};")
    wider = scope.pick(
        f"typename {trait}<{type_}>::type",
        f"at::opmath_type<{type_}>",
        f"std::conditional_t<sizeof({type_}) == 2, float, {type_}>",
    )
    source = scope.subject
    dtype = scope.pick(
        f"at::toOpMathType({source}.scalar_type())", f"c10::CppTypeToScalarType<{alias}>::value"
    )
    sums = Typed(scope.local_name("sums"), type_.dtype)
    made = f"at::Tensor {sums} = at::empty({source}.sizes(), {source}.options().dtype({dtype}));"
    return f"using {alias} = {wider};\n{made}\n{access(scope, sums, alias)}"
