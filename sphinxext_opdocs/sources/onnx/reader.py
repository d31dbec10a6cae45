"""Reading ONNX operator schemas: the standard's, the user's registered ones, or onnxruntime's."""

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
    DEFAULT_DOMAIN,
    OnnxSpec,
    dtype_constraints,
    graphs,
    test_cases,
    version_changes,
)
from sphinxext_opdocs.sources.onnx.kernel_history import with_kernels
from sphinxext_opdocs.sources.onnx.runtime_kernels import Runtime
from sphinxext_opdocs.support import importing
from sphinxext_opdocs.support.errors import OpdocsError

#: What the relative links in a schema's Markdown are relative to.
_RELATIVE_LINKS = "https://github.com/onnx/onnx/blob/main/docs/"
_STANDARD_URL = "https://onnx.ai/onnx/operators/onnx_{domain}_{name}.html"
_CONTRIB_URL = (
    "https://github.com/microsoft/onnxruntime/blob/main/docs/ContribOperators.md#{domain}.{name}"
)
#: Nine significant digits tell any two float32 values apart.
_FLOAT32_DIGITS = 9
#: The most inputs or outputs of an operator that takes any number of them.
_UNBOUNDED = 2**31 - 1


def read(spec: OnnxSpec) -> Library:
    onnx = importing.require("onnx")
    for module in spec.imports or ():
        importing.import_object(module, "import")
    runtime = Runtime(onnx) if spec.runtime else None
    domain = spec.domain
    schemas, origin = _schemas_in(domain, onnx, runtime)
    additions = runtime.additions_to(schemas) if runtime else []
    added_names = {schema.name for schema in additions}
    versions_by_name: dict[str, list[Any]] = {}
    for schema in sorted(
        [*schemas, *additions], key=lambda schema: (schema.name, schema.since_version)
    ):
        versions_by_name.setdefault(schema.name, []).append(schema)
    opset = spec.opset or max(schema.since_version for schema in schemas)
    examples = test_cases.by_operator(onnx) if _is_standard(domain) else {}

    operators = []
    for name, versions in versions_by_name.items():
        up_to_opset = [schema for schema in versions if schema.since_version <= opset]
        if not up_to_opset:
            continue
        current = up_to_opset[-1]
        if runtime and name in added_names:
            operator = replace(
                _operator(onnx, versions, current, runtime.origin, runtime), links=()
            )
        else:
            operator = _operator(onnx, versions, current, origin, runtime)
        if runtime:
            operator = with_kernels(operator, current, runtime, is_opset_chosen=bool(spec.opset))
        # The test cases are written for the newest version.
        if current is versions[-1]:
            operator = replace(operator, examples=tuple(examples.get(name.lower(), ())))
        operators.append(operator)
    if not operators:
        raise OpdocsError(f"the domain has no operator in opset {opset}. Raise 'opset'.")
    return Library(domain or DEFAULT_DOMAIN, tuple(operators))


def _is_standard(domain: str) -> bool:
    """Whether the ONNX standard defines *domain*, as it does the default one and ``ai.onnx.ml``."""
    return not domain or domain.startswith(DEFAULT_DOMAIN)


def _schemas_in(domain: str, onnx: Any, runtime: Runtime | None) -> tuple[list[Any], str]:
    """Return every version of the domain's schemas, and the package that they come from."""
    registries = [(onnx.defs.get_all_schemas_with_history(), f"onnx {onnx.__version__}")]
    if runtime:
        registries.append((runtime.schemas, runtime.origin))
    known_domains: set[str] = set()
    for registered, origin in registries:
        schemas = [schema for schema in registered if schema.domain == domain]
        if schemas:
            return schemas, origin
        known_domains.update(schema.domain or DEFAULT_DOMAIN for schema in registered)
    raise OpdocsError(
        f"no schema is registered in the domain {domain!r}. Set 'import' to the module that "
        "registers it, 'runtime' for onnxruntime's own domains, or 'namespace' to one of: "
        f"{', '.join(sorted(known_domains))}."
    )


def _operator(
    onnx: Any, versions: list[Any], current: Any, origin: str, runtime: Runtime | None
) -> Operator:
    """Make an operator from its schemas, oldest first. Its overloads come newest first."""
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
    # The current version's prose moves to the operator, and only that version gets a graph.
    position = versions.index(current)
    prose = overloads[position].prose
    overloads[position] = replace(
        overloads[position], graph=graphs.body_of(onnx, current), prose=None
    )
    # A built-in schema names a file on the machine where onnx was compiled.
    location = Location(current.file, current.line or 1) if os.path.isfile(current.file) else None
    return Operator(
        current.name, tuple(reversed(overloads)), prose, links=_links(current), location=location
    )


def _links(schema: Any) -> tuple[Link, ...]:
    """Return the link to the operator's official specification, if there is one."""
    if schema.domain == "com.microsoft":
        url = _CONTRIB_URL.format(domain=schema.domain, name=schema.name)
        return (Link("onnxruntime's specification", url),)
    if _is_standard(schema.domain):
        url = _STANDARD_URL.format(domain=schema.domain.replace(".", ""), name=schema.name)
        return (Link("ONNX standard", url),)
    return ()


def _overload(onnx: Any, schema: Any) -> Overload:
    """Make the overload for one version of an operator. It is named after its first opset."""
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
        constraints=tuple(map(_type_constraint, schema.type_constraints)),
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


def _type_constraint(constraint: Any) -> TypeConstraint:
    types = tuple(sorted(constraint.allowed_type_strs))
    return TypeConstraint(constraint.type_param_str, types, _text(constraint.description))


def _attribute(onnx: Any, attribute: Any) -> Argument:
    if hasattr(attribute, "default_value"):
        proto = attribute.default_value
    else:  # onnxruntime's bindings only have it serialized
        proto = onnx.AttributeProto.FromString(attribute._default_value)
    spelling = attribute.type.name.lower()
    if spelling.endswith("s"):  # a list, such as INTS
        spelling = f"{spelling.removesuffix('s')}[]"
    default = _value_text(onnx, onnx.helper.get_attribute_value(proto)) if proto.type else None
    return Argument(
        attribute.name,
        spelling,
        default,
        keyword_only=True,
        omissible=not attribute.required,
        notes=("attribute",),
        description=_text(attribute.description),
        attribute=True,
    )


def _value_text(onnx: Any, value: Any) -> str:
    """Spell the default of an attribute on one line."""
    if isinstance(value, list):
        return f"[{', '.join(_value_text(onnx, item) for item in value)}]"
    if isinstance(value, bytes):
        return '"' + value.decode("utf-8", "replace") + '"'
    if isinstance(value, onnx.TensorProto):
        return f"tensor({_value_text(onnx, onnx.numpy_helper.to_array(value).tolist())})"
    if isinstance(value, float):
        return _float32_text(value)
    return " ".join(str(value).split())


def _float32_text(value: float) -> str:
    """Return the shortest text for the same float32, such as ``0.1`` for 0.10000000149."""
    for digits in range(1, _FLOAT32_DIGITS + 1):
        shortest = float(f"{value:.{digits}g}")
        with contextlib.suppress(OverflowError):
            if struct.pack("f", shortest) == struct.pack("f", value):
                return repr(shortest)
    return repr(value)


def _text(markdown: str | None) -> str:
    """Convert the Markdown of a schema to rst."""
    return to_rst(markdown or "", _RELATIVE_LINKS, is_casual=True)
