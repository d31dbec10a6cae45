"""Applying the table of torch's calls to the values in a kernel."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from sphinxext_opdocs.analysis.kernels import dtype_properties as properties
from sphinxext_opdocs.analysis.kernels import torch_table as table
from sphinxext_opdocs.analysis.kernels.operations import Operations
from sphinxext_opdocs.analysis.kernels.paths import Paths
from sphinxext_opdocs.analysis.kernels.runs import ALL_RUNS, NO_RUNS, Runs
from sphinxext_opdocs.analysis.kernels.torch_table import TorchCall
from sphinxext_opdocs.analysis.kernels.values import (
    CHOSEN_BY_CALLER,
    CPU,
    NOTHING,
    Choice,
    Dtype,
    DtypeOf,
    Items,
    Options,
    Symbol,
    Tensor,
    Unknown,
    Value,
    alternatives_of,
    is_dtype,
    is_integer,
)

_ROLE_DTYPES = {"I": frozenset(["int64"]), "J": properties.INDEX, "M": properties.BOOL}
_DATA_ROLES = "TP"
#: The table was made for these. On another device it only vouches for the default dtype.
_DEVICES_OF_THE_TABLE = ("cpu", "cuda")


class NotInTable(Exception):
    """The table does not cover the call, or not with such arguments."""


class TorchCalls:
    def __init__(self, paths: Paths, operations: Operations, device: str) -> None:
        self._paths = paths
        self._operations = operations
        self._is_usual_device = device in _DEVICES_OF_THE_TABLE

    @staticmethod
    def knows(name: str) -> bool:
        is_factory = name.removeprefix("new_").removesuffix("_like") in table.FACTORIES
        is_conversion = name in ("to", "type_as", "cpu", "cuda")
        is_in_table = name.removesuffix("_out") in table.CALLS or name in table.SPLITTING_CALLS
        return is_factory or is_conversion or is_in_table

    def call(self, name: str, arguments: Sequence[Value]) -> Value:
        """The result of a call that the table knows. A method's tensor is the first argument."""
        # Only a choice between tensors, options or lists needs taking apart. That of a size does
        # not, and there may be many of those.
        plain = [
            argument if _may_hold_dtype(argument) else self._as_number(argument)
            for argument in arguments
        ]
        return self._paths.each_of(plain, partial(self._call, name))

    def _as_number(self, value: Value) -> Value:
        if not isinstance(value, Choice):
            return value
        numbers = alternatives_of(value)
        return next(
            filter(_is_doubtful, numbers), Unknown(is_integer=all(map(is_integer, numbers)))
        )

    def _call(self, name: str, arguments: list[Value]) -> Value:
        try:
            if name.removeprefix("new_").removesuffix("_like") in table.FACTORIES:
                return self._make(name, arguments)
            return self._call_on_tensor(name, arguments)
        except NotInTable:
            result = self._paths.unknown("torch-call", name, *arguments)
            self._paths.may_fail(self._paths.doubt("torch-call", name), result.subjects)
            return result

    def _call_on_tensor(self, name: str, arguments: list[Value]) -> Value:
        first, *others = arguments or [None]
        if name.endswith("_out"):
            return self._write_to(first, name, others)
        if name in table.CALLS and not (name == "view" and any(map(_may_be_dtype, others))):
            is_extreme = name in ("max", "min")
            if is_extreme and others and isinstance(others[0], Tensor):
                return self._apply(name, table.CALLS["maximum"], arguments)
            call = table.REDUCTION_WITH_INDICES if is_extreme and others else table.CALLS[name]
            return self._apply(name, call, arguments)
        tensor = self.as_tensor(first)
        if name in table.SPLITTING_CALLS:
            return Items((Tensor(tensor.dtype, tensor.device, tensor.sources),), is_exact=False)
        if name == "view":
            return self._reinterpreted(tensor, others[0])
        if name in ("cpu", "cuda"):
            return replace(tensor, device=Symbol("device", name), is_argument=False)
        return self._converted(tensor, self._options_in(others))

    def _write_to(self, out: Value, name: str, arguments: list[Value]) -> Value:
        """``add_out(out, ...)`` is only sure to work if *out* has the dtype of the result."""
        result = self._call_on_tensor(name.removesuffix("_out"), arguments)
        if not isinstance(result, Tensor) or not isinstance(out, Tensor):
            raise NotInTable
        fits = self._operations.same_dtype(out.dtype, result.dtype)
        self._may_fail(name, [out, result], unless=fits)
        return out

    # Typed access

    def access(self, tensor: Tensor, dtype: Value) -> None:
        """Take the elements as *dtype*, which fails unless the tensor has that dtype."""
        self._paths.keep(self._operations.compare("==", tensor.dtype, dtype))
        # The kernel works on this tensor, and so on the arguments that it was converted from.
        for source in sorted(tensor.sources):
            is_original = self._paths.select(tensor.dtype, partial(_is_dtype_of, source))
            self._paths.mark("converted", source, self._paths.sets.complement(is_original))

    def note_untyped_use(self, tensor: Tensor) -> None:
        """The kernel takes the memory as it is, and nothing stops it from misreading that."""
        for argument in sorted(self._paths.subjects(tensor.dtype) & tensor.sources):
            is_original = self._paths.select(tensor.dtype, partial(_is_dtype_of, argument))
            self._paths.mark("untyped", argument, is_original)

    def index(self, tensor: Tensor, indices: Sequence[Value]) -> None:
        """``tensor[indices]``, where each index is a tensor or may be one."""
        safe = self._among(tensor.dtype, table.COMMON)
        for index in indices:
            safe = self._paths.sets.both(safe, self._paths.select(index, self._is_index))
        self._may_fail("index", [tensor, *indices], unless=safe)

    def _is_index(self, value: Value) -> Runs:
        if isinstance(value, Tensor):
            return self._among(value.dtype, properties.INDEX | properties.BOOL)
        return NO_RUNS if self._paths.subjects(value) else ALL_RUNS

    def as_tensor(self, value: Value) -> Tensor:
        if isinstance(value, Tensor):
            return value
        if not isinstance(value, Unknown):
            raise NotInTable
        dtype = value if _is_doubtful(value) else self._paths.unknown("unknown-value", "", value)
        return Tensor(dtype, self._paths.unknown("run-time"))

    # Making and converting

    def _options_in(self, arguments: Sequence[Value]) -> Options:
        """The dtype and the device that *arguments* ask for."""
        dtype = device = None
        for argument in arguments:
            if isinstance(argument, (Options, Tensor)):
                dtype, device = argument.dtype or dtype, argument.device or device
            elif is_dtype(argument) or (_is_doubtful(argument) and dtype is None):
                dtype = argument
            elif isinstance(argument, Symbol) and argument.family == "device":
                device = argument
        return Options(dtype, device)

    def or_else(self, dtype: Value, default: Value) -> Value:
        """*dtype*, or *default* in the runs where it is an optional that was not given."""
        if dtype is None or isinstance(dtype, Unknown):
            return dtype or default
        is_given = self._operations.is_given(dtype)
        if not self._paths.sets.without(self._paths.alive, is_given):
            return dtype
        return self._paths.either_way(is_given, lambda: dtype, lambda: default)

    def _converted(self, tensor: Tensor, options: Options) -> Tensor:
        dtype = self.or_else(options.dtype, tensor.dtype)
        if dtype != tensor.dtype:
            safe = self._safe_conversion(tensor.dtype, dtype)
            self._may_fail("to", [tensor.dtype, dtype], unless=safe)
        return Tensor(dtype, options.device or tensor.device, tensor.sources, tensor.shape)

    def _safe_conversion(self, source: Value, target: Value) -> Runs:
        sets = self._paths.sets
        are_ordinary = sets.both(
            self._among(source, table.MEASURED), self._among(target, table.MEASURED)
        )
        if isinstance(source, Unknown) or isinstance(target, Unknown):
            return are_ordinary
        if sets.without(self._paths.alive, are_ordinary):
            return sets.either(are_ordinary, self._operations.same_dtype(source, target))
        return ALL_RUNS

    def _reinterpreted(self, tensor: Tensor, dtype: Value) -> Tensor:
        """``view(dtype)``. Only a dtype of the same size or a smaller one fits every shape."""
        paths = self._paths
        old, new = (paths.by_dtype(side, properties.size_of) for side in (tensor.dtype, dtype))
        fits = self._operations.compare(">=", old, new)
        self._may_fail("view", [tensor.dtype, dtype], unless=fits)
        return Tensor(dtype, tensor.device)

    def _make(self, name: str, arguments: list[Value]) -> Tensor:
        factory = name.removeprefix("new_").removesuffix("_like")
        # The first argument is the shape, the elements or the tensor to imitate.
        options = self._options_in(arguments[1:])
        shape = ""
        if factory != name:
            model = self.as_tensor(arguments[0] if arguments else None)
            dtype, device = model.dtype, model.device
            shape = model.shape if name.endswith("_like") else ""
        elif factory in table.FACTORIES_THAT_INFER:
            dtype, device = self._paths.unknown_dtype("torch-call", name), CPU
        else:
            dtype, device = Dtype(table.DEFAULT_DTYPE), CPU
        dtype = self.or_else(options.dtype, dtype)
        takes = _with_room_for(factory, arguments, table.FACTORIES[factory])
        self._may_fail(name, [dtype], unless=self._among(dtype, takes))
        return Tensor(dtype, options.device or device, shape=shape)

    # The calls of the table

    def _apply(self, name: str, call: TorchCall, arguments: list[Value]) -> Value:
        sets = self._paths.sets
        given_dtypes = [value for value in arguments if is_dtype(value)]
        has_mode = any(isinstance(value, str) for value in arguments)
        if has_mode or (given_dtypes and not call.takes_dtype):
            raise NotInTable
        call = call._replace(takes=_with_room_for(name, arguments, call.takes))
        tensors = self._tensors_in(arguments, call)
        roles = call.tensors.ljust(len(tensors), call.tensors[-1])
        data = [one for one, role in zip(tensors, roles, strict=False) if role in _DATA_ROLES]
        if not data:
            raise NotInTable

        first = data[0]
        dtype, safe = first.dtype, ALL_RUNS
        for tensor, role in zip(tensors, roles, strict=False):
            safe = sets.both(safe, self._is_safe_as(role, tensor, first, call))
            if role == "P" and tensor is not first:
                have_dimensions = bool(first.shape and tensor.shape)
                dtype = self._promoted(name, dtype, tensor.dtype, have_dimensions)
        if "P" in roles and len(data) == 1:
            for number in arguments:
                dtype = self._with_number(dtype, number, name) if call.keeps_shape else dtype
        elif name.endswith("_") and call.takes != table.ANY and name not in ("fill_", "copy_"):
            safe = sets.both(safe, self._numbers_fit(dtype, arguments, call))
        results = call.results
        if given_dtypes:
            usual = self._result_dtype(results[0], dtype)
            dtype, results = self.or_else(given_dtypes[0], usual), ("same",)
            safe = sets.both(safe, self._among(dtype, call.takes - properties.BOOL))
        self._may_fail(name, [*tensors, dtype], unless=safe)

        values = [self._result(result, dtype, first, call, len(data)) for result in results]
        return values[0] if len(values) == 1 else Items(tuple(values))

    def _tensors_in(self, arguments: list[Value], call: TorchCall) -> list[Tensor]:
        """The tensors among *arguments* and in their lists. An unknown value may be one too."""
        tensors: list[Tensor] = []
        for position, argument in enumerate(arguments):
            items = argument.values if isinstance(argument, Items) else (argument,)
            for item in items:
                has_role_left = len(tensors) < len(call.tensors) or call.tensors.endswith("P")
                is_certain = not position and isinstance(argument, (Unknown, Items))
                if isinstance(item, Choice) and _may_hold_dtype(item):
                    tensors.append(self._one_tensor(item))
                elif isinstance(item, Tensor):
                    tensors.append(item)
                elif _is_doubtful(item) and (is_certain or (has_role_left and item is argument)):
                    tensors.append(self.as_tensor(item))
        return tensors

    def _one_tensor(self, choice: Choice) -> Tensor:
        """A choice between tensors, as one tensor whose dtype is a choice."""
        paths = self._paths
        tensors = [(runs, self.as_tensor(value)) for runs, value in paths.living(choice)]
        dtype = paths.merged([(runs, tensor.dtype) for runs, tensor in tensors])
        return Tensor(dtype, paths.merged([(runs, tensor.device) for runs, tensor in tensors]))

    def _is_safe_as(self, role: str, tensor: Tensor, first: Tensor, call: TorchCall) -> Runs:
        if role == "_":
            return ALL_RUNS
        if role == "C":
            return self._safe_conversion(tensor.dtype, first.dtype)
        if role in _ROLE_DTYPES:
            return self._among(tensor.dtype, _ROLE_DTYPES[role])
        if role == "T" and tensor is not first:
            return self._operations.same_dtype(tensor.dtype, first.dtype)
        return self._among(tensor.dtype, call.takes)

    def _promoted(self, call_name: str, one: Value, other: Value, have_dimensions: bool) -> Value:
        def promote(first: str, second: str) -> Value:
            # A tensor without dimensions only counts if it is of a higher category.
            low, high = sorted(map(properties.category_of, (first, second)))
            is_certain = have_dimensions or first == second or low < min(high, 2)
            name = properties.promoted(first, second) if is_certain else None
            if name is None and has_constant and low == high:
                return self._either_promotion(first, second, unknown)
            return Dtype(name) if name else unknown

        paths = self._paths
        if one == other:
            return one
        unknown = paths.unknown_dtype("torch-call", call_name, one, other)
        # The caller can give two arguments the same dtype, so there the doubt costs no yes.
        has_constant = isinstance(one, Dtype) or isinstance(other, Dtype)
        if isinstance(one, Unknown) or isinstance(other, Unknown):
            return unknown
        return paths.by_dtype(one, lambda first: paths.by_dtype(other, partial(promote, first)))

    def _either_promotion(self, first: str, second: str, unknown: Unknown) -> Value:
        """Within one category the wider dtype wins, unless only its tensor has no dimensions."""
        wider = properties.promoted(first, second)
        if wider not in (first, second):
            return unknown
        narrower = second if wider == first else first
        is_wider = self._paths.ask(unknown)
        return self._paths.either_way(is_wider, lambda: Dtype(wider or ""), lambda: Dtype(narrower))

    def _with_number(self, dtype: Value, number: Value, name: str) -> Value:
        """The dtype of a tensor combined with a number, which matters for a higher category."""
        if isinstance(number, (Tensor, Items, bool)) or number == NOTHING:
            return dtype

        def combined(own: str) -> Value:
            if properties.category_of(own) > 1:
                return Dtype(own)
            if isinstance(number, float):
                return Dtype(table.DEFAULT_DTYPE)
            if is_integer(number):
                return Dtype("int64" if own == "bool" else own)
            return unknown

        unknown = self._paths.unknown_dtype("torch-call", name, dtype)
        return self._paths.by_dtype(dtype, combined)

    def _numbers_fit(self, dtype: Value, arguments: list[Value], call: TorchCall) -> Runs:
        """In place, an integer tensor cannot take a result for which a float was an operand."""
        are_integers = all(isinstance(value, Tensor) or is_integer(value) for value in arguments)
        if are_integers or call.tensors != "T":
            return ALL_RUNS
        return self._paths.where(dtype, table.INEXACT)

    def _result_dtype(self, result: table.Result, dtype: Value) -> Value:
        def of(name: str) -> Dtype:
            if result == "real":
                return Dtype(properties.REAL_PART.get(name, name))
            if properties.category_of(name) > 1:
                return Dtype(name)
            return Dtype("int64" if result == "widened" else table.DEFAULT_DTYPE)

        if result in ("bool", "int64"):
            return Dtype(result)
        return dtype if result == "same" else self._paths.by_dtype(dtype, of)

    def _result(
        self, result: table.Result, dtype: Value, first: Tensor, call: TorchCall, data_count: int
    ) -> Value:
        if result == "number":
            return CHOSEN_BY_CALLER
        return Tensor(
            self._result_dtype(result, dtype),
            first.device,
            sources=first.sources if call.keeps_elements else frozenset(),
            shape=first.shape if call.keeps_shape and data_count == 1 else "",
        )

    def _among(self, dtype: Value, takes: frozenset[str]) -> Runs:
        """The runs in which the table vouches for *dtype*."""
        if takes != table.ANY and isinstance(dtype, Unknown):
            return NO_RUNS
        if isinstance(dtype, Choice):
            return self._paths.select(dtype, lambda alternative: self._among(alternative, takes))
        if not self._is_usual_device and takes != table.ANY:
            takes &= {table.DEFAULT_DTYPE, "int32", "int64"}
        return self._paths.where(dtype, takes)

    def _may_fail(self, name: str, inputs: Sequence[Value], unless: Runs) -> None:
        paths = self._paths
        if paths.sets.without(paths.alive, unless):
            paths.may_fail(paths.doubt("torch-call", name), paths.subjects(*inputs), unless)


def _with_room_for(name: str, arguments: list[Value], takes: frozenset[str]) -> frozenset[str]:
    """Those of *takes* that can hold the number which the call stores. It is the last one."""
    numbers = [value for value in arguments if isinstance(value, (int, float))]
    if name not in table.STORES_NUMBERS:
        return takes
    stored = numbers if name.startswith(("clamp", "arange", "linspace")) else numbers[-1:]
    return frozenset(one for one in takes if all(_can_store(one, number) for number in stored))


def _can_store(dtype: str, number: float) -> bool:
    is_infinity = number in (math.inf, -math.inf)
    return dtype in table.FLOATS if is_infinity else properties.can_hold(dtype, number)


def _is_doubtful(value: Value) -> bool:
    """Whether *value* comes from code that is not understood, and so could be of any type."""
    if not isinstance(value, Unknown) or value.is_integer:
        return False
    return value.doubt is not None and value.doubt.cause != "run-time"


def _may_be_dtype(value: Value) -> bool:
    return is_dtype(value) or _is_doubtful(value)


def _may_hold_dtype(value: Value) -> bool:
    kinds = (Tensor, Options, Items, Dtype, DtypeOf, Symbol)
    return any(isinstance(alternative, kinds) for alternative in alternatives_of(value))


def _is_dtype_of(argument: str, dtype: Value) -> Runs:
    return int(dtype == DtypeOf(argument))
