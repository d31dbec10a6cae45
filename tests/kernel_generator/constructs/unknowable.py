"""Code whose effect a reader cannot know. The fair answer to it is "unknown"."""

from kernel_generator.constructs.functions import TENSOR
from kernel_generator.constructs.variables import conversion, writable_subject
from kernel_generator.grammar import CONDITIONS, STEPS, TENSORS, braces, refusal
from kernel_generator.scope import Condition, Scope, Typed


def _hide(scope: Scope, head: str, code: str) -> None:
    """Shows the reader only the declaration of a function."""
    scope.define(f"{head};")
    scope.draft.hidden.append(f"{head} {braces(code)}")


def _has_unintended_dtype(scope: Scope, source: Typed) -> str:
    return f"t.scalar_type() == {scope.constant(scope.any_dtype(but=[source.dtype]))}"


@STEPS.add(0.6)
def hidden_check(scope: Scope) -> str:
    name, test = scope.global_name("validate"), _has_unintended_dtype(scope, scope.subject)
    _hide(scope, f"void {name}({TENSOR} t)", f"if ({test}) {refusal(scope)}")
    return f"{name}({scope.subject});"


@STEPS.add(0.4)
def hidden_write(scope: Scope) -> str:
    declaration, name = writable_subject(scope), scope.global_name("normalise")
    _hide(scope, f"void {name}(at::Tensor& t)", conversion(scope, Typed("t", scope.subject.dtype)))
    return f"{declaration}\n{name}({scope.subject});"


@CONDITIONS.add(0.6)
def hidden_predicate(scope: Scope) -> Condition:
    name, test = scope.global_name("is_slow"), _has_unintended_dtype(scope, scope.subject)
    _hide(scope, f"bool {name}({TENSOR} t)", f"return {test};")
    return Condition(f"{name}({scope.subject})", False)


@TENSORS.add(0.4)
def hidden_conversion(scope: Scope, source: Typed) -> Typed:
    name = scope.global_name("packed")
    code = f"{conversion(scope, Typed('t', source.dtype))}\nreturn t;"
    _hide(scope, f"at::Tensor {name}(at::Tensor t)", code)
    return Typed(f"{name}({source})", source.dtype)


@TENSORS.add(0.6)
def rare_torch_call(scope: Scope, source: Typed) -> Typed:
    function = scope.pick("angle", "sgn", "nan_to_num", "frac", "sinc", "fliplr", "special_i0e")
    return Typed(f"at::{function}({source})", source.dtype)
