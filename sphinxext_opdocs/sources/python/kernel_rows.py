"""The declared dtypes of public Python functions, from the kernels that they reach."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from sphinxext_opdocs.analysis.cpp.cpp_files import CppFiles
from sphinxext_opdocs.analysis.cpp.functions import Functions
from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_language import CppLanguage
from sphinxext_opdocs.analysis.cpp.project_scan import scan_project
from sphinxext_opdocs.analysis.kernels.overload_rows import OverloadRows
from sphinxext_opdocs.analysis.python import entry_points, syntax
from sphinxext_opdocs.analysis.python.function_reference import PublicReference
from sphinxext_opdocs.analysis.python.kernel_walk.language import PythonLanguage, may_be_none
from sphinxext_opdocs.analysis.python.modules import Modules
from sphinxext_opdocs.analysis.python.symbols import Symbols
from sphinxext_opdocs.analysis.python.syntax import Chain
from sphinxext_opdocs.analysis.python.tensor_parameters import TensorParameters
from sphinxext_opdocs.analysis.registry import CATCH_ALL, Kernel, OperatorDefinition, Registry
from sphinxext_opdocs.model import Argument, Location, Operator, Overload
from sphinxext_opdocs.model.argument_types import parse_type
from sphinxext_opdocs.sources.cpp.build_names import with_build_name
from sphinxext_opdocs.sources.python import PythonSpec
from sphinxext_opdocs.support.progress import announced

#: The functions are given to the dispatcher as operators of a namespace that no library can have.
_NAMESPACE = "public functions"
#: The types of the values that the caller chooses freely, and that have no dtype.
_PLAIN_TYPES = frozenset(["int", "float", "bool", "str", "SymInt", "Device", "ScalarType"])
_MADE_OF_PLAIN_TYPES = re.compile(
    r"(?i)(\W|\d|typing|optional|union|tuple|list|sequence|int|float|bool|str|none|or|Literal\[.*\]|torch.Size)+"
)
#: A docstring's type, such as "torch.Tensor, optional" or "Tensor[N, 4]".
_TENSOR_IN_DOCSTRING = re.compile(
    r"\W*(class\W*)?(Optional\W*)?(torch\.)?(\w*Tensor|tensor)\b(?!.*(\bor\b|\|) *(?!None)\w)"
)


def with_rows(
    spec: PythonSpec, modules: Modules, operators: Sequence[tuple[Operator, Location, str]]
) -> list[Operator]:
    """Fill in the rows of each operator. It comes with its ``def``, and that one's class."""
    cpp_files = [path for path in spec.paths if path.suffix != ".py"]
    functions = Functions(CppFiles(cpp_files, spec.defines, spec.memo))
    in_cpp = scan_project(functions, is_thorough=False)
    in_python, _ = spec.memo.get(("python", *modules.files), lambda: entry_points.read(modules))
    package = spec.wanted_namespace.partition(".")[0]
    registry = with_build_name(in_cpp.operators, package) + in_python
    python = PythonLanguage(modules, spec.memo, registry, in_cpp.bindings)
    uses = TensorParameters(Symbols(modules), partial(_overloads_of, registry + in_cpp.bindings))

    definitions, kernels = {}, []
    for number, (operator, location, owner) in enumerate(operators):
        function = _function_at(modules, location)
        for index, overload in enumerate(operator.overloads):
            typed = function and _typed(operator, overload, location.file, function, uses)
            if function and typed:
                name = f"{operator.name.replace('.', '_')}_{number}_{index}"
                definitions[number, index] = OperatorDefinition(_NAMESPACE, name, typed)
                names = tuple(one.name for one in typed.arguments)
                untyped = tuple(one.name for one in typed.arguments if one.type == "Any")
                reference = PublicReference(location.file, function.lineno, owner, names, untyped)
                kernels.append(
                    Kernel(_NAMESPACE, name, CATCH_ALL, None, location, python_function=reference)
                )

    root = os.path.commonpath([path.parent for path in spec.paths])
    kernels += registry.kernels + python.bound_kernels
    rows = OverloadRows(spec.memo, kernels, root, [CppLanguage(functions), python])
    all_rows = rows.of_all(list(definitions.values()))
    shown = announced("following kernels", list(definitions.values()))
    found = {key: next(all_rows) for key, _ in zip(definitions, shown, strict=True)}
    return [
        replace(
            operator,
            overloads=tuple(
                replace(overload, availability=found.get((number, index), ()))
                for index, overload in enumerate(operator.overloads)
            ),
        )
        for number, (operator, _, _) in enumerate(operators)
    ]


def _overloads_of(registry: Registry, chain: Chain) -> list[Overload]:
    is_operator = chain[:2] == ("torch", "ops")
    names = chain[3:4] if is_operator else chain[-1:]
    return [
        found.overload
        for found in registry.definitions
        if found.name in names and found.is_bound != is_operator
    ]


def _function_at(modules: Modules, location: Location) -> ast.FunctionDef | None:
    """The ``def`` that starts at that line, or whose first decorator does."""
    for node in ast.walk(modules.tree(location.file)):
        if isinstance(node, ast.FunctionDef):
            lines = [node.lineno, *(decorator.lineno for decorator in node.decorator_list)]
            if location.line in lines:
                return node
    return None


def _typed(
    operator: Operator,
    overload: Overload,
    file: str,
    function: ast.FunctionDef,
    uses: TensorParameters,
) -> Overload | None:
    """The overload with a schema's type for each argument, or None if it is not the function's."""
    parameters = {parameter.arg for parameter in syntax.parameters_of(function)}
    in_docstring = {one.name: one.type for prose in operator.proses for one in prose.arguments}
    arguments = []
    for argument in overload.arguments:
        if argument.name.startswith("*"):
            continue
        if argument.name not in parameters:
            return None
        type_ = _stated_type(argument, in_docstring.get(argument.name, ""))
        if type_ is None:
            type_ = "Tensor" if uses.is_tensor(file, function, argument.name) else "Any"
        is_optional = argument.parsed_type.is_optional or may_be_none(function, argument.name)
        if is_optional and type_ != "Any":
            type_ += "?"
        is_out = argument.name == "out" and parse_type(type_).is_tensor
        arguments.append(replace(argument, type=type_, mutated=argument.mutated or is_out))
    signature = ", ".join(f"{argument.type} {argument.name}" for argument in arguments)
    return Overload("", signature, tuple(arguments))


def _stated_type(argument: Argument, in_docstring: str) -> str | None:
    """What the annotation, the default or the docstring says. None leaves it to the code."""
    parsed = argument.parsed_type
    if parsed.is_tensor or parsed.base in _PLAIN_TYPES:
        has_optional_items = parsed.item is not None and parsed.item.is_optional
        return parsed.base + "?" * has_optional_items + "[]" * parsed.is_list
    if argument.type:
        if _MADE_OF_PLAIN_TYPES.fullmatch(argument.type):
            return "Scalar"
        return "Tensor" if argument.type == "torch.tensor" else "Any"
    if _TENSOR_IN_DOCSTRING.match(in_docstring):
        return "Tensor"
    if re.fullmatch(r"torch\.(b?float\d*|u?int\d*|half|double|long|bool)", argument.default or ""):
        return "ScalarType"
    try:
        default = ast.literal_eval(argument.default or "None")
    except (ValueError, SyntaxError):
        default = None
    if default is not None:
        return "bool" if isinstance(default, bool) else "Scalar"
    return "Scalar" if _MADE_OF_PLAIN_TYPES.fullmatch(in_docstring) else None
