"""Every use of a private torch API. Importing this module does not import torch.

A parameter named *qualified* is ``namespace::name``, with ``.overload`` for any but the default.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
import inspect
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from sphinxext_opdocs.support.location import Location

#: A line of the dispatcher's dump of an overload: a dispatch key, a file and a line number.
_DUMP_LINE = re.compile(r"^(\w+)(?:\[alias\])?: registered at (.+?):(\d+)", re.MULTILINE)
_FACTORY_KEY = "BackendSelect"
EXPLICIT_COMPOSITE = "CompositeExplicitAutograd"
_IMPLICIT_COMPOSITE = "CompositeImplicitAutograd"
#: In the order in which the dispatcher prefers them.
_COMPOSITE_KEYS = (
    "CompositeExplicitAutogradNonFunctional",
    EXPLICIT_COMPOSITE,
    _IMPLICIT_COMPOSITE,
)
#: torch's helper for falling back, which XLA, MPS and XPU use, moves its inputs with this.
TO_CPU = "aten::_to_cpu"


def _torch() -> Any:
    return importlib.import_module("torch")


def _dense_key(device: str) -> str:
    """The dispatch key of dense tensors on *device*, such as ``CUDA`` for ``cuda:1``."""
    return str(_torch()._C._dispatch_key_for_device(_torch().device(device).type))


def overload_names() -> list[str]:
    """``namespace::name.overload`` for all that the dispatcher knows."""
    return sorted(_torch()._C._dispatch_get_all_op_names())


def schema_text(qualified: str) -> str | None:
    """The schema of an overload. None for a name that has kernels but was never defined."""
    name, _, overload = qualified.partition(".")
    try:
        return str(_torch()._C._dispatch_find_schema_or_throw(name, overload).schema())
    except RuntimeError:
        return None


def packet(qualified: str) -> Any:
    """The ``torch.ops`` object that holds all overloads of an operator."""
    namespace, _, name = qualified.partition(".")[0].partition("::")
    # Plain getattr would find the namespace object's own attributes, such as `name`.
    holder = getattr(_torch().ops, namespace)
    found = vars(holder).get(name)
    return found if callable(found) else holder.__getattr__(name)


def overload_callable(qualified: str) -> Any:
    return getattr(packet(qualified), qualified.partition(".")[2] or "default")


def default_values(qualified: str) -> dict[str, Any]:
    arguments = overload_callable(qualified)._schema.arguments
    return {a.name: a.default_value for a in arguments if a.has_default_value()}


def registration(qualified: str) -> tuple[Location | None, list[str]]:
    """Where the library block that defines an overload starts, and its dispatch keys."""
    entries = _DUMP_LINE.findall(_torch()._C._dispatch_dump(qualified))
    # The dump gives the place of the definition as if "debug" were a key.
    places = (Location(file, int(line)) for key, file, line in entries if key == "debug")
    return next(places, None), [key for key, _, _ in entries if key != "debug"]


def has_dense_kernel(qualified: str, device: str) -> bool:
    core = _torch()._C
    key = _dense_key(device)
    return bool(
        core._dispatch_has_computed_kernel_for_dispatch_key(qualified, key)
        # A kernel for this key picks the backend itself, as factory functions do.
        or core._dispatch_has_kernel_for_dispatch_key(qualified, _FACTORY_KEY)
    )


@functools.cache
def serving_key(qualified: str, device: str) -> str:
    """Which kernel a dense call on *device* gets.

    That is ``own`` for one of the device, the name of a composite dispatch key, ``fallback`` for
    the fallback of the whole backend, or empty if there is none.
    """
    core = _torch()._C
    key = _dense_key(device)
    if core._dispatch_has_kernel_for_dispatch_key(qualified, key):
        return "own"
    for composite in _COMPOSITE_KEYS:
        if core._dispatch_has_kernel_for_dispatch_key(qualified, composite):
            return composite
    return "fallback" if core._dispatch_has_computed_kernel_for_dispatch_key(qualified, key) else ""


def reaching_device(device: str, on_leaf: Callable[[str], object]) -> Any:
    """A context in which *on_leaf* gets the name of each operator that reaches *device*.

    A composite operator is not reported. It is run with the context still on, so that the
    operators it calls are.
    """
    core = _torch()._C
    base: Any = importlib.import_module("torch.utils._python_dispatch").TorchDispatchMode
    keys = core.DispatchKeySet(getattr(core.DispatchKey, _dense_key(device)))

    class Mode(base):  # type: ignore[misc]
        def __torch_dispatch__(
            self, func: Any, types: Any, args: Any = (), kwargs: Any = None
        ) -> Any:
            name, kwargs = func.name(), kwargs or {}
            key = serving_key(name, device)
            if key in _COMPOSITE_KEYS and name != TO_CPU:
                wrapped = _with_numbers_wrapped(func, args)
                with self:
                    return func.redispatch(keys, *wrapped, **kwargs)
            on_leaf(name)
            if key != "own" or device == "cpu" or name == TO_CPU:
                return func(*args, **kwargs)
            # Of what a device's own kernel calls, only a fall back to the CPU is of interest.
            wrapped = _with_numbers_wrapped(func, args)
            with _watching_for_cpu(base, on_leaf):
                return func.redispatch(keys, *wrapped, **kwargs)

    return Mode()


@functools.cache
def composite_key(qualified: str) -> str:
    """The key of an overload's kernel for all devices, or "". A structured one has none."""
    has_kernel = _torch()._C._dispatch_has_kernel_for_dispatch_key
    keys = (key for key in (EXPLICIT_COMPOSITE, _IMPLICIT_COMPOSITE) if has_kernel(qualified, key))
    return next(keys, "")


def run_kernel(
    overload: Any,
    key: str,
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    on_call: Callable[[Any, Sequence[Any], Mapping[str, Any]], Any],
) -> Any:
    """Run the overload's kernel for *key*. Each call that that makes goes to *on_call* instead."""
    wrapped = _with_numbers_wrapped(overload, args)
    with _intercepting_mode()(on_call):
        return overload._op_dk(getattr(_torch()._C.DispatchKey, key), *wrapped, **kwargs)


@functools.cache
def _intercepting_mode() -> Any:
    base: Any = importlib.import_module("torch.utils._python_dispatch").TorchDispatchMode

    class Mode(base):  # type: ignore[misc]
        def __init__(self, on_call: Callable[..., Any]) -> None:
            super().__init__()
            self._on_call = on_call

        @classmethod
        def _should_skip_dynamo(cls) -> bool:
            return False  # otherwise the first call imports the compiler, which takes seconds

        def __torch_dispatch__(
            self, func: Any, types: Any, args: Any = (), kwargs: Any = None
        ) -> Any:
            return self._on_call(func, args, kwargs or {})

    return Mode


def as_dispatched(overload: Any, arguments: Mapping[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    """*arguments* as the dispatcher passes them: by position, as far as that is possible."""
    kwargs = dict(arguments)
    args = []
    for declared in overload._schema.arguments:
        if declared.kwarg_only or declared.name not in kwargs:
            break
        args.append(kwargs.pop(declared.name))
    return args, kwargs


def by_name(overload: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
    names = (declared.name for declared in overload._schema.arguments)
    return {**dict(zip(names, args, strict=False)), **kwargs}


def _with_numbers_wrapped(overload: Any, args: Any) -> list[Any]:
    """C++ passes a number for a tensor as a tensor, which Python has turned back into a number."""
    wrapped = []
    for value, declared in zip(args, overload._schema.arguments, strict=False):
        is_tensor = str(declared.type) == "Tensor" and value is not None
        wrapped.append(_torch().as_tensor(value) if is_tensor else value)
    return wrapped


def _watching_for_cpu(base: Any, on_leaf: Callable[[str], object]) -> Any:
    """A context that only reports the move to the CPU with which a kernel falls back."""

    class Mode(base):  # type: ignore[misc]
        def __torch_dispatch__(
            self, func: Any, types: Any, args: Any = (), kwargs: Any = None
        ) -> Any:
            if func.name() == TO_CPU:
                on_leaf(TO_CPU)
            return func(*args, **(kwargs or {}))

    return Mode()


def may_run_in_autograd(qualified: str, device: str) -> bool:
    """Whether the overload has an autograd kernel that a person wrote.

    Such a kernel may do all the work, so that the overload runs without a kernel for *device*.
    """
    dense = _dense_key(device)
    entries = _DUMP_LINE.findall(_torch()._C._dispatch_dump(qualified))
    places = (file for key, file, _ in entries if key in ("Autograd", f"Autograd{dense}"))
    return any("autograd/generated/" not in file.replace("\\", "/") for file in places)


def other_layouts(qualified: str, device: str) -> list[str]:
    """The dispatch keys, such as ``SparseCPU``, of its kernels for tensors that are not dense."""
    dense = _dense_key(device)
    keys = registration(qualified)[1]
    return sorted(
        key for key in keys if re.fullmatch(f"(Sparse|Quantized|Nested|Mkldnn).*{dense}", key)
    )


def has_declared_effect(qualified: str) -> bool:
    """Whether torch has been told that the overload has a side effect, such as printing."""
    effects = importlib.import_module("torch._higher_order_ops.effects")
    operator = overload_callable(qualified)
    if hasattr(effects, "_get_effect"):
        return effects._get_effect(operator) is not None
    return operator in getattr(effects, "SIDE_EFFECTS", ())


def author_function(candidate: object) -> Callable[..., object] | None:
    """The decorated function, when *candidate* is what ``custom_op`` returned."""
    if type(candidate).__name__ != "CustomOpDef":
        return None
    function: Callable[..., object] | None = getattr(candidate, "_init_fn", None)
    return function


def custom_op_function(qualified: str) -> Callable[..., object] | None:
    """The function that ``custom_op`` made the operator from, if it was made that way."""
    definitions = importlib.import_module("torch._library.custom_ops").OPDEFS
    return author_function(definitions.get(qualified))


def operator_behind(candidate: object) -> str | None:
    """``namespace::name`` when *candidate* is an operator itself, under whatever Python name."""
    attribute = {
        "CustomOpDef": "_qualname",
        "OpOverloadPacket": "_qualified_op_name",
        "OpOverload": "_name",
    }.get(type(candidate).__name__)
    return str(getattr(candidate, attribute)).partition(".")[0] if attribute else None


def enum_name(type_: str, value: int) -> str | None:
    """The name of a ScalarType, Layout or MemoryFormat that a live schema shows as a number."""
    torch = _torch()
    kinds = {"ScalarType": torch.dtype, "Layout": torch.layout, "MemoryFormat": torch.memory_format}
    if type_ not in kinds:
        return None
    for member in vars(torch).values():
        # A schema's int argument turns the member into its number.
        if type(member) is kinds[type_] and _number_of(member) == value:
            return str(member).removeprefix("torch.")
    return None


def _number_of(member: object) -> int | None:
    with contextlib.suppress(RuntimeError):
        return int(_torch().ops.aten.add.int(member, 0))
    return None


@contextlib.contextmanager
def recording_definitions() -> Iterator[dict[str, tuple[str, Location | None]]]:
    """Collect the schema text and calling line of each definition made from Python.

    The dispatcher keeps neither: it turns names into numbers, and remembers only where the
    ``Library`` was made.
    """
    library = _torch().library.Library
    original = library.define
    torch_folder = os.path.dirname(_torch().__file__) + os.sep
    definitions: dict[str, tuple[str, Location | None]] = {}

    def define(self: Any, schema: str, *args: object, **kwargs: object) -> object:
        result = original(self, schema, *args, **kwargs)
        frame = inspect.currentframe()
        while frame and (
            frame.f_code.co_filename.startswith((torch_folder, __file__))
            or frame.f_globals.get("__name__") == "functools"
        ):
            frame = frame.f_back
        name = schema.partition("(")[0].strip().rpartition("::")[2]
        location = Location(frame.f_code.co_filename, frame.f_lineno) if frame else None
        definitions[f"{self.ns}::{name}"] = (schema, location)
        return result

    library.define = define
    try:
        yield definitions
    finally:
        library.define = original


def load_lazy_modules() -> None:
    """Import what operators import on first use, so that no forked worker repeats it."""
    for module in ("torch._dynamo", "torch.fx.experimental.symbolic_shapes"):
        importlib.import_module(module)
