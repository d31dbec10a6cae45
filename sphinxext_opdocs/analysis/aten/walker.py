"""The walk through C++ code, with all that it knows of ATen."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from sphinxext_opdocs.analysis.aten import (
    iterators,
    operator_calls,
    runtime,
    skipping,
    structured,
    stubs,
    tidying,
)
from sphinxext_opdocs.analysis.aten.aten_walk import DONE, AtenWalk, Operators
from sphinxext_opdocs.analysis.aten.blurring import any_number_like
from sphinxext_opdocs.analysis.aten.build_macros import PRECOMPUTED
from sphinxext_opdocs.analysis.aten.closed_paths import ClosedPaths
from sphinxext_opdocs.analysis.aten.entries import Entry
from sphinxext_opdocs.analysis.aten.operator_calls import Order
from sphinxext_opdocs.analysis.cpp.kernel_walk import (
    calls,
    classes,
    library_types,
    names,
    standard_library,
    torch_functions,
    unknown_code,
)
from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import (
    Argument,
    Call,
    FunctionName,
    Modelled,
    NamedType,
    Place,
    Pointer,
    Record,
)
from sphinxext_opdocs.analysis.cpp.kernel_walk.declarations import Declarations
from sphinxext_opdocs.analysis.cpp.kernel_walk.summaries import Summaries
from sphinxext_opdocs.analysis.cpp.syntax import tree
from sphinxext_opdocs.analysis.kernels import torch_table
from sphinxext_opdocs.analysis.kernels.dispatcher import Dispatcher
from sphinxext_opdocs.analysis.kernels.torch_calls import TorchCalls
from sphinxext_opdocs.analysis.kernels.values import (
    SIZE,
    Items,
    Options,
    Tensor,
    Unknown,
    Value,
    alternatives_of,
)

#: The namespaces in which the build generates a function for each operator.
_OF_OPERATORS = frozenset(
    "at torch cpu cuda mps xpu symint redispatch compositeexplicitautograd "
    "compositeimplicitautograd compositeexplicitautogradnonfunctional".split()
)
_CLASSES = {
    **dict.fromkeys(iterators.CLASS_NAMES, iterators.new_iterator),
    iterators.CONFIG.name: iterators.new_config,
    PRECOMPUTED: structured.new_precomputed,
}
_TIDIED_STATEMENTS = (
    tree.If,
    tree.Loop,
    tree.RangeLoop,
    tree.Switch,
    tree.Call,
    tree.Assignment,
    tree.Variable,
)
#: ATen's own names for types that the walk knows.
_TYPE_ALIASES = {
    **dict.fromkeys(["MaterializedITensorListRef", "IOptTensorListRef"], NamedType("TensorList")),
}


class _AtenCalls(TorchCalls):
    """Calls of operators go to their own source. The table only serves for views and copies."""

    def __init__(self, walk: AtenWalk) -> None:
        super().__init__(walk.paths, walk.operations, walk.device.lower())
        self._walk = walk

    def knows(self, name: str) -> bool:  # type: ignore[override]
        return super().knows(name) or bool(operator_calls.named(self._walk, name)[0])

    def call(self, name: str, arguments: Sequence[Value]) -> Value:
        """*arguments* are those of a method, or of a sign such as ``+``."""
        walk = self._walk
        entries, _ = operator_calls.named(walk, name)
        if len(arguments) == 2 and not _is_tensor(arguments[0]) and _is_tensor(arguments[1]):
            arguments = [walk.wrapped(arguments[0]), arguments[1]]
        result = self.call_operator(name, entries, "method", arguments)
        return super().call(name, arguments) if result is None else result

    def call_operator(
        self, name: str, entries: Sequence[Entry], order: Order, arguments: Sequence[Value]
    ) -> Value:
        """None if no overload takes such arguments."""
        walk = self._walk
        if takes_any_dtype(name.removesuffix("_symint")) and order != "out first":
            return super().call(name.removesuffix("_symint"), _without_shapes(walk, arguments))
        match = operator_calls.best_match(walk, entries, order, arguments)
        if match is None:
            return None
        result = walk.operators.call(walk, *match)
        return DONE if result is None else result

    def note_untyped_use(self, tensor: Tensor) -> None:
        for argument in sorted(self._paths.subjects(tensor.dtype)):
            self._paths.mark("untyped", argument)


def takes_any_dtype(name: str) -> bool:
    factory = name.removeprefix("new_").removesuffix("_like")
    takes = torch_table.CALLS[name].takes if name in torch_table.CALLS else frozenset()
    takes = torch_table.FACTORIES.get(factory, takes)
    is_copy = name in ("to", "type_as", "cpu", "cuda") or name in torch_table.SPLITTING_CALLS
    return is_copy or takes >= torch_table.MEASURED


def is_modelled(name: str) -> bool:
    """Whether the walk knows a name by itself, and never reads its definition."""
    is_known = library_types.knows(name) or torch_functions.knows(name) or name in _TYPE_ALIASES
    return is_known or name in standard_library.RUNS_IN_PARALLEL or bool(runtime.named(name, ()))


def _without_shapes(walk: AtenWalk, arguments: Sequence[Value]) -> list[Value]:
    """The table takes an unknown value for a tensor or a dtype, unless it is given as a number."""
    first, *others = arguments or [None]
    return [first, *(one if _may_be_option(walk, one) else SIZE for one in others)]


def _may_be_option(walk: AtenWalk, value: Value) -> bool:
    one = alternatives_of(value)[0]
    is_doubtful = isinstance(one, Unknown) and one.doubt and walk.paths.subjects(one)
    return bool(is_doubtful) or not isinstance(one, (Unknown, Items, int, float, Record))


def _is_tensor(value: Value) -> bool:
    return any(isinstance(one, Tensor) for one in alternatives_of(value))


class AtenWalker(AtenWalk):
    """Walks one overload for one device."""

    torch: _AtenCalls
    known_namespaces = _OF_OPERATORS | {"meta", "native", "detail", "internal"}
    # A function that calls itself for one dimension after another does nothing new the third time.
    max_recursion = 2

    def __init__(
        self,
        operators: Operators,
        declarations: Declarations,
        summaries: Summaries,
        paths: ClosedPaths,
        device: str,
    ) -> None:
        dispatcher = Dispatcher(paths, device, lambda _: [], ())
        # `is_blind` covers the plain functions too, without parsing all that they call.
        super().__init__(declarations, lambda code, context: False, dispatcher, summaries)
        self.operators = operators
        self.kernel_place = paths.place
        self.torch = _AtenCalls(self)

    def run(self, statement: tree.Node) -> None:
        if type(statement) not in _TIDIED_STATEMENTS:
            super().run(statement)
            return
        asked_before, computed_before = len(self.paths.local_questions), len(self.paths.origins)
        super().run(statement)
        tidying.after_statement(self, asked_before, computed_before)

    def modelled_name(self, name: tree.Name) -> Value:
        last, qualifier = name.last, name.qualifier
        owner = self.frame.context.owner
        if owner == iterators.ITERATOR and not qualifier and iterators.is_method(self, last):
            return Modelled(last, _call_on_this)
        if qualifier and qualifier[-1] in iterators.CLASS_NAMES:
            return iterators.written_method(self, last)
        if qualifier[:1] == ("std",):
            return runtime.of_standard_library(self, name)
        if self.is_member(name):
            return None
        if last in _CLASSES:
            return Modelled(last, _CLASSES[last])
        if (
            known := runtime.named(last, qualifier) or stubs.named(self, last, qualifier)
        ) is not None:
            return known
        if last == "call" and "_ops" in qualifier:
            return self._overload_by_class(qualifier[-1])
        is_library = library_types.LIBRARY_NAMESPACES.issuperset(qualifier)
        is_of_enum = qualifier[-1:] in (("ScalarType",), ("DeviceType",))
        if (is_library or is_of_enum) and (constant := library_types.constant(last, qualifier)):
            return constant
        if is_library:
            if torch_functions.knows(last) or last in standard_library.RUNS_IN_PARALLEL:
                return Modelled(last, lambda walk, call: calls.call_library(walk, ("at",), call))
            if library_types.knows(last):
                return library_types.named(
                    self, last, names.template_arguments(self, name.parts[-1])
                )
            if last in _TYPE_ALIASES:
                return _TYPE_ALIASES[last]
        return self._operator(name)

    def call_function(self, function: FunctionName, call: Call) -> Value:
        """Calls of a routine such as ``gemm`` differ only in sizes, so one walk serves all."""
        if any(isinstance(value, Pointer) for value in call.values):
            blurred = [one._replace(value=any_number_like(one.value)) for one in call.arguments]
            call = call._replace(arguments=blurred)
        return super().call_function(function, call)

    def is_blind(self, code: tree.Node, file: str, values: list[Value]) -> bool:
        return skipping.is_blind(self, code, file, values)

    def is_typed_routine(self, values: list[Value]) -> bool:
        return skipping.is_typed_routine(self, values)

    def is_member(self, name: tree.Name) -> bool:
        return not name.qualifier and classes.may_have(self.frame.context.owner, name.last)

    def _operator(self, name: tree.Name) -> Value:
        """The generated function for an operator, or a kernel that a generated header declares."""
        last, qualifier = name.last, name.qualifier
        is_native = qualifier[-1:] == ("native",)
        if not is_native and not _OF_OPERATORS.issuperset(qualifier):
            return None
        entries, order = operator_calls.named(self, last)
        served = self.operators.served_by(last) if is_native or not qualifier else ()
        if not entries and not served:
            is_factory = last in torch_table.FACTORIES and bool(qualifier)  # such as `from_blob`
            return Modelled(last, _call_by_table) if is_factory else None
        if qualifier and not is_native:
            return Modelled(last, partial(_call_operator, name, [(entries, order)]))
        if self.declarations.is_visible(last, self.frame.context.file, self.frame.unit):
            is_plain_kernel = bool(served) and not name.has_arguments
            return Modelled(last, partial(_call_kernel, name, served)) if is_plain_kernel else None
        return Modelled(last, partial(_call_operator, name, [(served, "schema"), (entries, order)]))

    def _overload_by_class(self, class_name: str) -> Value:
        """``at::_ops::add_Tensor::call``"""
        words = class_name.split("_")
        for count in range(len(words), 0, -1):
            for entry in self.operators.overloads_of("_".join(words[:count])):
                if entry.full_name.replace(".", "_") == class_name:
                    name = tree.Name((tree.NamePart(entry.name),))
                    return Modelled(
                        class_name, partial(_call_operator, name, [([entry], "schema")])
                    )
        return None

    def modelled_method(self, owner: Value, call: Call, place: Place | None) -> Value:
        match owner:
            case Tensor():
                return runtime.method_of_tensor(self, owner, call)
            case Record(type=iterators.ITERATOR):
                return iterators.method(self, owner, call, place)
            case Record(type=iterators.CONFIG):
                return iterators.method_of_config(self, owner, call, place)
            case Record(type=structured.PRECOMPUTED_TYPE):
                return structured.with_precomputed(owner, call)
            case Record(type=runtime.TENSOR_IMPL):
                return runtime.method_of_insides(self, owner, call)
            case Items(is_exact=False) if call.name == "emplace_back" and not call.arguments:
                return DONE  # an empty slot, which asks nothing of any dtype
            case Items() if call.name == "emplace_back" and len(call.arguments) > 1:
                return runtime.add_object(self, place)
            case Options():
                return runtime.method_of_options(self, owner, call)
        return runtime.method_of_number(self, owner, call)

    def call_operator(self, name: str, arguments: list[Argument]) -> Value:
        short_name = name.partition("::")[2].partition(".")[0]
        entries = [
            one for one in self.operators.overloads_of(short_name) if name.endswith(one.full_name)
        ]
        values = [argument.value for argument in arguments]
        result = self.torch.call_operator(short_name, entries, "schema", values)
        return super().call_operator(name, arguments) if result is None else result


def _call_by_table(walk: AtenWalker, call: Call) -> Value:
    return walk.torch.call(call.name, call.values)


def _call_on_this(walk: AtenWalker, call: Call) -> Value:
    iterator = walk.read(call.this) if call.this else Items(())
    return walk.paths.each(iterator, lambda one: walk.modelled_method(one, call, call.this))


def _call_kernel(name: tree.Name, served: Sequence[Entry], walk: AtenWalker, call: Call) -> Value:
    """A kernel in the same file is read, unless the call uses a generated header's defaults."""
    function = names.declared(walk, name)
    candidates = function.candidates if isinstance(function, FunctionName) else ()
    counts = [len(one.node.parameters) for one in candidates if isinstance(one.node, tree.Function)]
    if len(call.arguments) in counts:
        return walk.call(function, call)
    return _call_operator(name, [(served, "schema")], walk, call)


def _call_operator(
    name: tree.Name, choices: list[tuple[Sequence[Entry], Order]], walk: AtenWalker, call: Call
) -> Value:
    """Without a namespace and without tensors, the name may also be that of C's ``abs``."""
    may_be_other = not name.qualifier and not unknown_code.concerns_dtypes(walk, call)
    for entries, order in () if may_be_other else choices:
        result = walk.torch.call_operator(call.name, entries, order, call.values)
        if result is not None:
            return result
    function = names.declared(walk, name)
    if function is None or may_be_other:
        return calls.call_library(walk, ("std",) if may_be_other else name.qualifier, call)
    return walk.call(function, call)
