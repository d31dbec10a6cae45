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
#include <torch/library.h>
#include <torch/types.h>

using at::Tensor;
inline void consume(const void* data) {}
"""
#: The C++ type for each type in a schema.
_CPP_TYPES = {
    "Tensor": "const at::Tensor&",
    "Tensor?": "const std::optional<at::Tensor>&",
    "Tensor[]": "at::TensorList",
    "bool": "bool",
    "int": "int64_t",
}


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
        branches = constructs.control_flow.branch_on_size.__name__ in self.constructs
        return (2, 4) if branches else (2,)


def generate(seed: int, count: int) -> list[Kernel]:
    """A smaller *count* gives the first kernels of a larger one."""
    return [_kernel(f"k{number}", random.Random(f"{seed} {number}")) for number in range(count)]


def _kernel(name: str, source_of_chance: random.Random) -> Kernel:
    draft = Draft(name, source_of_chance)
    scope = Scope(draft, Typed("x", "float32"), DEPTH, leave="return x;")
    intended = scope.pick(*["float32"] * 6, "float64", "float16", "bfloat16", "int32", "int64")
    scope.subject = Typed("x", intended)
    arguments = _arguments(scope)
    parameters = ", ".join(f"{_CPP_TYPES[type_]} {each}" for each, type_ in arguments.items())
    head = f"at::Tensor {name}_{{}}({parameters}) "
    opening = "const at::Tensor& x = parts[0];\n" if "parts" in arguments else ""

    work = body(scope.block(depth=scope.pick(DEPTH - 1, DEPTH)))
    scope.define(head.format("cpu") + braces(f"{opening}{work}\nreturn x;"))
    keys = ["CPU"]
    if not opening and scope.chance(0.08):
        scope.define(head.format("autograd") + braces(_redispatch(scope, arguments)))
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
    for name in scope.shuffled(["weight", "index", "bias"])[:tensors]:
        if name == "bias":
            scope.optionals = (Typed(name, scope.subject.dtype),)
        else:
            dtype = "int64" if name == "index" else scope.subject.dtype
            scope.others += (Typed(name, dtype),)
        arguments[name] = "Tensor?" if name == "bias" else "Tensor"
    if scope.chance(0.35):
        scope.flags = (Condition("fast", scope.chance(0.5)),)
        arguments["fast"] = "bool"
    if tensors < 2 and scope.chance(0.2):
        scope.integers = ("mode",)
        arguments["mode"] = "int"
    return arguments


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
