"""A stand-in for ``torch.library`` that records what the interpreted files register."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from sphinxext_opdocs.analysis.python import schema_inference
from sphinxext_opdocs.analysis.python.evaluator import Evaluator
from sphinxext_opdocs.analysis.python.values import (
    UNKNOWN,
    Builtin,
    ExternalName,
    LocatedString,
    PythonCall,
    PythonFunction,
    PythonObject,
    choices_of,
)
from sphinxext_opdocs.analysis.registry import Kernel, OperatorDefinition, Registry
from sphinxext_opdocs.model import Location
from sphinxext_opdocs.support.errors import OpdocsError

#: A function of ``torch.library``, of ``torch._library``, of a submodule, or of ``_custom_ops``.
_TORCH_FUNCTION = re.compile(r"torch\.(?:_?library(?:\.\w+)?|_custom_ops)\.(?P<name>\w+)")
_OPERATOR = re.compile(r"torch\.ops\.(?P<namespace>\w+)\.(?P<name>[\w.]+)")
#: The start of a schema: ``name(arguments) ->``.
_SCHEMA = re.compile(r"\s*[\w:.]+\s*\(.*\)\s*->", re.DOTALL)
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

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self.registry = Registry()
        #: The docstring of each operator that has one, by its namespace and ``name.overload``.
        self.docstrings: dict[tuple[str, str], Docstring] = {}
        #: False inside a helper that nothing uses, whose faults are not reported.
        self.is_in_use = True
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
    def in_use(self, is_in_use: bool) -> Iterator[None]:
        """Set ``is_in_use`` for the length of a ``with`` block."""
        before, self.is_in_use = self.is_in_use, is_in_use
        yield
        self.is_in_use = before

    @contextlib.contextmanager
    def reporting(self, location: Location, namespace: Any = "") -> Iterator[None]:
        """Turn a fault in the ``with`` block into a problem at *location*, and go on after it."""
        registry = self.registry if self.is_in_use else Registry()
        with registry.declaration(location, _text_if_known(namespace)):
            try:
                yield
            except RecursionError:
                raise OpdocsError(
                    "this is nested too deeply to follow. Flatten it", code="too-complex"
                ) from None

    def call(self, name: str, call: PythonCall) -> Any:
        """Record what a call of the external function *name* registers, and return its result."""
        torch_function = _TORCH_FUNCTION.fullmatch(name)
        if torch_function and torch_function["name"] in self._functions:
            return self._functions[torch_function["name"]](call)
        first = call.get(0)
        if name.endswith(".define") and isinstance(first, str) and _SCHEMA.match(first):
            # The library object is unknown, but its `define` was given a schema.
            self._add_definition(first, "", call)
        elif "doc" in name.rpartition(".")[2].lower():
            # Such as `add_docs(torch.ops.mylib.blur, "...")`.
            self.attach_docstring(first, call.get(1))
        return UNKNOWN

    def attach_docstring(self, operator: Any, text: Any) -> None:
        """Record *text* as a docstring, if it is known and *operator* is an operator's object."""
        if not isinstance(text, LocatedString) or isinstance(operator, str):
            return
        namespace, separator, name = _operator_name(operator).partition("::")
        if separator:
            self.docstrings[namespace, name] = Docstring(str(text), text.location)

    def _library(self, call: PythonCall) -> PythonObject:
        """Stand in for ``Library(ns, kind, dispatch_key)``."""
        namespace = call.get(0, "ns")
        library_key = call.get(2, "dispatch_key", default="")

        def define(call: PythonCall) -> Any:
            definition = self._add_definition(call.get(0, "schema"), namespace, call)
            return definition.full_name if definition else UNKNOWN

        def impl(call: PythonCall, fixed_key: str = "") -> None:
            key = fixed_key or call.get(2, "dispatch_key") or library_key
            self._add_kernel(call.get(0, "op_name"), namespace, key, call.get(1, "fn"), call)

        fake = partial(impl, fixed_key="Meta")
        return PythonObject(
            {"ns": namespace, "define": define, "impl": impl, "_register_fake": fake}
        )

    def _define(self, call: PythonCall) -> Any:
        """Stand in for ``define(qualname, schema)``, and the older ``@define(lib, schema)``."""
        first = call.get(0, "qualname", "lib")
        schema = call.get(1, "schema")
        if isinstance(first, PythonObject):
            name = self._call_method(first, "define", call, schema)
            return _register_or_decorate(
                lambda function: self._call_method(first, "impl", call, name, function)
            )
        text = _full_schema(first, schema, _location_of(first, call), _function_behind(schema))
        self._add_definition(text, _namespace_in(first), call)
        return None

    def _call_method(
        self, owner: PythonObject, name: str, call: PythonCall, *arguments: Any
    ) -> Any:
        """Call ``owner.name(*arguments)`` at the location of *call*."""
        method = self._evaluator.attribute(owner, name)
        return self._evaluator.call(method, PythonCall(arguments, {}, call.location))

    def _impl(self, call: PythonCall) -> Any:
        """Stand in for ``impl(qualname, types, func)``, and the older ``@impl(lib, name, key)``."""
        first = call.get(0, "qualname", "op", "lib")
        if isinstance(first, PythonObject) and "impl" in first.attributes:
            name, key = call.get(1, "name"), call.get(2, "dispatch_key")
            return _register_or_decorate(
                lambda function: self._call_method(first, "impl", call, name, function, key)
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

        def define(decorating: PythonCall) -> PythonObject:
            function = choices_of(decorating.get(0))[0]
            location = function.location if isinstance(function, PythonFunction) else call.location
            with self.reporting(location, namespace):
                schema = call.get(None, "schema") or self._schema_of(function, call)
                text = _full_schema(name, schema, location, function)
                self._add_definition(text, namespace, call, "pt2_compliant_tag")
            self._add_device_kernels(name, call.get(None, "device_types"), function, call)
            return self._custom_op_object(name)

        function = call.get(1, "fn")
        return define if function is None else define(replace(call, arguments=(function,)))

    def _custom_op_object(self, name: Any) -> PythonObject:
        """Return what ``custom_op`` returns: an object whose methods register further kernels."""

        def call_with_name(function: Builtin, call: PythonCall) -> Any:
            return function(replace(call, arguments=(name, *call.arguments)))

        methods = ("register_kernel", "register_fake", "register_autograd")
        bound = {method: partial(call_with_name, self._functions[method]) for method in methods}
        return PythonObject({**bound, "_qualname": name})

    def _infer_schema(self, call: PythonCall) -> Any:
        """Stand in for ``infer_schema(prototype_function, mutates_args=..., op_name=...)``."""
        function = call.get(0, "prototype_function")
        name = call.get(None, "op_name") or ""
        location = function.location if isinstance(function, PythonFunction) else call.location
        with self.reporting(location):
            schema = self._schema_of(function, call)
            return _full_schema(name, schema, schema.location, schema.function)
        return UNKNOWN  # a fault was reported

    def _schema_of(self, function: Any, call: PythonCall) -> LocatedString:
        """Infer the schema of *function*, with the ``mutates_args`` and ``tags`` of *call*."""
        if not isinstance(function, PythonFunction):
            raise OpdocsError(
                f"the function to infer a schema from {_UNRESOLVED}", code="unresolved-value"
            )
        mutated = call.get(None, "mutates_args", default=())
        return schema_inference.infer_schema(function, mutated, _tags(call), self._evaluator.value)

    def _add_definition(
        self, text: Any, namespace: Any, call: PythonCall, *tags: str
    ) -> OperatorDefinition | None:
        """Record the operator whose schema is *text*. After a fault, report it and return None."""
        location = _location_of(text, call)
        with self.reporting(location, namespace):
            if not isinstance(text, str):
                raise OpdocsError(
                    f"this operator's name or schema {_UNRESOLVED}", code="unresolved-value"
                )
            definition = OperatorDefinition.parse(str(text), _text_if_known(namespace), location)
            overload = replace(definition.overload, tags=(*tags, *_tags(call)))
            self.registry.define(replace(definition, overload=overload))
            if docstring := _docstring(_function_behind(text)):
                self.docstrings.setdefault((definition.namespace, definition.full_name), docstring)
            return definition
        return None

    def _add_device_kernels(
        self, operator: Any, devices: Any, function: Any, call: PythonCall
    ) -> None:
        """Record *function* as the kernel of one device type, of a list of them, or of all."""
        if not isinstance(devices, (list, tuple)):
            devices = [devices or "default"]
        for device in devices:
            if isinstance(device, str):
                self._add_kernel(operator, "", _dispatch_key(device), function, call)

    def _add_kernel(
        self,
        operator: Any,
        namespace: Any,
        key: Any,
        function: Any,
        call: PythonCall,
        is_formula: bool = False,
    ) -> None:
        """Record a kernel, if its operator and dispatch key are known.

        Otherwise it is left out without a warning, because no operator is lost by that.
        """
        key = key or ""
        if not isinstance(key, str) or not isinstance(namespace, str):
            return
        if isinstance(function, ExternalName) and "fallthrough" in function.dotted:
            return
        with contextlib.suppress(OpdocsError):
            name = _operator_name(operator)
            kernel = Kernel.parse(
                name, str(namespace), str(key), _docstring(function), call.location
            )
            self.registry.kernels.append(replace(kernel, is_backward_formula=is_formula))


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
    if isinstance(operator, PythonObject):
        operator = operator.attributes.get("_qualname")
    if isinstance(operator, ExternalName) and (match := _OPERATOR.fullmatch(operator.dotted)):
        return f"{match['namespace']}::{match['name'].removesuffix('.default')}"
    return _text_if_known(operator)


def _tags(call: PythonCall) -> tuple[str, ...]:
    """Return the names in the argument ``tags``, such as ``core`` for ``torch.Tag.core``."""
    given = call.get(None, "tags")
    tags = given if isinstance(given, (list, tuple)) else [given]
    names = [tag.dotted for tag in tags if isinstance(tag, ExternalName)]
    return tuple(name.rpartition(".")[2] for name in names if ".Tag." in name)


def _location_of(text: Any, call: PythonCall) -> Location:
    """Return where *text* was written, or else where it is used."""
    return text.location if isinstance(text, LocatedString) else call.location


def _function_behind(schema: Any) -> PythonFunction | None:
    """Return the function that *schema* was made from, if there is one."""
    return schema.function if isinstance(schema, LocatedString) else None


def _docstring(function: Any) -> Docstring | None:
    if isinstance(function, PythonFunction) and function.docstring:
        return Docstring(function.docstring, function.location)
    return None
