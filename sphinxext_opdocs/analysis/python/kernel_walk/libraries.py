"""Calls of functions outside the files: torch, Triton and the standard library."""

from __future__ import annotations

import math
import re
from dataclasses import replace
from functools import partial

from sphinxext_opdocs.analysis.kernels import dtype_properties as properties
from sphinxext_opdocs.analysis.kernels.torch_table import DEFAULT_DTYPE
from sphinxext_opdocs.analysis.kernels.values import (
    NOTHING,
    RUN_TIME,
    SIZE,
    Dtype,
    Items,
    Unknown,
    Value,
    is_constant,
)
from sphinxext_opdocs.analysis.python import torch_names
from sphinxext_opdocs.analysis.python.kernel_walk import (
    builtin_functions,
    checks,
    comparisons,
    dtype_values,
    registered_calls,
    torch_operators,
    triton_blocks,
    triton_kernels,
    unknown_code,
)
from sphinxext_opdocs.analysis.python.kernel_walk.python_values import (
    Call,
    Class,
    Descriptor,
    Function,
    Imported,
    NamedItems,
    OperatorLibrary,
    Partial,
    TritonKernel,
    reachable,
)
from sphinxext_opdocs.analysis.python.kernel_walk.walk import Walk
from sphinxext_opdocs.analysis.python.modules import is_standard, is_torch

#: Our own names for the decorators that some calls return. The first changes nothing. The others
#: get the wrapped function, or the operator's name, before the function that they decorate.
_SAME = Imported("decorator.same")
_WRAPS = Imported("decorator.wraps")
_DEFINING = Imported("decorator.custom_op")
#: And for a class that ``namedtuple`` has made, which gets its fields' names first.
_NAMED_TUPLE = Imported("collections.namedtuple.instance")
#: These give back the function that they get, as far as dtypes go. Without one, they give a
#: decorator that does. Outside autocast, that holds for ``custom_fwd`` too.
_KEEPS_FUNCTION = re.compile(
    r"functools\.(lru_)?cache|abc\.abstractmethod|typing(_extensions)?\.(final|no_type_check)"
    r"|(typing_extensions|warnings)\.deprecated|torch\.(compile|no_grad|enable_grad|inference_mode)"
    r"|torch\.(compiler|_dynamo)\.(disable|allow_in_graph|assume_constant_result)"
    r"|torch\.(\w+\.)?amp\.(autocast_mode\.)?custom_[fb]wd|torch\.jit\.(ignore|unused|export)"
    r"|torch\.autograd\.function\.once_differentiable|torch\.fx\.wrap|decorator\.same"
    r"|torch\.(_?library\.(wrap|capture)_triton|_library\.triton\.wrap_triton)"
)
_DESCRIPTORS = {
    **{f"builtins.{kind}": kind for kind in ("staticmethod", "classmethod", "property")},
    "functools.cached_property": "property",
    "contextlib.contextmanager": "contextmanager",
}
#: These ask or set the state of the machine, and take anything without a complaint.
_OF_THE_MACHINE = re.compile(
    r"torch\.(cuda|xpu|mps|npu|accelerator|backends|version|compiler|profiler|_dynamo|jit)\."
    r"(?!.*(Tensor|script|trace|comm\.|nccl\.)).*|torch\.(is_\w+_enabled|set_grad_enabled|get_device\w*)"
    r"|torch\.autograd\.profiler\..*|torch\.distributed\.(is|get)_\w+|torch\._check_is_size"
    r"|triton\.(runtime\.driver\..*|Config|set_allocator)|(warnings|logging)\..*"
)
#: Code that calls one of these is written for CUDA: a stream, or a compiler of GPU kernels.
_NEEDS_A_GPU = re.compile(
    r"torch\.cuda\.current_stream|(cutlass|tilelang|cupy|pycuda|numba\.cuda|cuda\.tile)\..*"
)
#: An extension that is not among the files often says in its name what it is for.
_NAMED_FOR_CUDA = re.compile(r"(^|[._])cuda([._]|$)")
_ENDS_THE_PROCESS = ("sys.exit", "os.abort", "os._exit", "builtins.exit", "builtins.quit")
#: These can run any code, or change any variable.
_CAN_DO_ANYTHING = ("builtins.eval", "builtins.exec", "builtins.locals", "builtins.vars")
_FUNCTIONAL = frozenset("relu gelu silu softmax log_softmax sigmoid tanh linear pad".split())
_MATH = frozenset("ceil floor sqrt log log2 exp prod gcd isfinite isinf isnan fabs".split())
_FIXED_ANSWERS: dict[str, Value] = {
    "torch.get_default_dtype": Dtype(DEFAULT_DTYPE),
    **dict.fromkeys(["torch.jit.is_scripting", "torch.jit.is_tracing"], False),
    **dict.fromkeys(["torch.compiler.is_compiling", "torch._dynamo.is_compiling"], False),
    **dict.fromkeys(["torch.is_autocast_enabled", "torch.overrides.has_torch_function"], False),
}


def call_imported(walk: Walk, function: Imported, call: Call) -> Value:
    name = function.dotted
    if name.startswith(registered_calls.OPERATORS):
        return _call_operator(walk, function, call)
    if candidates := registered_calls.bindings_for(walk, function):
        return registered_calls.call_binding(walk, candidates, call)
    for handler in (_decorator, _of_triton, _of_torch, _of_python):
        result = handler(walk, function, call)
        if result is not None or not walk.paths.alive:
            return result
    paths = walk.paths
    if _NEEDS_A_GPU.fullmatch(name) and walk.frame.function:
        walk.dispatcher.has_reached_device_kernel |= walk.device.name == "cuda"
        if walk.device.name == "cpu":
            paths.may_fail(paths.doubt("other-device", name), frozenset(paths.dtype_variables))
    is_harmless = is_standard(name) and not is_torch(name) and name not in _CAN_DO_ANYTHING
    is_plain = all(
        is_constant(one) or isinstance(one, (Unknown, Items, Imported)) or one == NOTHING
        for one in reachable(*call.values)
    )
    is_harmless = is_harmless and is_plain and not unknown_code.concerns_dtypes(walk, *call.values)
    if is_harmless or _OF_THE_MACHINE.fullmatch(name):
        is_stable = all(map(is_constant, call.values))
        identity = ((name, *call.values),) if is_stable else None
        return Unknown(RUN_TIME, paths.subjects(*call.values), identity)
    if _NAMED_FOR_CUDA.search(name) and unknown_code.concerns_dtypes(walk, *call.values):
        paths.drives_gpu = True
    if name in _CAN_DO_ANYTHING:
        variables = [cell.value for cell in walk.frame.scope.cells.values()]
        call = call.with_first(*variables)
    doubt = (
        paths.doubt("torch-call", name[6:]) if is_torch(name) else paths.doubt("unknown-call", name)
    )
    return unknown_code.call_unknown(walk, None, call, doubt)


def _call_operator(walk: Walk, operator: Imported, call: Call) -> Value:
    if operator.last in ("register_fake", "register_kernel", "register_autograd"):
        return _decorator(walk, _SAME, call)
    return registered_calls.call_operator(walk, operator, call)


def _decorator(walk: Walk, function: Imported, call: Call) -> Value:
    name, first = function.dotted, call.get(0)
    has_function = bool(call.arguments) and not is_constant(first) and first != NOTHING
    if _KEEPS_FUNCTION.fullmatch(name):
        return first if has_function else _SAME
    if name == "functools.wraps":
        return Partial(_WRAPS, (first,))
    if function == _WRAPS:
        if isinstance(wrapper := call.get(1), Function):
            wrapper.given_name = walk.attribute(first, "__name__")
        return wrapper
    if name in _DESCRIPTORS:
        return Descriptor(_DESCRIPTORS[name], first)
    if name == "dataclasses.dataclass":
        if isinstance(first, Class):
            first.is_dataclass = True
        return first or function
    if name == "functools.partial" and call.arguments and not call.is_incomplete:
        return Partial(first, call.arguments[1:], tuple(call.keywords.items()))
    if function == _DEFINING and isinstance(first, str):
        return Imported(registered_calls.OPERATORS + first.replace("::", "."))
    registering = torch_names.library_function(name)
    if registering == "Library":
        return OperatorLibrary(call.get(0, "ns"))
    if registering in ("custom_op", "triton_op") and isinstance(first, str):
        defining = Partial(_DEFINING, (first,))
        return defining if call.get(1, "fn", NOTHING) == NOTHING else walk.apply(defining)
    return _SAME if registering in torch_names.IMPLEMENTING else None


def _of_triton(walk: Walk, function: Imported, call: Call) -> Value:
    name, first = function.dotted, call.get(0)
    if not name.startswith("triton."):
        return None
    if function.last in ("jit", "autotune", "heuristics"):
        return walk.paths.each(first, partial(_triton_decorator, walk, function, call))
    if function.last in ("range", "static_range"):
        return builtin_functions.call_builtin(walk, "range", call._replace(keywords={}))
    is_on_host = not any(map(triton_blocks.is_on_device, call.values))
    if function.last in ("cdiv", "next_power_of_2") and is_on_host:
        formula = _ceiling_division if function.last == "cdiv" else _next_power_of_2
        return _size_from(walk, builtin_functions.computed(walk, formula, call.values), first)
    if name.startswith("triton.language."):
        return triton_blocks.call_function(walk, function.last, call)
    return None


def _triton_decorator(walk: Walk, decorator: Imported, call: Call, first: Value) -> Value:
    """With options, a call gives the decorator. That then gets the function behind the options."""
    function = call.arguments[-1] if len(call.arguments) > 1 else first
    if isinstance(function, (Function, TritonKernel)):
        return triton_kernels.decorated(walk, decorator.last, function, call)
    if call.name.startswith("@"):
        return walk.paths.unknown("unknown-call", decorator.dotted)
    return Partial(decorator, call.arguments[:1], tuple(call.keywords.items()))


def _ceiling_division(number: int, divisor: int) -> int:
    return -(-number // divisor)


def _next_power_of_2(number: int) -> int:
    return 1 << max(number - 1, 0).bit_length()


def _size_from(walk: Walk, result: Value, size: Value) -> Value:
    """*result* is a whole number, and positive if *size* is."""
    if not isinstance(result, Unknown) or result.subjects:
        return result
    size = comparisons.plain(walk, size)
    sizes = size.values if isinstance(size, Items) else [size]
    are_sizes = all(getattr(one, "is_positive", False) for one in sizes)
    return SIZE if are_sizes else replace(result, is_integer=True)


def _of_torch(walk: Walk, function: Imported, call: Call) -> Value:
    paths = walk.paths
    name, first = function.dotted, call.get(0)
    module, _, last = name.rpartition(".")
    if name in _FIXED_ANSWERS or not is_torch(name):
        return _FIXED_ANSWERS.get(name)
    if name == "torch.cuda.is_available" and walk.device.name == "cuda":
        return True
    if last == "autocast":
        return _SAME if call.keywords.get("enabled") is False else checks.AUTOCAST
    if name in ("torch.finfo", "torch.iinfo") and call.values:
        return paths.each(call.values[0], partial(dtype_values.type_info, walk, last))
    if name == "torch.device" and call.values:
        return paths.each(call.values[0], partial(dtype_values.device_named, walk))
    if name == "torch.is_tensor":
        test = Call(name, (first, Imported("torch.Tensor")), {})
        return builtin_functions.call_builtin(walk, "isinstance", test)
    if name == "torch.Size":
        return comparisons.plain(walk, first)
    if name == "torch.promote_types" and len(call.arguments) == 2:
        return paths.by_dtype(
            first, lambda one: paths.by_dtype(call.arguments[1], partial(_promoted, one))
        )
    is_asking = last in dtype_values.PREDICATES or last == "numel"
    if (module == "torch.Tensor" or (module == "torch" and is_asking)) and call.arguments:
        rest = call._replace(arguments=call.arguments[1:])
        return walk.call(walk.attribute(first, last), rest)
    is_functional = module == "torch.nn.functional" and last in _FUNCTIONAL
    if is_functional or (module == "torch" and walk.torch.knows(last)):
        return torch_operators.call_torch(walk, last, call)
    return None


def _promoted(one: str, other: str) -> Value:
    name = properties.promoted(one, other)
    return Dtype(name) if name else None


def _of_python(walk: Walk, function: Imported, call: Call) -> Value:
    name, first = function.dotted, call.get(0)
    module, _, last = name.rpartition(".")
    if name in _ENDS_THE_PROCESS:
        walk.fail(None)
    elif module == "builtins":
        return builtin_functions.call_builtin(walk, last, call)
    elif (
        module == "math" and last in _MATH and not unknown_code.concerns_dtypes(walk, *call.values)
    ):
        result = builtin_functions.computed(walk, getattr(math, last), call.values)
        return _size_from(walk, result, first) if last in ("ceil", "prod") else result
    elif name == "importlib.import_module":
        is_absolute = isinstance(first, str) and not first.startswith(".")
        return Imported(str(first)) if is_absolute else walk.doubtful("unknown-call", name, first)
    elif name == "contextlib.suppress":
        return checks.Catching(Items(call.arguments))
    elif name == "collections.namedtuple" and len(call.values) == 2:
        return Partial(_NAMED_TUPLE, (comparisons.plain(walk, call.values[1]),))
    elif function == _NAMED_TUPLE:
        return _named_tuple(call)
    elif name == "typing.cast":
        return call.get(1)
    return None


def _named_tuple(call: Call) -> Value:
    fields, *arguments = call.arguments
    listed = fields.values if isinstance(fields, Items) else str(fields).replace(",", " ").split()
    names = tuple(map(str, listed))
    given = {**dict(zip(names, arguments, strict=False)), **call.keywords}
    if call.is_incomplete or given.keys() != set(names):
        return None
    return NamedItems(tuple(given[name] for name in names), names=names)
