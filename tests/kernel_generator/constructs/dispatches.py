"""Ways to choose code by a dtype: torch's macros, own macros, ``switch`` and chains of ``if``."""

from kernel_generator.constructs.checks import access
from kernel_generator.grammar import ENDINGS, STEPS, body, braces, dtype_of, refusal, tensor
from kernel_generator.scope import Scope, Typed
from kernel_generator.spellings import FAMILIES, GROUPS, size_of

#: Code that is already repeated more often gets no further dispatch, to keep the compiler quick.
MOST_COPIES = 4


def _dispatched(scope: Scope) -> Typed:
    return dtype_of(scope, tensor(scope))


def _case_body(scope: Scope, asked: Typed, cases: int, alias: str = "scalar_t") -> str:
    types = scope.with_type(Typed(alias, asked.dtype))
    return body(scope.lambda_body(types=types, copies=scope.copies * cases))


def _family(scope: Scope, dtype: str) -> tuple[str, int]:
    """The start of a call of a macro that takes *dtype*, and its number of cases."""
    fitting = [family for family in FAMILIES if dtype in family[1] or family[2]]
    name, members, suffixes = scope.pick(*fitting, FAMILIES[0], FAMILIES[0])
    extra = [] if dtype in members else [dtype]
    while len(extra) < len(suffixes) and scope.chance(0.5):
        extra.append(scope.any_dtype(but=[*members, *extra]))
    suffix = suffixes[len(extra) - 1] if extra else ""
    constants = "".join(f"{scope.constant(each)}, " for each in extra)
    return f"AT_DISPATCH_{name}{suffix}({constants}", len(members) + len(extra)


@ENDINGS.add(24)
def dispatch_macro(scope: Scope) -> str | None:
    if scope.copies > MOST_COPIES:
        return None
    asked = _dispatched(scope)
    start, cases = _family(scope, asked.dtype)
    head = scope.pick("[&]", "[&]()")
    return f'{start}{asked}, "op", {head} {braces(_case_body(scope, asked, cases))});'


@ENDINGS.add(5)
def dispatch_v2(scope: Scope) -> str | None:
    if scope.copies > 1:
        return None
    asked = _dispatched(scope)
    group = scope.pick(*GROUPS)
    extra = [dtype for dtype in scope.dtypes_with(asked.dtype) if dtype not in GROUPS[group]]
    listed = ", ".join(scope.shuffled([f"AT_EXPAND({group})", *map(scope.constant, extra)]))
    work = braces(_case_body(scope, asked, len(GROUPS[group]) + len(extra)))
    return f'AT_DISPATCH_V2({asked}, "op", AT_WRAP([&] {work}), {listed});'


@ENDINGS.add(3)
def dispatch_switch(scope: Scope) -> str | None:
    if scope.copies > MOST_COPIES:
        return None
    asked = _dispatched(scope)
    cases = []
    for dtype in scope.dtypes_with(asked.dtype, most=3):
        inner = scope.block(subject=Typed(scope.subject.text, dtype), depth=0)
        work = braces(_case_body(inner, Typed(asked.text, dtype), 1))
        cases.append(f"AT_DISPATCH_CASE({scope.constant(dtype)}, [&] {work})")
    return f'AT_DISPATCH_SWITCH({asked}, "op",\n' + "\n".join(cases) + ");"


@ENDINGS.add(4)
def own_macro_of_cases(scope: Scope) -> str | None:
    if scope.copies > MOST_COPIES:
        return None
    asked, name = _dispatched(scope), scope.global_name("dispatch").upper()
    taken = scope.dtypes_with(asked.dtype)
    cases = " ".join(f"AT_DISPATCH_CASE({scope.constant(d)}, __VA_ARGS__)" for d in taken)
    scope.define(f"#define {name}_CASES(...) {cases}")
    scope.define(
        f'#define {name}(TYPE, ...) AT_DISPATCH_SWITCH(TYPE, "op", {name}_CASES(__VA_ARGS__))'
    )
    return f"{name}({asked}, [&] {braces(_case_body(scope, asked, len(taken)))});"


@ENDINGS.add(4)
def own_macro_with_a_switch(scope: Scope) -> str | None:
    if scope.copies > MOST_COPIES:
        return None
    asked, name = _dispatched(scope), scope.global_name("switch").upper()
    taken, alias = scope.dtypes_with(asked.dtype), scope.local_name("elem_t")
    cases = [
        f"case {scope.constant(d)}: {{ using ALIAS = {scope.cpp_type(d)}; return __VA_ARGS__(); }}"
        for d in taken
    ]
    lines = [f"#define {name}(TYPE, ALIAS, ...) [&] {{ switch (TYPE) {{", *cases]
    scope.define(" \\\n".join([*lines, f"default: {refusal(scope)}", "} }()"]))
    return f"{name}({asked}, {alias}, [&] {braces(_case_body(scope, asked, len(taken), alias))});"


@ENDINGS.add(16, nests=True)
def dispatch_on_two_tensors(scope: Scope) -> str | None:
    if not scope.others or scope.copies > 1:
        return None
    other = scope.pick(*scope.others)
    if other.dtype in ("int32", "int64"):
        start, cases, alias, renaming = "AT_DISPATCH_INDEX_TYPES(", 2, "index_t", ""
    else:
        start, cases = _family(scope, other.dtype)
        alias = scope.local_name("other_t")
        renaming = f"using {alias} = scalar_t;\n"
    # The type is kept from the inner code, which would take it for the subject's and stop there.
    inner = scope.lambda_body(copies=min(cases, MOST_COPIES), depth=0, types=())
    work = f"{renaming}{access(inner, other, alias)}\n{body(inner)}"
    return f'{start}{other}.scalar_type(), "op", [&] {braces(work)});'


def _work_for(scope: Scope, dtype: str) -> str:
    """The statements of a branch in which the subject is known to be of *dtype*."""
    inner = scope.block(subject=Typed(scope.subject.text, dtype))
    if scope.chance(0.75):
        return access(inner, inner.subject)
    alias = Typed(scope.local_name("value_t"), dtype)
    inner.types = inner.with_type(alias)
    return f"using {alias} = {scope.cpp_type(dtype)};\n{body(inner)}"


@ENDINGS.add(5)
def switch_on_dtype(scope: Scope) -> str:
    asked = dtype_of(scope, scope.subject)
    taken = scope.dtypes_with(asked.dtype)
    end = scope.pick("break;", "break;", scope.leave)
    arms = [f"case {scope.constant(d)}: " + braces(f"{_work_for(scope, d)}\n{end}") for d in taken]
    arms.insert(scope.pick(0, len(arms), len(arms)), f"default:\n{refusal(scope)}")
    return f"switch ({asked}) " + braces("\n".join(arms))


@ENDINGS.add(3)
def switch_with_fall_through(scope: Scope) -> str:
    asked = dtype_of(scope, scope.subject)
    raw = f"consume({scope.subject}.data_ptr());"
    lines = []
    for dtype in scope.dtypes_with(asked.dtype, most=6):
        ends = ["", f"\n{raw}\nbreak;", f"\n{raw}\n[[fallthrough]];", f"\n{refusal(scope)}"]
        end = ends[1] if dtype == asked.dtype else scope.pick("", *ends)
        lines.append(f"case {scope.constant(dtype)}:{end}")
    return f"switch ({asked}) " + braces("\n".join([*lines, f"default:\n{refusal(scope)}"]))


@ENDINGS.add(5)
def chain_of_ifs(scope: Scope) -> str:
    asked = dtype_of(scope, scope.subject)
    *tested, last = scope.dtypes_with(asked.dtype)
    if scope.chance(0.6):
        tested.append(last)
        otherwise = refusal(scope)
    else:
        otherwise = _work_for(scope, last)
    arms = [f"if ({asked} == {scope.constant(d)}) {braces(_work_for(scope, d))}" for d in tested]
    return " else ".join([*arms, braces(otherwise)])


@STEPS.add(1)
def switch_on_element_size(scope: Scope) -> str:
    target = scope.variable()
    sizes = sorted({size_of(target.dtype), scope.pick(1, 2, 4, 8)})
    labels = " ".join(f"case {size}:" for size in sizes)
    arms = f"{labels}\nbreak;\ndefault:\n{refusal(scope)}"
    return f"switch ({target}.element_size()) {braces(arms)}"


@STEPS.add(1.5)
def dispatch_that_returns_a_value(scope: Scope) -> str | None:
    if scope.copies > MOST_COPIES:
        return None
    asked, name = dtype_of(scope, scope.subject), scope.local_name("width")
    start, _ = _family(scope, asked.dtype)
    declaration = (
        f'const size_t {name} = {start}{asked}, "op", [&] {{ return sizeof(scalar_t); }});'
    )
    return f"{declaration}\nTORCH_CHECK({name} {scope.pick('<=', '>=')} {size_of(asked.dtype)});"


@ENDINGS.add(1)
def function_pointer_by_dtype(scope: Scope) -> str:
    name, pointer = scope.global_name("launch"), scope.local_name("chosen")
    work = braces("consume(t.data_ptr<T>());")
    scope.define(f"template <typename T>\nvoid {name}(const at::Tensor& t) {work}")
    asked = dtype_of(scope, scope.subject)
    lines = [f"void (*{pointer})(const at::Tensor&) = nullptr;"]
    for dtype in scope.dtypes_with(asked.dtype):
        choice = f"{pointer} = &{name}<{scope.cpp_type(dtype)}>;"
        lines.append(f"if ({asked} == {scope.constant(dtype)}) {choice}")
    return "\n".join(
        [*lines, f"TORCH_CHECK({pointer} != nullptr);", f"{pointer}({scope.subject});"]
    )
