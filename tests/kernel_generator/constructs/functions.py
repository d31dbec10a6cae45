"""Helper functions, lambdas, overloads, namespaces and structs."""

from dataclasses import replace

from kernel_generator.constructs.checks import access
from kernel_generator.constructs.variables import conversion, new_subject, writable_subject
from kernel_generator.grammar import (
    CONDITIONS,
    DTYPES,
    ENDINGS,
    STEPS,
    TENSORS,
    WRAPPERS,
    Fill,
    body,
    braces,
    condition,
    refusal,
    tensor,
)
from kernel_generator.scope import Condition, Scope, Typed

TENSOR = "const at::Tensor&"


@WRAPPERS.add(12)
def helper(scope: Scope, fill: Fill) -> str:
    given, by_value = tensor(scope), scope.chance(0.3)
    inner = scope.function(Typed(scope.pick("x", "self", "src"), given.dtype, writable=by_value))
    passed = [(f"{'at::Tensor' if by_value else TENSOR} {inner.subject}", given.text)]
    if scope.others:
        other = scope.pick(*scope.others)
        inner.others = (Typed("other", other.dtype),)
        passed.append((f"{TENSOR} other", other.text))
    if scope.optionals:
        inner.optionals = (replace(scope.optionals[0], text="extra"),)
        passed.append(("const std::optional<at::Tensor>& extra", scope.optionals[0].text))
    if scope.chance(0.3):
        test = CONDITIONS.write(scope)
        inner.flags = (Condition("special", test.holds),)
        passed.append(("bool special", test.text))
    if scope.chance(0.2):
        inner.dtypes = (Typed("type", given.dtype),)
        passed.append(("at::ScalarType type", f"{given}.scalar_type()"))
    parameters, arguments = zip(*scope.shuffled(passed), strict=True)
    name, linkage = scope.global_name("helper"), scope.pick("", "static ", "inline ")
    scope.define(f"{linkage}void {name}({', '.join(parameters)}) {braces(fill(inner))}")
    return f"{name}({', '.join(arguments)});"


@WRAPPERS.add(2)
def default_argument(scope: Scope, fill: Fill) -> str:
    name, default, given = scope.global_name("helper"), scope.chance(0.5), scope.chance(0.4)
    inner = scope.function(Typed("t", scope.subject.dtype))
    choice = f"if (strict) {braces(fill(inner.block()))} else {braces(fill(inner.block()))}"
    scope.define(f"void {name}({TENSOR} t, bool strict = {str(default).lower()}) {braces(choice)}")
    return (
        f"{name}({scope.subject}, {str(not default).lower()});"
        if given
        else f"{name}({scope.subject});"
    )


@WRAPPERS.add(2)
def overloads(scope: Scope, fill: Fill) -> str:
    name = scope.global_name("overloaded")
    seconds = [("", ""), (", int64_t", ", int64_t{1}"), (", at::ScalarType", ", at::kFloat")]
    chosen = scope.shuffled([*seconds, (f", {TENSOR}", f", {scope.subject}")])[:2]
    for parameter, _ in chosen:
        inner = scope.function(Typed("t", scope.subject.dtype))
        scope.define(f"static void {name}({TENSOR} t{parameter}) {braces(fill(inner))}")
    return f"{name}({scope.subject}{scope.pick(*chosen)[1]});"


@WRAPPERS.add(2)
def namespaces(scope: Scope, fill: Fill) -> str:
    spaces = [scope.global_name("space"), scope.global_name("space")]
    for space in spaces:
        inner = scope.function(Typed("t", scope.subject.dtype))
        scope.define(
            f"namespace {space} " + braces(f"void launch({TENSOR} t) {braces(fill(inner))}")
        )
    space = scope.pick(*spaces)
    return scope.pick(
        f"{space}::launch({scope.subject});",
        braces(f"using {space}::launch;\nlaunch({scope.subject});"),
    )


@WRAPPERS.add(2)
def struct_with_a_method(scope: Scope, fill: Fill) -> str:
    name, variable = scope.global_name("Runner"), scope.local_name("runner")
    work = braces(fill(scope.function(Typed("held", scope.subject.dtype))))
    members, use = scope.pick(
        (f"at::Tensor held;\nvoid run() const {work}", "{0} {1}{{{2}}};\n{1}.run();"),
        (
            f"explicit {name}({TENSOR} t) : held(t) {{}}\nvoid run() {work}\nat::Tensor held;",
            "{0} {1}({2});\n{1}.run();",
        ),
        (f"static void apply({TENSOR} held) {work}", "{0}::apply({2});"),
        (f"void operator()({TENSOR} held) const {work}", "{0}{{}}({2});"),
    )
    scope.define(f"struct {name} {braces(members)};")
    return use.format(name, variable, scope.subject)


@STEPS.add(1)
def struct_of_parameters(scope: Scope) -> str:
    name, variable, source = scope.global_name("Params"), scope.local_name("params"), scope.subject
    scope.define(f"struct {name} {{ at::Tensor input; at::ScalarType type; int64_t rows; }};")
    scope.dtypes += (Typed(f"{variable}.type", source.dtype),)
    fields = f"{variable}.input = {source};\n{variable}.type = {source}.scalar_type();"
    read_back = new_subject(scope, Typed(f"{variable}.input", source.dtype))
    return f"{name} {variable};\n{fields}\n{read_back}"


@CONDITIONS.add(3, nests=True)
def predicate_function(scope: Scope) -> Condition:
    name, target = scope.global_name("is_fine"), scope.variable()
    inner = scope.function(Typed("t", target.dtype))
    test = CONDITIONS.write(inner)
    code = scope.pick(f"return {test};", f"if ({test}) return true;\nreturn false;")
    scope.define(f"static bool {name}({TENSOR} t) {braces(code)}")
    return Condition(f"{name}({target})", test.holds)


@CONDITIONS.add(2)
def predicate_with_a_switch(scope: Scope) -> Condition:
    name, target = scope.global_name("is_supported"), scope.variable()
    labels = "\n".join(f"case {scope.constant(d)}:" for d in scope.dtypes_with(target.dtype))
    arms = braces(f"{labels}\nreturn true;\ndefault:\nreturn false;")
    scope.define(f"inline bool {name}(at::ScalarType type) " + braces(f"switch (type) {arms}"))
    return Condition(f"{name}({target}.scalar_type())", True)


@DTYPES.add(1)
def dtype_from_a_function(scope: Scope, source: Typed) -> Typed:
    name, other = scope.global_name("compute_type"), scope.any_dtype(but=[source.dtype])
    code = f"return type == {scope.constant(other)} ? {scope.constant(source.dtype)} : type;"
    scope.define(f"static at::ScalarType {name}(at::ScalarType type) {braces(code)}")
    return Typed(f"{name}({source}.scalar_type())", source.dtype)


@TENSORS.add(3, nests=True)
def tensor_from_a_function(scope: Scope, source: Typed) -> Typed:
    name = scope.global_name("prepare")
    inner = scope.function(Typed("t", source.dtype), leave="return t;", depth=0)
    step = STEPS.write(inner)
    result = tensor(inner)
    scope.define(f"static at::Tensor {name}({TENSOR} t) " + braces(f"{step}\nreturn {result};"))
    return Typed(f"{name}({source})", result.dtype)


@STEPS.add(3)
def parameter_that_is_written(scope: Scope) -> str:
    declaration, name = writable_subject(scope), scope.global_name("convert")
    parameter, inside, argument = scope.pick(
        ("at::Tensor& t", "t", "{}"),
        ("at::Tensor* t", "(*t)", "&{}"),
        ("at::Tensor t", "t", "{}"),
    )
    code = conversion(scope, Typed(inside, scope.subject.dtype))
    scope.define(f"static void {name}({parameter}) {braces(code)}")
    return f"{declaration}\n{name}({argument.format(scope.subject)});"


@STEPS.add(1)
def flag_as_a_result_parameter(scope: Scope) -> str:
    name, flag = scope.global_name("inspect"), scope.local_name("bad")
    test = condition(scope.function(Typed("t", scope.subject.dtype)), holds=False)
    scope.define(f"static void {name}({TENSOR} t, bool& bad) {braces(f'bad = {test};')}")
    return f"bool {flag} = false;\n{name}({scope.subject}, {flag});\nif ({flag}) {refusal(scope)}"


@WRAPPERS.add(3)
def lambda_called_at_once(scope: Scope, fill: Fill) -> str:
    return f"[&] {braces(fill(scope.lambda_body()))}();"


@WRAPPERS.add(3)
def lambda_with_a_parameter(scope: Scope, fill: Fill) -> str:
    name, given = scope.local_name("run"), tensor(scope)
    parameter, is_generic = Typed(scope.local_name("t"), given.dtype), scope.chance(0.4)
    inner = scope.lambda_body(subject=parameter, in_template=scope.in_template or is_generic)
    head = f"[&]({'const auto&' if is_generic else TENSOR} {parameter})"
    return f"auto {name} = {head} {braces(fill(inner))};\n{name}({given});"


@ENDINGS.add(3, nests=True)
def capture_before_a_write(scope: Scope) -> str:
    declaration, name = writable_subject(scope), scope.local_name("run")
    captured = scope.subject
    capture = scope.pick("[&]", f"[&, {captured}]", f"[&, {captured} = {captured}]")
    work = braces(body(scope.lambda_body(subject=replace(captured, writable=False))))
    return (
        f"{declaration}\nauto {name} = {capture} {work};\n{conversion(scope, captured)}\n{name}();"
    )


@STEPS.add(1)
def lambda_that_writes(scope: Scope) -> str:
    declaration, name = writable_subject(scope), scope.local_name("convert")
    head = scope.pick("[&]", f"[&{scope.subject}]()", "[=]() mutable")
    work = braces(conversion(scope, scope.subject))
    return f"{declaration}\nauto {name} = {head} {work};\n{name}();"


@STEPS.add(1)
def lambda_that_is_never_called(scope: Scope) -> str:
    work = access(scope, scope.subject, scope.cpp_type(scope.any_dtype()))
    return f"auto {scope.local_name('unused')} = [&] {braces(work)};"


@WRAPPERS.add(2)
def parallel_for(scope: Scope, fill: Fill) -> str:
    work = braces(fill(scope.lambda_body()))
    # With so large a grain, one thread does all, and the lambda may write to what it captures.
    return f"at::parallel_for(0, {scope.subject}.size(0), 2048, [&](int64_t, int64_t) {work});"


@WRAPPERS.add(1)
def callback(scope: Scope, fill: Fill) -> str:
    name = scope.global_name("with_retry")
    head = scope.pick(
        f"template <typename F>\nvoid {name}(F&& work)",
        f"void {name}(const std::function<void()>& work)",
    )
    scope.define(f"{head} {braces('work();')}")
    return f"{name}([&] {braces(fill(scope.lambda_body()))});"


@ENDINGS.add(1, nests=True)
def recursion_after_a_cast(scope: Scope) -> str:
    name, dtype = scope.global_name("helper"), scope.subject.dtype
    other = scope.constant(scope.any_dtype(but=[dtype]))
    again = f"if (t.scalar_type() == {other}) return {name}(t.to({scope.constant(dtype)}));"
    work = body(scope.function(Typed("t", dtype)))
    scope.define(f"static void {name}({TENSOR} t) " + braces(f"{again}\n{work}"))
    return f"{name}({scope.subject});"
