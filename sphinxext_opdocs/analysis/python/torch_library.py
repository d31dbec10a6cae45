"""What the functions of ``torch.library`` register when a file calls them."""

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
    LocatedString,
    Name,
    Object,
    PythonCall,
    PythonFunction,
    choices_of,
)
from sphinxext_opdocs.analysis.registry import Kernel, OperatorDefinition, Registry
from sphinxext_opdocs.model import Location
from sphinxext_opdocs.support.errors import OpdocsError

_TORCH_FUNCTION = re.compile(r"torch\.(?:_?library(?:\.\w+)?|_custom_ops)\.(\w+)")
_OPERATOR = re.compile(r"torch\.ops\.(\w+)\.([\w.]+)")
_SCHEMA = re.compile(r"\s*[\w:.]+\s*\(.*\)\s*->", re.DOTALL)
_EVERY_DEVICE = "CompositeExplicitAutograd"
_DEVICE_KEYS = {"default": _EVERY_DEVICE, "meta": "Meta", "privateuseone": "PrivateUse1"}
_UNRESOLVED = "is only known when the file runs. Build it from literals and constants"


class Docstring(NamedTuple):
    text: str
    location: Location


class LibraryApi:
    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self.registry = Registry()
        #: What was written for an operator itself, by its namespace and ``name.overload``.
        self.docstrings: dict[tuple[str, str], Docstring] = {}
        self.is_in_use = True
        self._functions: dict[str, Builtin] = {
            **dict.fromkeys(["Library", "_scoped_library"], self._library),
            **dict.fromkeys(["custom_op", "triton_op"], self._custom_op),
            **dict.fromkeys(["impl", "register_kernel"], self._impl),
            **dict.fromkeys(["register_fake", "impl_abstract"], partial(self._fixed, "Meta")),
            "register_autograd": partial(self._fixed, "Autograd"),
            "define": self._define,
            "infer_schema": self._infer_schema,
        }

    @contextlib.contextmanager
    def in_use(self, is_in_use: bool) -> Iterator[None]:
        before, self.is_in_use = self.is_in_use, is_in_use
        yield
        self.is_in_use = before

    @contextlib.contextmanager
    def reporting(self, location: Location, namespace: Any = "") -> Iterator[None]:
        registry = self.registry if self.is_in_use else Registry()
        with registry.declaration(location, str(namespace) if isinstance(namespace, str) else ""):
            try:
                yield
            except RecursionError:
                raise OpdocsError(
                    "this is nested too deeply to follow. Flatten it", code="too-complex"
                ) from None

    def call(self, name: str, call: PythonCall) -> Any:
        """*name* is that of any function outside the files."""
        first = call.get(0)
        if (match := _TORCH_FUNCTION.fullmatch(name)) and match[1] in self._functions:
            return self._functions[match[1]](call)
        if name.endswith(".define") and isinstance(first, str) and _SCHEMA.match(first):
            self._add(first, "", call)
        elif "doc" in name.rpartition(".")[2].lower():
            self.attach(first, call.get(1))
        return UNKNOWN

    def attach(self, operator: Any, text: Any) -> None:
        if (
            isinstance(text, LocatedString)
            and not isinstance(operator, str)
            and "::" in _name(operator)
        ):
            namespace, _, name = _name(operator).partition("::")
            self.docstrings[namespace, name] = Docstring(str(text), text.location)

    def _library(self, call: PythonCall) -> Object:
        namespace, key = call.get(0, "ns"), call.get(2, "dispatch_key", default="")

        def define(call: PythonCall) -> Any:
            found = self._add(call.get(0, "schema"), namespace, call)
            return found.full_name if found else UNKNOWN

        def impl(call: PythonCall, fixed_key: str = "") -> None:
            own_key = fixed_key or call.get(2, "dispatch_key") or key
            self._add_kernel(call.get(0, "op_name"), namespace, own_key, call.get(1, "fn"))

        fake = partial(impl, fixed_key="Meta")
        return Object({"ns": namespace, "define": define, "impl": impl, "_register_fake": fake})

    def _define(self, call: PythonCall) -> Any:
        name, schema = call.get(0, "qualname", "lib"), call.get(1, "schema")
        if isinstance(name, Object):  # the older form decorates a kernel
            defined = self._method(name, "define", call, schema)
            return _decorator(lambda function: self._method(name, "impl", call, defined, function))
        namespace = name.partition("::")[0] if isinstance(name, str) else ""
        is_known = isinstance(name, str) and isinstance(schema, str)
        text = (
            LocatedString.at(name + schema, _place(name, call), _origin(schema))
            if is_known
            else UNKNOWN
        )
        self._add(text, namespace or UNKNOWN, call)
        return None

    def _method(self, owner: Object, name: str, call: PythonCall, *arguments: Any) -> Any:
        method = self._evaluator.attribute(owner, name)
        return self._evaluator.call(method, PythonCall(arguments, {}, call.location))

    def _impl(self, call: PythonCall) -> Any:
        first = call.get(0, "qualname", "op", "lib")
        if isinstance(first, Object) and "impl" in first.attributes:
            name, key = call.get(1, "name"), call.get(2, "dispatch_key")
            return _decorator(
                lambda function: self._method(first, "impl", call, name, function, key)
            )
        register = partial(self._add_for_devices, first, call.get(1, "types", "device_types"))
        return _decorator(register, call.get(2, "func", "fn"))

    def _fixed(self, key: str, call: PythonCall) -> Any:
        register = partial(self._add_kernel, call.get(0, "op", "qualname"), "", key)
        return _decorator(register, call.get(1, "func", "fn", "backward"))

    def _custom_op(self, call: PythonCall) -> Any:
        name = call.get(0, "name", "qualname")
        namespace = name.partition("::")[0] if isinstance(name, str) else UNKNOWN

        def define(decorating: PythonCall) -> Object:
            function, schema = choices_of(decorating.get(0))[0], call.get(None, "schema")
            place = function.location if isinstance(function, PythonFunction) else call.location
            with self.reporting(place, namespace):
                schema = schema or self._inferred(function, call)
                is_known = isinstance(name, str) and isinstance(schema, str)
                text = LocatedString.at(name + schema, place, function) if is_known else UNKNOWN
                self._add(text, namespace, call, "pt2_compliant_tag")
            self._add_for_devices(name, call.get(None, "device_types"), function)
            return self._operator_object(name)

        function = call.get(1, "fn")
        return define if function is None else define(replace(call, arguments=(function,)))

    def _operator_object(self, name: Any) -> Object:
        def on_this(function: Builtin, call: PythonCall) -> Any:
            return function(replace(call, arguments=(name, *call.arguments)))

        methods = ("register_kernel", "register_fake", "register_autograd")
        bound = {method: partial(on_this, self._functions[method]) for method in methods}
        return Object({**bound, "_qualname": name})

    def _infer_schema(self, call: PythonCall) -> Any:
        function, name = call.get(0, "prototype_function"), call.get(None, "op_name") or ""
        with self.reporting(
            function.location if isinstance(function, PythonFunction) else call.location
        ):
            schema = self._inferred(function, call)
            if isinstance(name, str):
                return LocatedString.at(name + schema, schema.location, schema.function)
        return UNKNOWN

    def _inferred(self, function: Any, call: PythonCall) -> LocatedString:
        if not isinstance(function, PythonFunction):
            raise OpdocsError(
                f"the function to infer a schema from {_UNRESOLVED}", code="unresolved-value"
            )
        mutated = call.get(None, "mutates_args", default=())
        return schema_inference.inferred(function, mutated, _tags(call), self._evaluator.value)

    def _add(
        self, text: Any, namespace: Any, call: PythonCall, *tags: str
    ) -> OperatorDefinition | None:
        with self.reporting(_place(text, call), namespace):
            if not isinstance(text, str):
                raise OpdocsError(
                    f"this operator's name or schema {_UNRESOLVED}", code="unresolved-value"
                )
            known_namespace = str(namespace) if isinstance(namespace, str) else ""
            found = OperatorDefinition.parse(str(text), known_namespace, _place(text, call))
            overload = replace(found.overload, tags=(*tags, *_tags(call)))
            self.registry.define(replace(found, overload=overload))
            if docstring := _docstring(_origin(text)):
                self.docstrings.setdefault((found.namespace, found.full_name), docstring)
            return found
        return None

    def _add_for_devices(self, operator: Any, devices: Any, function: Any) -> None:
        for device in devices if isinstance(devices, (list, tuple)) else [devices or "default"]:
            if isinstance(device, str):
                key = _DEVICE_KEYS.get(device, device.upper() if device.islower() else device)
                self._add_kernel(operator, "", key, function)

    def _add_kernel(self, operator: Any, namespace: Any, key: Any, function: Any) -> None:
        """One that cannot be made out only goes unmentioned: it defines nothing."""
        is_fallthrough = isinstance(function, Name) and "fallthrough" in function.dotted
        if isinstance(key or "", str) and isinstance(namespace, str) and not is_fallthrough:
            with contextlib.suppress(OpdocsError):
                parts = _name(operator), str(namespace), str(key or "")
                self.registry.kernels.append(Kernel.parse(*parts, _docstring(function)))


def _decorator(register: Callable[[Any], object], function: Any = None) -> Any:
    """Most of torch's functions take a kernel, or return a decorator for one."""

    def decorate(call: PythonCall) -> Any:
        register(call.get(0))
        return call.get(0)

    return decorate if function is None else decorate(PythonCall((function,), {}, Location("")))


def _name(operator: Any) -> str:
    """``namespace::name.overload``, however a call names an operator."""
    if isinstance(operator, Object):
        operator = operator.attributes.get("_qualname")
    if isinstance(operator, Name) and (match := _OPERATOR.fullmatch(operator.dotted)):
        return f"{match[1]}::{match[2].removesuffix('.default')}"
    return str(operator) if isinstance(operator, str) else ""


def _tags(call: PythonCall) -> tuple[str, ...]:
    given = call.get(None, "tags")
    names = (
        tag.dotted
        for tag in (given if isinstance(given, (list, tuple)) else [given])
        if isinstance(tag, Name)
    )
    return tuple(name.rpartition(".")[2] for name in names if ".Tag." in name)


def _place(text: Any, call: PythonCall) -> Location:
    return text.location if isinstance(text, LocatedString) else call.location


def _origin(text: Any) -> Any:
    return text.function if isinstance(text, LocatedString) else None


def _docstring(function: Any) -> Docstring | None:
    has_one = isinstance(function, PythonFunction) and function.docstring
    return Docstring(function.docstring, function.location) if has_one else None
