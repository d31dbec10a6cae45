"""The signatures of a callable that is known only from its source files."""

from __future__ import annotations

import ast
import io
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from sphinxext_opdocs.analysis.python import syntax
from sphinxext_opdocs.analysis.python.public_api import classes
from sphinxext_opdocs.analysis.python.public_api.constants import NotConstant
from sphinxext_opdocs.analysis.python.public_api.resolver import Resolver
from sphinxext_opdocs.analysis.python.public_api.scopes import Binding
from sphinxext_opdocs.analysis.python.public_api.targets import (
    Apply,
    Class,
    Function,
    Instance,
    Partial,
    Target,
    docstring_of,
    has_decorator,
)
from sphinxext_opdocs.model import Argument
from sphinxext_opdocs.sources.common import callables
from sphinxext_opdocs.sources.python.def_statements import statement_of
from sphinxext_opdocs.sources.python.signatures import PythonSignature, spelled_out_in

_UNKNOWN = PythonSignature(None)
#: A longer value is shown by its name, since it would not fit into the table.
_LONGEST_DEFAULT = 80


class WrittenSignatures:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._classes = resolver.classes
        self._lines = cache(lambda file: io.StringIO(resolver.modules.text(file)).readlines())

    def of(self, target: Target, name: str) -> list[PythonSignature]:
        """Return the signatures of *target*. Its docstring has them if its code says nothing."""
        written = self._in_code(target)
        if any(callables.is_informative(signature.parameters) for signature in written):
            return written
        docstring = docstring_of(target)
        return spelled_out_in(docstring.text or "" if docstring else "", name) or written

    def running_function(self, target: Target) -> Function | None:
        """Return the ``def`` that gets the very arguments that *target* is called with."""
        match target:
            case Function():
                return target
            case Instance():
                return self._classes.call_of(target)
            case Apply(owner=owner):
                forward = self._classes.method(owner, "forward")
                # With a `setup_context`, torch does not give `forward` a context.
                setup = self._classes.method(owner, "setup_context")
                has_setup = setup and setup.at.scope.module != "torch.autograd.function"
                return forward and replace(forward, is_bound=not has_setup)
        return None

    def _in_code(self, target: Target) -> list[PythonSignature]:
        if function := self.running_function(target):
            return self._of_function(function)
        if isinstance(target, Class):
            return [replace(signature, result="") for signature in self._of_class(target)]
        if isinstance(target, Partial):
            return [self._narrowed(inner, target) for inner in self._in_code(target.inner)]
        return [_UNKNOWN]

    def _of_function(self, function: Function) -> list[PythonSignature]:
        declared = self._in_stub(function)
        overloads = self._overloads(function) or (declared and self._overloads(declared))
        signatures = [self._as_written(one) for one in overloads or [function]]
        if declared and not overloads:
            signatures = [_better_of(signatures[0], self._as_written(declared))]
        return [one.without_first() for one in signatures] if function.is_bound else signatures

    def _overloads(self, function: Function) -> list[Function]:
        """Return the ``typing.overload`` definitions that lead up to *function*."""
        at = function.at
        earlier = [*at.scope.earlier(at.name, at), *at.scope.typing_only.get(at.name, ())]
        found = [function] if has_decorator(function, "overload") else []
        for binding in sorted(earlier, key=lambda one: one.position, reverse=True):
            if binding.position >= at.position:
                continue
            if not isinstance(binding.statement, ast.FunctionDef):
                break
            overload = Function(binding.statement, binding)
            if not has_decorator(overload, "overload"):
                break
            found.insert(0, overload)
        return found

    def _in_stub(self, function: Function) -> Function | None:
        """Return the function's counterpart in the ``.pyi`` file beside its source."""
        scope = function.at.scope
        stub = self._resolver.stub_scope(scope.module)
        if stub is None or stub is scope or scope.is_function:
            return None
        if scope.outer:
            owners = self._resolver.own(stub, scope.outer.name)
            if not owners or not isinstance(owners[0], Class):
                return None
            stub = self._resolver.body_scope(owners[0].at)
        found = self._resolver.own(stub, function.at.name)
        return found[0] if found and isinstance(found[0], Function) else None

    def _as_written(self, function: Function) -> PythonSignature:
        node, file = function.node, function.at.scope.file
        if isinstance(node, ast.Lambda):
            written, result = ast.unparse(node.args), ""
        else:
            statement = statement_of(node, file, self._lines(file))
            written, result = statement.parameters, statement.result
        return PythonSignature(tuple(self._parameters(function)), result, written)

    def _parameters(self, function: Function) -> Iterator[Argument]:
        declared = function.node.args
        defaults = syntax.default_nodes(function.node)
        for one in syntax.parameters_of(function.node):
            stars = "*" if one is declared.vararg else "**" if one is declared.kwarg else ""
            yield Argument(
                stars + one.arg,
                _annotation(one.annotation),
                self._default(defaults.get(one.arg), function.at),
                keyword_only=one in declared.kwonlyargs,
                omissible=bool(stars),
                positional_only=one in declared.posonlyargs,
            )

    def _default(self, node: ast.expr | None, at: Binding) -> str | None:
        """Return the value of a default, or its code if the value is not certain."""
        if node is None:
            return None
        if any(isinstance(part, (ast.Set, ast.Call, ast.IfExp)) for part in ast.walk(node)):
            return ast.unparse(node)
        try:
            value = self._resolver.constants.value(node, at)
        except NotConstant:
            return ast.unparse(node)
        # A list that is named may have been changed from anywhere, or be joined from branches.
        has_names = any(isinstance(part, ast.Name) for part in ast.walk(node))
        is_certain = not has_names or not isinstance(value, (list, dict))
        fits = len(repr(value)) <= _LONGEST_DEFAULT
        return repr(value) if is_certain and fits and value is not ... else ast.unparse(node)

    def _of_class(self, class_: Class) -> list[PythonSignature]:
        """Return the signatures of the nearest constructor, written out or made from fields."""
        for base in self._classes.lineage(class_):
            if not isinstance(base, Class):
                if classes.is_opaque(base):
                    return [_UNKNOWN]
                continue
            body = self._resolver.body_scope(base.at)
            for name in "__init__", "__new__":
                for method in self._resolver.own(body, name):
                    if not isinstance(method, Function):
                        return [_UNKNOWN]
                    return self._of_function(replace(method, is_bound=True))
            if self._has_fields(base):
                if all(_options(one).get("init", True) for one in base.node.decorator_list):
                    return [self._of_fields(base)]
                continue
            if base.node.decorator_list and any(map(_is_field, base.node.body)):
                return [_UNKNOWN]  # the decorator may write a constructor, as that of attrs does
        return [PythonSignature(())]

    def _has_fields(self, class_: Class) -> bool:
        is_named_tuple = "typing.NamedTuple" in self._classes.base_names(class_)[:1]
        return is_named_tuple or has_decorator(class_, "dataclass")

    def _of_fields(self, class_: Class) -> PythonSignature:
        """Return the signature that a dataclass or a named tuple makes of its fields."""
        by_name: dict[str, Argument | None] = {}
        for base in reversed(self._classes.lineage(class_)):
            if isinstance(base, Class) and self._has_fields(base):
                by_name.update(self._fields(base))
            elif classes.is_opaque(base) and base != "typing.NamedTuple":
                return _UNKNOWN
        fields = filter(None, by_name.values())
        return PythonSignature(tuple(sorted(fields, key=lambda one: one.keyword_only)))

    def _fields(self, class_: Class) -> Iterator[tuple[str, Argument | None]]:
        """Yield each field's name and parameter, which is None if the constructor lacks it."""
        are_keywords = any(_options(one).get("kw_only") for one in class_.node.decorator_list)
        body = self._resolver.body_scope(class_.at)
        bindings = (binding for some in body.history.values() for binding in some)
        for binding in sorted(bindings, key=lambda one: one.position):
            if not isinstance(binding.statement, ast.AnnAssign):
                continue
            annotation = _annotation(binding.statement.annotation)
            if annotation.endswith("KW_ONLY"):
                are_keywords = True
                continue
            default, options = binding.value, {}
            if isinstance(default, ast.Call) and syntax.chain_of(default.func)[-1] == "field":
                options = _options(default)
                default = _field_default(default)
            parameter = Argument(
                binding.name,
                annotation,
                self._default(default, binding),
                keyword_only=options.get("kw_only", are_keywords),
            )
            is_taken = options.get("init", True) and not annotation.startswith("ClassVar")
            yield binding.name, parameter if is_taken else None

    def _narrowed(self, inner: PythonSignature, partial: Partial) -> PythonSignature:
        """Return what is left of *inner* when *partial* has filled in some arguments."""
        _function, *filled = partial.call.args
        keywords = {one.arg: one.value for one in partial.call.keywords}
        is_unpacked = None in keywords or any(isinstance(one, ast.Starred) for one in filled)
        if inner.parameters is None or is_unpacked:
            return _UNKNOWN
        for _ in filled:
            inner = inner.without_first()
        parameters = []
        # Whatever follows a parameter that is given by keyword can only be given so too.
        is_after_keyword = False
        for parameter in inner.parameters or ():
            if parameter.name in keywords and not parameter.positional_only:
                default = self._default(keywords[parameter.name], partial.at)
                parameter = replace(parameter, default=default)
                is_after_keyword = is_after_keyword or not parameter.keyword_only
            if not is_after_keyword or parameter.name.startswith("**"):
                parameters.append(parameter)
            elif not parameter.name.startswith("*"):
                parameters.append(replace(parameter, keyword_only=True))
        return PythonSignature(tuple(parameters), inner.result)


def _annotation(node: ast.expr | None) -> str:
    if node is None:
        return ""
    is_quoted = isinstance(node, ast.Constant) and isinstance(node.value, str)
    text = " ".join(ast.literal_eval(node).split()) if is_quoted else ast.unparse(node)
    return callables.annotation_text(text)


def _better_of(in_source: PythonSignature, in_stub: PythonSignature) -> PythonSignature:
    """A stub may be out of date, so it only supplies what the source does not say."""
    if not callables.is_informative(in_source.parameters):
        return in_stub
    types = {parameter.name: parameter.type for parameter in in_stub.parameters or ()}
    parameters = tuple(
        replace(parameter, type=parameter.type or types.get(parameter.name, ""))
        for parameter in in_source.parameters or ()
    )
    return replace(in_source, parameters=parameters, result=in_source.result or in_stub.result)


def _is_field(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.AnnAssign)


def _options(node: ast.expr) -> dict[str | None, bool]:
    """Return the switches in a call such as ``dataclass(kw_only=True)``."""
    keywords = node.keywords if isinstance(node, ast.Call) else []
    return {
        one.arg: bool(one.value.value) for one in keywords if isinstance(one.value, ast.Constant)
    }


def _field_default(field: ast.Call) -> ast.expr | None:
    for keyword in field.keywords:
        if keyword.arg == "default":
            return keyword.value
        if keyword.arg == "default_factory":
            return ast.Call(keyword.value, [], [])
    return None
