"""ONNX operator schemas: the standard's, the user's registered ones, and onnxruntime's."""

from __future__ import annotations

import contextlib
import os
import struct
from dataclasses import replace
from typing import Any

from sphinxext_opdocs.model import (
    Argument,
    Library,
    Link,
    Location,
    Operator,
    Overload,
    TypeConstraint,
)
from sphinxext_opdocs.model.schema import signature_of
from sphinxext_opdocs.prose.markdown_to_rst import from_markdown, to_rst
from sphinxext_opdocs.sources.onnx import (
    OnnxSpec,
    dtype_constraints,
    graphs,
    test_cases,
    version_changes,
)
from sphinxext_opdocs.support import importing
from sphinxext_opdocs.support.errors import OpdocsError

_DEFAULT_DOMAIN = "ai.onnx"
_RELATIVE_LINKS = "https://github.com/onnx/onnx/blob/main/docs/"
_STANDARD = "https://onnx.ai/onnx/operators/onnx_{domain}_{name}.html"
_CONTRIB = (
    "https://github.com/microsoft/onnxruntime/blob/main/docs/ContribOperators.md#{domain}.{name}"
)
_UNBOUNDED = 2**31 - 1


def read(spec: OnnxSpec) -> Library:
    onnx = importing.require("onnx")
    for module in spec.imports or ():
        importing.import_object(module, "import")
    runtime = dtype_constraints.Runtime() if spec.runtime else None
    domain = "" if spec.wanted_namespace in ("onnx", _DEFAULT_DOMAIN) else spec.wanted_namespace
    standard = onnx.defs.get_all_schemas_with_history()
    schemas, origin = [s for s in standard if s.domain == domain], f"onnx {onnx.__version__}"
    if not schemas and runtime:
        schemas, origin = [s for s in runtime.schemas if s.domain == domain], runtime.origin
    if not schemas:
        known = {
            s.domain or _DEFAULT_DOMAIN for s in [*standard, *(runtime.schemas if runtime else ())]
        }
        raise OpdocsError(
            f"no schema is registered in the domain {domain!r}. Set 'import' to the module that "
            "registers it, 'runtime' for onnxruntime's own domains, or 'namespace' to one of: "
            f"{', '.join(sorted(known))}."
        )
    by_name: dict[str, list[Any]] = {}
    for schema in sorted(schemas, key=lambda s: (s.name, s.since_version)):
        by_name.setdefault(schema.name, []).append(schema)
    opset = spec.opset or max(schema.since_version for schema in schemas)
    existing = [versions for versions in by_name.values() if versions[0].since_version <= opset]
    if not existing:
        raise OpdocsError(f"the domain has no operator in opset {opset}. Raise 'opset'.")
    cases = (
        test_cases.by_operator(onnx)
        if (domain or _DEFAULT_DOMAIN).startswith(_DEFAULT_DOMAIN)
        else {}
    )
    operators = []
    for versions in existing:
        current = [schema for schema in versions if schema.since_version <= opset][-1]
        # The test cases are written for the newest version.
        own = cases.get(current.name.lower(), ()) if current is versions[-1] else ()
        operators.append(
            replace(_operator(onnx, versions, current, origin, runtime), examples=tuple(own))
        )
    return Library(domain or _DEFAULT_DOMAIN, tuple(operators))


def _operator(
    onnx: Any,
    versions: list[Any],
    current: Any,
    origin: str,
    runtime: dtype_constraints.Runtime | None,
) -> Operator:
    overloads: list[Overload] = []
    for schema in versions:
        overload = _overload(onnx, schema)
        overloads.append(
            replace(
                overload,
                availability=dtype_constraints.rows(schema, overload, origin, runtime),
                changes=version_changes.between(overloads[-1], overload) if overloads else (),
                superseded=schema is not current,
            )
        )
    position = versions.index(current)
    prose = overloads[position].prose
    overloads[position] = replace(
        overloads[position], graph=graphs.body_of(onnx, current), prose=None
    )
    return Operator(
        current.name,
        tuple(reversed(overloads)),
        prose,
        links=_links(current),
        location=Location(current.file, current.line or 1)
        if os.path.isfile(current.file)
        else None,
    )


def _links(schema: Any) -> tuple[Link, ...]:
    domain = schema.domain
    if domain == "com.microsoft":
        return (
            Link("onnxruntime's specification", _CONTRIB.format(domain=domain, name=schema.name)),
        )
    if domain and not domain.startswith(_DEFAULT_DOMAIN):
        return ()
    return (
        Link("ONNX standard", _STANDARD.format(domain=domain.replace(".", ""), name=schema.name)),
    )


def _overload(onnx: Any, schema: Any) -> Overload:
    attributes = (_attribute(onnx, attribute) for _, attribute in sorted(schema.attributes.items()))
    overload = Overload(
        str(schema.since_version),
        arguments=(*_parameters(schema.inputs, schema.min_input, schema.max_input), *attributes),
        returns=tuple(
            map(_marked, _parameters(schema.outputs, schema.min_output, schema.max_output))
        ),
        prose=from_markdown(schema.doc or "", None, _RELATIVE_LINKS, is_casual=True),
        tags=("experimental",) if schema.support_level.name == "EXPERIMENTAL" else (),
        since=f"opset {schema.since_version}",
        deprecated=bool(schema.deprecated),
        constraints=tuple(
            TypeConstraint(
                c.type_param_str, tuple(sorted(c.allowed_type_strs)), _text(c.description)
            )
            for c in schema.type_constraints
        ),
    )
    return replace(overload, signature=signature_of(schema.name, overload))


def _marked(result: Argument) -> Argument:
    """A result has no column for a default, which is where an input says this."""
    return replace(result, notes=(*result.notes, "optional")) if result.omissible else result


def _parameters(formals: list[Any], least: int, most: int) -> tuple[Argument, ...]:
    parameters = []
    for position, formal in enumerate(formals):
        # onnxruntime's bindings spell the same attributes in camel case.
        is_standard = hasattr(formal, "type_str")
        option, notes = formal.option.name, []
        fewest = getattr(formal, "min_arity", max(least - position, 0))
        if option == "Variadic":
            count = f"{fewest} or more" if most == _UNBOUNDED else f"{fewest} to {most - position}"
            is_homogeneous = formal.is_homogeneous if is_standard else formal.isHomogeneous
            notes.append(f"variadic ({count})")
            if not is_homogeneous:
                notes.append("heterogeneous")
        parameters.append(
            Argument(
                formal.name,
                formal.type_str if is_standard else formal.typeStr,
                omissible=option == "Optional" or (option == "Variadic" and fewest == 0),
                notes=tuple(notes),
                description=_text(formal.description),
                variadic=option == "Variadic",
            )
        )
    return tuple(parameters)


def _attribute(onnx: Any, attribute: Any) -> Argument:
    if hasattr(attribute, "default_value"):
        proto = attribute.default_value
    else:
        proto = onnx.AttributeProto.FromString(attribute._default_value)
    kind = attribute.type.name.lower()
    return Argument(
        attribute.name,
        f"{kind[:-1]}[]" if kind.endswith("s") else kind,
        _value_text(onnx, onnx.helper.get_attribute_value(proto)) if proto.type else None,
        keyword_only=True,
        omissible=not attribute.required,
        notes=("attribute",),
        description=_text(attribute.description),
        attribute=True,
    )


def _value_text(onnx: Any, value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(_value_text(onnx, item) for item in value)}]"
    if isinstance(value, bytes):
        return '"' + value.decode("utf-8", "replace") + '"'
    if isinstance(value, onnx.TensorProto):
        return f"tensor({_value_text(onnx, onnx.numpy_helper.to_array(value).tolist())})"
    return _float32_text(value) if isinstance(value, float) else " ".join(str(value).split())


def _float32_text(value: float) -> str:
    """The shortest text that is the same float32."""
    for digits in range(1, 10):
        shortest = float(f"{value:.{digits}g}")
        with contextlib.suppress(OverflowError):
            if struct.pack("f", shortest) == struct.pack("f", value):
                return repr(shortest)
    return repr(value)


def _text(markdown: str | None) -> str:
    return to_rst(markdown or "", _RELATIVE_LINKS, is_casual=True)
