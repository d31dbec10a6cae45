"""Whole kernels, each with its helpers and its registration."""

from __future__ import annotations

import random
from dataclasses import dataclass, replace

from kernel_generator import constructs
from kernel_generator.grammar import body, braces, steps, tensor
from kernel_generator.scope import Condition, Draft, Scope, Typed

NAMESPACE = "generated"
DEPTH = 3
HEADER = """\
#include <ATen/Dispatch.h>
#include <ATen/Dispatch_v2.h>
#include <ATen/OpMathType.h>
#include <ATen/Parallel.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <torch/csrc/autograd/custom_function.h>
#include <torch/library.h>
#include <torch/types.h>
#include <unordered_set>

using at::Tensor;
inline void consume(const void* data) {}
"""
#: The C++ type for each type in a schema.
_CPP_TYPES = {
    "Tensor": "const at::Tensor&",
    "Tensor(a!)": "at::Tensor&",
    "Tensor?": "const std::optional<at::Tensor>&",
    "Tensor[]": "at::TensorList",
    "bool": "bool",
    "int": "int64_t",
}
_OTHER_TENSORS = {"weight": "Tensor", "index": "Tensor", "bias": "Tensor?", "out": "Tensor(a!)"}
_INTENDED_DTYPES = (*["float32"] * 6, "float64", "float16", "bfloat16", "int32", "int64")


@dataclass(frozen=True)
class Kernel:
    name: str
    #: Each argument's name, with its type in the schema.
    arguments: dict[str, str]
    source: str
    #: The definitions that only the compiler gets.
    hidden: str
    constructs: list[str]

    @property
    def sizes(self) -> tuple[int, ...]:
        """The sizes of square matrix that calls need in order to take every branch."""
        return (
            (2, 4) if constructs.control_flow.branch_on_size.__name__ in self.constructs else (2,)
        )


def generate(seed: int, count: int) -> list[Kernel]:
    """A smaller *count* gives the first kernels of a larger one."""
    return [_kernel(f"k{number}", random.Random(f"{seed} {number}")) for number in range(count)]


def _kernel(name: str, source_of_chance: random.Random) -> Kernel:
    draft = Draft(name, source_of_chance)
    subject = Typed("x", source_of_chance.choice(_INTENDED_DTYPES))
    scope = Scope(draft, subject, DEPTH, leave="return x;")
    arguments = _arguments(scope)
    head = f"at::Tensor {name}_{{}}({_parameters(arguments)}) "
    opening = _opening_for_a_list(scope) if "parts" in arguments else ""

    work = body(scope.block(depth=scope.pick(DEPTH - 1, DEPTH)))
    scope.define(head.format("cpu") + braces(f"{opening}{work}\nreturn x;"))
    keys = ["CPU"]
    if not opening and "out" not in arguments and scope.chance(0.1):
        write = scope.pick(_redispatch, _redispatch, _autograd_function)
        scope.define(head.format("autograd") + braces(write(scope, arguments)))
        keys.append(scope.pick("Autograd", "AutogradCPU"))
    scope.define(_registration(scope, arguments, keys))
    return Kernel(
        name,
        arguments,
        source=_indented("\n".join(draft.definitions)),
        hidden=_indented("\n".join(draft.hidden)),
        constructs=sorted(draft.constructs),
    )


def _arguments(scope: Scope) -> dict[str, str]:
    """Chooses the operator's arguments, and puts them in *scope*."""
    arguments = {"parts": "Tensor[]"} if scope.chance(0.05) else {"x": "Tensor"}
    # Every combination of dtypes is called, so a third tensor is rare.
    tensors = scope.pick(*[0] * 7, *[1] * 8, 2)
    for name in scope.shuffled(list(_OTHER_TENSORS))[:tensors]:
        arguments[name] = _OTHER_TENSORS[name]
        other = Typed(name, "int64" if name == "index" else scope.subject.dtype)
        if arguments[name] == "Tensor?":
            scope.optionals += (other,)
        else:
            scope.others += (other,)
    if scope.chance(0.35):
        scope.flags = (Condition("fast", scope.chance(0.5)),)
        arguments["fast"] = "bool"
    if tensors < 2 and scope.chance(0.2):
        scope.integers = ("mode",)
        arguments["mode"] = "int"
    return arguments


def _parameters(arguments: dict[str, str]) -> str:
    return ", ".join(f"{_CPP_TYPES[type_]} {name}" for name, type_ in arguments.items())


def _opening_for_a_list(scope: Scope) -> str:
    """Statements that make ``x`` an item of the list ``parts``."""
    each = steps(
        scope.block(subject=Typed("part", scope.subject.dtype), depth=0, leave="continue;")
    )
    copying = "for (size_t i = 0; i < parts.size(); i++) dense.push_back(parts[i].contiguous());"
    return scope.pick(
        "const at::Tensor& x = parts[0];\n",
        f"for (const auto& part : parts) {braces(each)}\nauto x = parts.front();\n",
        f"std::vector<at::Tensor> dense;\n{copying}\nconst auto& x = dense[0];\n",
    )


def _redispatch(scope: Scope, arguments: dict[str, str]) -> str:
    """The body of an Autograd kernel, which prepares the input and calls the CPU kernel."""
    scope.draft.constructs.add("autograd_kernel")
    inner = replace(scope, depth=1)
    preparation = steps(inner)
    passed = ", ".join([tensor(inner).text, *list(arguments)[1:]])
    signature = f"at::Tensor({', '.join(_CPP_TYPES[type_] for type_ in arguments.values())})"
    found = f'c10::Dispatcher::singleton().findSchemaOrThrow("{NAMESPACE}::{scope.draft.name}", "")'
    return (
        f"{preparation}\nat::AutoDispatchBelowADInplaceOrView below;\n"
        f"static auto op = {found}.typed<{signature}>();\nreturn op.call({passed});"
    )


def _autograd_function(scope: Scope, arguments: dict[str, str]) -> str:
    """The body of an Autograd kernel that redispatches from a ``torch::autograd::Function``."""
    scope.draft.constructs.add("autograd_function")
    name, context = scope.global_name("Function"), "torch::autograd::AutogradContext* ctx"
    forward = braces(_redispatch(scope, arguments))
    # No call runs this, so what it asks of a dtype must not count.
    backward = braces("consume(grads[0].data_ptr<double>());\nreturn grads;")
    tensors = "torch::autograd::variable_list"
    methods = (
        f"static at::Tensor forward({context}, {_parameters(arguments)}) {forward}\n"
        f"static {tensors} backward({context}, {tensors} grads) {backward}"
    )
    scope.define(f"struct {name} : public torch::autograd::Function<{name}> {braces(methods)};")
    return f"return {name}::apply({', '.join(arguments)});"


def _registration(scope: Scope, arguments: dict[str, str], keys: list[str]) -> str:
    name = scope.draft.name
    schema = (
        f"{name}({', '.join(f'{type_} {each}' for each, type_ in arguments.items())}) -> Tensor"
    )
    lines = [f'TORCH_LIBRARY_FRAGMENT({NAMESPACE}, m) {{ m.def("{schema}"); }}']
    for key in keys:
        function = f"{name}_{'cpu' if key == 'CPU' else 'autograd'}"
        # TORCH_FN is slow to compile.
        given = f"TORCH_FN({function})" if scope.chance(0.05) else scope.pick("&", "") + function
        lines.append(f'TORCH_LIBRARY_IMPL({NAMESPACE}, {key}, m) {{ m.impl("{name}", {given}); }}')
    return "\n".join(lines)


def _indented(code: str) -> str:
    lines, level = [], 0
    for line in filter(None, code.splitlines()):
        lines.append("  " * (level - line.startswith("}")) + line + "\n")
        level += line.count("{") - line.count("}")
    return "".join(lines)
