"""Expressions for tensors and for their dtypes. No call here can fail because of a shape."""

from kernel_generator.grammar import DTYPES, TENSORS, condition, dtype_of
from kernel_generator.scope import OR, Scope, Typed
from kernel_generator.spellings import FLOATING, REDUCED
from sphinxext_opdocs.model.dtypes import FLOATS, INTEGERS


@TENSORS.add(20)
def same_values(scope: Scope, source: Typed) -> Typed:
    form = scope.pick(
        "{0}.contiguous()",
        "{0}.contiguous()",
        "{0}.contiguous(at::MemoryFormat::Contiguous)",
        "{0}.clone()",
        "{0}.detach()",
        "{0}.cpu()",
        "{0}.to(at::kCPU)",
        "{0}.to({1}.device())",
        "(*{0}.expect_contiguous()).alias()",
    )
    return Typed(form.format(source, scope.variable()), source.dtype)


@TENSORS.add(10)
def view(scope: Scope, source: Typed) -> Typed:
    form = scope.pick(
        "{0}.t()",
        "{0}.transpose(0, 1)",
        "{0}.permute({{1, 0}})",
        "{0}.view({1}.sizes())",
        "{0}.reshape({{-1, {1}.size(1)}})",
        "{0}.unsqueeze(0).squeeze(0)",
        "{0}.narrow(0, 0, {1}.size(0))",
        "{0}.slice(1, 0)",
        "{0}.expand_as({1})",
        "{0}.flatten().view_as({1})",
    )
    return Typed(form.format(source, scope.variable()), source.dtype)


@TENSORS.add(8)
def factory_like(scope: Scope, source: Typed) -> Typed:
    form = scope.pick(
        "at::empty_like({0})",
        "at::zeros_like({0})",
        "at::empty({0}.sizes(), {0}.options())",
        "at::zeros({{{0}.size(0), {0}.size(1)}}, {0}.options())",
        "at::empty({0}.sizes(), at::TensorOptions().dtype({0}.dtype()).device({0}.device()))",
        "{0}.new_empty({0}.sizes())",
    )
    return Typed(form.format(source), source.dtype)


@TENSORS.add(3)
def arithmetic(scope: Scope, source: Typed) -> Typed:
    form = scope.pick("({0} * 2)", "({0} + {0})", "{0}.mul({0})", "at::add({0}, 1)", "({0} - 1)")
    return Typed(form.format(source), source.dtype)


@TENSORS.add(1)
def arithmetic_that_promotes(scope: Scope, source: Typed) -> Typed:
    form = scope.pick("({0} * 0.5)", "({0} / 2)", "at::exp({0})", "{0}.sqrt()", "({0} + {1})")
    promoted = source.dtype if source.dtype in FLOATS else "float32"
    return Typed(form.format(source, scope.variable()), promoted)


@TENSORS.add(1)
def reduction(scope: Scope, source: Typed) -> Typed:
    form = scope.pick("{0}.sum(0, true).expand_as({0})", "{0}.cumsum(0)")
    return Typed(form.format(source), "int64" if source.dtype in INTEGERS else source.dtype)


@TENSORS.add(1.5)
def joined(scope: Scope, source: Typed) -> Typed:
    form = scope.pick(
        "at::cat({{{0}, {0}}}, 0).narrow(0, 0, {0}.size(0))",
        "at::stack({{{0}, {0}}}).select(0, 1)",
    )
    return Typed(form.format(source), source.dtype)


@TENSORS.add(3)
def cast_of_one_dtype(scope: Scope, source: Typed) -> Typed:
    narrow = scope.constant(scope.any_dtype(but=[source.dtype]))
    cast = f"{source}.to({scope.constant(source.dtype)})"
    return Typed(f"({source}.scalar_type() == {narrow} ? {cast} : {source})", source.dtype)


@TENSORS.add(2)
def cast(scope: Scope, source: Typed) -> Typed:
    target = dtype_of(scope, scope.variable())
    form = scope.pick("{0}.to({1})", "{0}.toType({1})", "{0}.to({0}.options().dtype({1}))")
    return Typed(form.format(source, target), target.dtype)


@TENSORS.add(1)
def cast_like_another(scope: Scope, source: Typed) -> Typed | None:
    if not scope.others:
        return None
    other = scope.pick(*scope.others)
    form = scope.pick("{0}.type_as({1})", "{0}.to({1}.options())", "{0}.to({1}.dtype())")
    return Typed(form.format(other, source), source.dtype)


def of_fixed_dtype(scope: Scope, source: Typed) -> Typed:
    """A tensor whose dtype does not follow that of *source*."""
    dtype = scope.any_dtype()
    constant = scope.constant(dtype)
    typed_options = scope.member(f"{source}.options()", f"dtype<{scope.cpp_type(dtype)}>()")
    return scope.pick(
        Typed(f"{source}.to({constant})", dtype),
        Typed(f"at::empty({source}.sizes(), {source}.options().dtype({constant}))", dtype),
        Typed(f"at::empty({source}.sizes(), {typed_options})", dtype),
        Typed(f"at::empty({source}.sizes(), {constant})", dtype),
        Typed(f"at::empty({source}.sizes(), at::dtype({constant}).device(at::kCPU))", dtype),
        Typed(f"at::empty_like({source}, {constant})", dtype),
        Typed(f"at::zeros({source}.sizes())", "float32"),
        Typed(f"at::ones({source}.sizes(), {source}.device())", "float32"),
        Typed(f"{source}.eq({source})", "bool"),
    )


@DTYPES.add(40)
def scalar_type(scope: Scope, source: Typed) -> Typed:
    return Typed(f"{source}.scalar_type()", source.dtype)


@DTYPES.add(3)
def through_type_meta(scope: Scope, source: Typed) -> Typed:
    form = scope.pick(
        "{}.dtype().toScalarType()",
        "c10::typeMetaToScalarType({}.dtype())",
        "{}.options().dtype().toScalarType()",
    )
    return Typed(form.format(source), source.dtype)


@DTYPES.add(60)
def dtype_variable(scope: Scope, source: Typed) -> Typed | None:
    fitting = [known for known in scope.dtypes if known.dtype == source.dtype]
    return scope.pick(*fitting) if fitting else None


@DTYPES.add(4)
def dtype_of_type(scope: Scope, source: Typed) -> Typed | None:
    if not scope.types:
        return None
    type_ = scope.pick(*scope.types)
    return Typed(f"c10::CppTypeToScalarType<{type_}>::value", type_.dtype)


@DTYPES.add(1, nests=True)
def chosen_dtype(scope: Scope, source: Typed) -> Typed:
    test = condition(scope.block(), holds=True).within(OR)
    other = scope.constant(scope.any_dtype())
    return Typed(f"({test} ? {source}.scalar_type() : {other})", source.dtype)


@DTYPES.add(0.5)
def promoted_dtype(scope: Scope, source: Typed) -> Typed | None:
    if source.dtype not in (*FLOATING, *REDUCED):
        return None
    form = scope.pick("at::toOpMathType({})", "c10::promoteTypes({}, at::kFloat)")
    promoted = "float32" if source.dtype in REDUCED else source.dtype
    return Typed(form.format(f"{source}.scalar_type()"), promoted)
