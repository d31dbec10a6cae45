"""A stand-in for ``torch.library`` that records what the interpreted files register."""

from __future__ import annotations

import ast
import contextlib
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from sphinxext_opdocs.analysis.python import schema_inference, torch_names
from sphinxext_opdocs.analysis.python.function_reference import reference_to
from sphinxext_opdocs.analysis.python.machine import Machine
from sphinxext_opdocs.analysis.python.signatures import signature_of
from sphinxext_opdocs.analysis.python.values import (
    UNKNOWN,
    Builtin,
    Container,
    Definer,
    Either,
    ExternalName,
    LocatedString,
    PythonCall,
    PythonFunction,
    StandIn,
    choices_of,
)
from sphinxext_opdocs.analysis.registry import Kernel, OperatorDefinition, Registry
from sphinxext_opdocs.model import Location, Problem
from sphinxext_opdocs.model.fault_reporting import reporting_faults
from sphinxext_opdocs.support.errors import OpdocsError

_OPERATOR = re.compile(r"torch\.ops\.(?P<namespace>\w+)\.(?P<name>[\w.]+)")
_EVERY_DEVICE = "CompositeExplicitAutograd"
#: The dispatch key of each device type that torch itself has.
_DEVICE_KEYS = {
    "default": _EVERY_DEVICE,
    **{key.lower(): key for key in ("CPU", "CUDA", "HIP", "XLA", "MPS", "IPU", "XPU", "HPU", "VE")},
    **{key.lower(): key for key in ("MTIA", "MAIA", "FPGA", "Lazy", "Meta", "Vulkan", "Metal")},
}
_UNRESOLVED = "is only known when the file runs. Build it from literals and constants"


class Docstring(NamedTuple):
    """The docstring of an operator or of a kernel, as it is written."""

    text: str
    location: Location


class LibraryApi:
    """Receives each call of a function outside the files, and fills ``registry`` from them.

    Arguments are the interpreter's values, so any of them may be unknown.
    """

    def __init__(self, machine: Machine, on_new_operator: Callable[[], None]) -> None:
        self._machine = machine
        self._on_new_operator = on_new_operator
        #: The outermost call around each fault.
        self._calls_with_fault: set[ast.AST] = set()
        self._defined: set[tuple[str, str]] = set()
        #: The file in which ``infer_schema`` has given a warning, if no definition has come since.
        self._file_without_schema = ""
        #: Equal libraries are one object, so that it does not matter which branch has made one.
        self._libraries: dict[tuple[Any, Any], StandIn] = {}
        self.registry = Registry()
        #: The docstring of each operator that has one, by its namespace and ``name.overload``.
        self.docstrings: dict[tuple[str, str], Docstring] = {}
        self._functions: dict[str, Builtin] = {
            **dict.fromkeys(["Library", "_scoped_library"], self._library),
            **dict.fromkeys(["custom_op", "triton_op"], self._custom_op),
            **dict.fromkeys(["impl", "register_kernel"], self._impl),
            **dict.fromkeys(
                ["register_fake", "impl_abstract"], partial(self._register_for_key, "Meta")
            ),
            "register_autograd": partial(self._register_for_key, "Autograd", is_formula=True),
            "define": self._define,
            "infer_schema": self._infer_schema,
        }

    @contextlib.contextmanager
    def reporting(self, location: Location, namespace: Any = "") -> Iterator[None]:
        """Turn a fault in the ``with`` block into a problem at *location*, and go on after it."""
        trace = self._machine.trace

        def report(problem: Problem) -> None:
            if trace.counts:
                self.registry.report(problem, _text_if_known(namespace))
                self._note_fault()
                trace.faults.setdefault(problem.location, set()).add(tuple(trace.open_calls))

        with reporting_faults(location, report):
            yield

    def call(self, name: str, call: PythonCall) -> Any:
        """Record what a call of the external function *name* registers, and return its result.

        Return ``NotImplemented`` for a function that we do not know.
        """
        if function := self._functions.get(torch_names.library_function(name)):
            return function(call)
        first = call.get(0)
        if name.endswith(".define") and isinstance(first, str) and torch_names.SCHEMA.match(first):
            # The library object is unknown, but its `define` was given a schema.
            self._add_definition(first, "", call)
            return UNKNOWN
        if "doc" in name.rpartition(".")[2].lower():
            # Such as `add_docs(torch.ops.mylib.blur, "...")`.
            self.attach_docstring(first, call.get(1))
        return NotImplemented

    def attach_docstring(self, operator: Any, text: Any) -> None:
        """Record *text* as a docstring, if it is known and *operator* is an operator's object."""
        if not isinstance(text, LocatedString) or isinstance(operator, str):
            return
        namespace, separator, name = _operator_name(operator).partition("::")
        if separator and not self._machine.trace.is_rehearsal:
            self.docstrings[namespace, name] = Docstring(str(text), text.location)

    def _library(self, call: PythonCall) -> StandIn:
        """Stand in for ``Library(ns, kind, dispatch_key)``."""
        given = call.get(0, "ns"), call.get(2, "dispatch_key", default="")
        namespace, library_key = (one if isinstance(one, str) else UNKNOWN for one in given)

        def define(call: PythonCall) -> Any:
            definition = self._add_definition(call.get(0, "schema"), namespace, call)
            return definition.full_name if definition else UNKNOWN

        def impl(call: PythonCall, fixed_key: str = "") -> None:
            key = fixed_key or call.get(2, "dispatch_key") or library_key
            self._add_kernel(call.get(0, "op_name"), namespace, key, call.get(1, "fn"), call)

        fake = partial(impl, fixed_key="Meta")
        methods = {"define": Definer(define), "impl": impl, "_register_fake": fake}
        library = StandIn({"ns": namespace, **methods})
        return self._libraries.setdefault((namespace, library_key), library)

    def _define(self, call: PythonCall) -> Any:
        """Stand in for ``define(qualname, schema)``, and the older ``@define(lib, schema)``."""
        first = call.get(0, "qualname", "lib")
        schema = call.get(1, "schema")
        if library := _library_in(first):
            name = library["define"](call.with_arguments(schema))
            return _register_or_decorate(
                lambda function: library["impl"](call.with_arguments(name, function))
            )
        text = _full_schema(first, schema, _location_of(first, call), _function_behind(schema))
        self._add_definition(text, _namespace_in(first), call)
        return None

    def _impl(self, call: PythonCall) -> Any:
        """Stand in for ``impl(qualname, types, func)``, and the older ``@impl(lib, name, key)``."""
        first = call.get(0, "qualname", "op", "lib")
        if library := _library_in(first):
            name, key = call.get(1, "name"), call.get(2, "dispatch_key")
            return _register_or_decorate(
                lambda function: library["impl"](call.with_arguments(name, function, key))
            )
        devices = call.get(1, "types", "device_types")
        register = partial(self._add_device_kernels, first, devices, call=call)
        return _register_or_decorate(register, call.get(2, "func", "fn"))

    def _register_for_key(self, key: str, call: PythonCall, is_formula: bool = False) -> Any:
        """Stand in for a function such as ``register_fake``, whose dispatch key is fixed."""
        register = partial(
            self._add_kernel,
            call.get(0, "op", "qualname"),
            "",
            key,
            call=call,
            is_formula=is_formula,
        )
        return _register_or_decorate(register, call.get(1, "func", "fn", "backward"))

    def _custom_op(self, call: PythonCall) -> Any:
        """Stand in for ``custom_op(name, fn)``, which is a decorator if it gets no function."""
        name = call.get(0, "name", "qualname")
        namespace = _namespace_in(name)

        def define(decorating: PythonCall) -> StandIn:
            function = decorating.get(0)
            written = _function_in(function)
            location = written.location if written else call.location
            with self.reporting(location, namespace):
                schema = call.get(None, "schema") or self._schema_of(function, call)
                text = _full_schema(name, schema, location, written)
                self._add_definition(text, namespace, call, "pt2_compliant_tag")
            self._add_device_kernels(name, call.get(None, "device_types"), function, call)
            return self._custom_op_object(name)

        function = call.get(1, "fn")
        return Definer(define) if function is None else define(replace(call, arguments=(function,)))

    def _custom_op_object(self, name: Any) -> StandIn:
        """Return what ``custom_op`` returns: an object whose methods register further kernels."""

        def call_with_name(function: Builtin, call: PythonCall) -> Any:
            return function(replace(call, arguments=(name, *call.arguments)))

        methods = ("register_kernel", "register_fake", "register_autograd")
        bound = {method: partial(call_with_name, self._functions[method]) for method in methods}
        return StandIn({**bound, "_qualname": name})

    def _infer_schema(self, call: PythonCall) -> Any:
        """Stand in for ``infer_schema(prototype_function, mutates_args=..., op_name=...)``."""
        function = call.get(0, "prototype_function")
        name = call.get(None, "op_name") or ""
        location = function.location if isinstance(function, PythonFunction) else call.location
        with self.reporting(location):
            schema = self._schema_of(function, call)
            return _full_schema(name, schema, schema.location, schema.function)
        if self._machine.trace.counts:
            self._file_without_schema = call.location.file
        return UNKNOWN  # a fault was reported

    def _schema_of(self, function: Any, call: PythonCall) -> LocatedString:
        """Infer the schema of *function*, with the ``mutates_args`` and ``tags`` of *call*."""
        signature = signature_of(self._machine, function)
        if not signature:
            raise OpdocsError(
                f"the function to infer a schema from {_UNRESOLVED}", code="unresolved-value"
            )
        mutated = _exact_items(call.get(None, "mutates_args", default=()))
        return schema_inference.infer_schema(signature, mutated, _tags(call), self._machine.value)

    def _add_definition(
        self, text: Any, namespace: Any, call: PythonCall, *tags: str
    ) -> OperatorDefinition | None:
        """Record the operator whose schema is *text*. After a fault, report it and return None."""
        if self._follows_failed_inference(call) and not isinstance(text, str):
            self._note_fault()  # its warning is the one about the schema, which says more
            return None
        location = _location_of(text, call)
        with self.reporting(location, namespace):
            if not isinstance(text, str):
                raise OpdocsError(
                    f"this operator's name or schema {_UNRESOLVED}", code="unresolved-value"
                )
            definition = OperatorDefinition.parse(str(text), _text_if_known(namespace), location)
            if self._machine.trace.is_rehearsal:
                return definition
            self._note_answer(definition)
            overload = replace(definition.overload, tags=(*tags, *_tags(call)))
            self.registry.define(replace(definition, overload=overload))
            if docstring := _docstring(_function_behind(text)):
                self.docstrings.setdefault((definition.namespace, definition.full_name), docstring)
            return definition
        return None

    def _follows_failed_inference(self, call: PythonCall) -> bool:
        """Whether this is the first definition behind a failed ``infer_schema``, in its file."""
        if not self._machine.trace.counts:
            return False
        file, self._file_without_schema = self._file_without_schema, ""
        return file == call.location.file

    def _note_fault(self) -> None:
        trace = self._machine.trace
        trace.answered.update(trace.open_calls[-1:])
        self._calls_with_fault.update(trace.open_calls[:1])

    def _note_answer(self, definition: OperatorDefinition) -> None:
        trace = self._machine.trace
        trace.answered.update(trace.open_calls[-1:])
        if (definition.namespace, definition.full_name) not in self._defined:
            self._defined.add((definition.namespace, definition.full_name))
            self._on_new_operator()

    def _add_device_kernels(
        self, operator: Any, devices: Any, function: Any, call: PythonCall
    ) -> None:
        """Record *function* as the kernel of one device type, of a list of them, or of all."""
        devices = _exact_items(devices)
        if not isinstance(devices, tuple):
            devices = (devices or "default",)
        for device in devices:
            # Where the machine decides, each device that it may choose has the kernel.
            for choice in choices_of(device):
                key = _dispatch_key(choice) if isinstance(choice, str) else UNKNOWN
                self._add_kernel(operator, "", key, function, call)

    def _add_kernel(
        self,
        operator: Any,
        namespace: Any,
        key: Any,
        function: Any,
        call: PythonCall,
        is_formula: bool = False,
    ) -> None:
        """Record a kernel, or note for the census that only run time decides what it is for."""
        trace = self._machine.trace
        is_fallthrough = isinstance(function, ExternalName) and "fallthrough" in function.dotted
        if is_fallthrough or trace.is_rehearsal:
            return
        key = key or ""
        name = _operator_name(operator)
        if "::" in name:
            namespace = _namespace_in(name)
        has_operator = bool(name) and isinstance(namespace, str)
        if not has_operator or not isinstance(key, str):
            # One warning is enough if the definition beside it could not be read either.
            if trace.counts and self._calls_with_fault.isdisjoint(trace.open_calls):
                left_out = trace.keyless_kernels if has_operator else trace.nameless_kernels
                left_out.add((call.location, _text_if_known(namespace)))
            return
        with contextlib.suppress(OpdocsError):
            kernel = Kernel.parse(
                name, str(namespace), str(key), _docstring(function), call.location
            )
            self.registry.kernels.append(
                replace(
                    kernel, is_backward_formula=is_formula, python_function=reference_to(function)
                )
            )


def _dispatch_key(device: str) -> str:
    """Return the dispatch key for a device type. A dispatch key is returned as it is.

    A device type that torch lacks, such as ``npu``, is the name that a backend gave to PrivateUse1.
    """
    return _DEVICE_KEYS.get(device, "PrivateUse1" if device.islower() else device)


def _register_or_decorate(register: Callable[[Any], object], function: Any = None) -> Any:
    """Register *function* now, or return a decorator that does so, as torch's functions do."""
    if function is not None:
        register(function)
        return function

    def decorator(call: PythonCall) -> Any:
        register(call.get(0))
        return call.get(0)

    return decorator


def _full_schema(name: Any, schema: Any, location: Location, function: Any) -> Any:
    """Join an operator's name and the rest of its schema, if both are known."""
    if isinstance(name, str) and isinstance(schema, str):
        return LocatedString.at(name + schema, location, function)
    return UNKNOWN


def _namespace_in(qualified_name: Any) -> str:
    """Return the part before ``::``, or nothing if the name is not known."""
    return _text_if_known(qualified_name).partition("::")[0]


def _text_if_known(value: Any) -> str:
    """Return a string without its location, and nothing for any other value."""
    return str(value) if isinstance(value, str) else ""


def _operator_name(operator: Any) -> str:
    """Return ``namespace::name.overload``, or nothing if *operator* is not known to be one.

    It may be that string, ``torch.ops.namespace.name.overload``, or what ``custom_op`` returned.
    """
    if isinstance(operator, Either):
        names = {_operator_name(choice) for choice in operator.choices} - {""}
        return names.pop() if len(names) == 1 and UNKNOWN not in operator.choices else ""
    if isinstance(operator, StandIn):
        operator = operator.attributes.get("_qualname")
    if isinstance(operator, ExternalName) and (match := _OPERATOR.fullmatch(operator.dotted)):
        return f"{match['namespace']}::{match['name'].removesuffix('.default')}"
    return _text_if_known(operator)


def _tags(call: PythonCall) -> tuple[str, ...]:
    """Return the names in the argument ``tags``, such as ``core`` for ``torch.Tag.core``."""
    given = _exact_items(call.get(None, "tags"))
    tags = given if isinstance(given, tuple) else [given]
    names = [tag.dotted for tag in tags if isinstance(tag, ExternalName)]
    return tuple(name.rpartition(".")[2] for name in names if ".Tag." in name)


def _location_of(text: Any, call: PythonCall) -> Location:
    """Return where *text* was written, or else where it is used."""
    return text.location if isinstance(text, LocatedString) else call.location


def _function_behind(schema: Any) -> PythonFunction | None:
    """Return the function that *schema* was made from, if there is one."""
    return schema.function if isinstance(schema, LocatedString) else None


def _exact_items(value: Any) -> Any:
    """Return the items of a container as a tuple, and any other value as it is."""
    if isinstance(value, Container):
        return tuple(value.content.items) if value.content.is_exact else UNKNOWN
    return value


def _library_in(value: Any) -> dict[str, Any] | None:
    """Return the methods of a ``Library``. A variable that starts as None may hold one too."""
    choices = [choice for choice in choices_of(value) if choice is not None]
    if len(choices) == 1 and isinstance(choices[0], StandIn) and "define" in choices[0].attributes:
        return choices[0].attributes
    return None


def _function_in(value: Any) -> PythonFunction | None:
    """Return the function that *value* is or may be, as its author wrote it."""
    for choice in choices_of(value):
        if isinstance(choice, PythonFunction):
            wrapped = choice.slots.get("__wrapped__")
            return wrapped if isinstance(wrapped, PythonFunction) else choice
    return None


def _docstring(value: Any) -> Docstring | None:
    function = _function_in(value)
    if function and function.docstring:
        return Docstring(function.docstring, function.location)
    return None
