"""What a call gives, as in ``blur = partial(smooth, radius=1)`` or ``add = make("+")``."""

from __future__ import annotations

import ast
from dataclasses import replace

from sphinxext_opdocs.analysis.python import syntax
from sphinxext_opdocs.analysis.python.modules import is_standard, is_torch
from sphinxext_opdocs.analysis.python.public_api.constants import Constants, NotConstant
from sphinxext_opdocs.analysis.python.public_api.scopes import Binding, absolute_name
from sphinxext_opdocs.analysis.python.public_api.targets import (
    READABLE,
    Class,
    Data,
    Docstring,
    Expression,
    Function,
    Instance,
    Module,
    Names,
    Outside,
    Partial,
    Target,
    Unknown,
    decorators_of,
    outside_names,
)

#: Decorators whose result is called like the function that they are given.
_TRANSPARENT = {
    *("builtins.staticmethod", "builtins.classmethod", "contextlib.contextmanager"),
    *("functools.cache", "functools.lru_cache", "functools.singledispatch"),
    *("torch.compile", "torch.jit.script", "torch.jit.script_if_tracing", "torch.fx.wrap"),
    *("torch.compiler.disable", "torch.compiler.allow_in_graph"),
    *("torch._dynamo.disable", "torch._dynamo.allow_in_graph"),
    *("torch.no_grad", "torch.enable_grad", "torch.inference_mode"),
    *("torch.library.custom_op", "torch.library.triton_op"),
    *("triton.jit", "triton.autotune", "triton.heuristics", "numba.jit", "numba.njit"),
}
#: The parts of the standard library that make functions. The rest gives data.
_MAKES_FUNCTIONS = ("functools.", "operator.", "builtins.getattr", "builtins.eval", "builtins.type")
#: How many of the project's functions are followed inside each other.
_MAX_DEPTH = 3
#: The results of functions that are annotated so are not worth following.
_PLAIN_RESULTS = ("bool", "int", "float", "str", "bytes", "None")


class Calls:
    def __init__(self, names: Names, constants: Constants) -> None:
        self._names = names
        self._constants = constants
        self._depth = 0

    def result(self, call: ast.Call, at: Binding) -> list[Target]:
        arguments = [self._names.values(argument, at) for argument in call.args]
        if known := self._of_known_function(call, arguments, at):
            return known
        by_keyword = {one.arg: self._names.values(one.value, at) for one in call.keywords}
        given = [target for some in (*arguments, *by_keyword.values()) for target in some]
        takes_function = any(isinstance(target, READABLE) for target in given)
        unknown = Unknown(ast.unparse(call), at.location, may_be_function=takes_function)

        results: list[Target] = []
        for callee in self._names.values(call.func, at):
            if isinstance(callee, Class):
                results.append(Instance(callee, at))
            elif isinstance(callee, Function):
                returned = self._returned(callee, arguments, by_keyword)
                results += _seen_from_caller(returned, unknown)
            elif isinstance(callee, Outside) and callee.dotted.startswith(_MAKES_FUNCTIONS):
                results.append(replace(unknown, may_be_function=True))
            elif isinstance(callee, Outside) and _gives_data(callee.dotted):
                results.append(Data(may_hold_functions=takes_function))
            elif isinstance(callee, Data):
                results.append(
                    replace(unknown, may_be_function=True) if callee.may_hold_functions else callee
                )
            else:
                results.append(unknown)
        return results

    def _of_known_function(
        self, call: ast.Call, arguments: list[list[Target]], at: Binding
    ) -> list[Target]:
        """Return the result of a function that is known by its name. It is empty for any other."""
        # In `lru_cache(maxsize=8)(blur)`, the function is what the inner call names.
        named = call.func.func if isinstance(call.func, ast.Call) else call.func
        known = set(outside_names(self._names, named, at))
        first = arguments[0] if arguments else []
        if "functools.partial" in known and named is call.func:
            return [Partial(inner, call, at) for inner in first]
        if "functools.wraps" in known and isinstance(call.func, ast.Call) and call.func.args:
            return self._names.values(call.func.args[0], at)
        if "typing.cast" in known and arguments:
            return arguments[-1]
        if "importlib.import_module" in known:
            return self._imported_module(call, at)
        if known & _TRANSPARENT:
            decorator = Expression(call if named is call.func else call.func, at)
            # `custom_op("mylib::blur", blur)` has the function in second place.
            for targets in arguments:
                if functions := [one for one in targets if isinstance(one, (*READABLE, Outside))]:
                    return [
                        replace(one, wrapped_in=(decorator, *one.wrapped_in)) for one in functions
                    ]
        if "functools.update_wrapper" in known and len(arguments) == 2:
            docstring = self.docstring(ast.Attribute(call.args[1], "__doc__", ast.Load()), at)
            return [replace(target, docstring=docstring) for target in first]
        if "torch._C._add_docstr" in known and len(arguments) == 2:
            docstring = self.docstring(call.args[1], at)
            return [replace(target, docstring=docstring) for target in first]
        return []

    def docstring(self, node: ast.expr | None, at: Binding) -> Docstring:
        """Return the docstring that *node* computes. Without a node, it is not known."""
        try:
            text = node and self._constants.value(node, at)
        except NotConstant:
            text = None
        return Docstring(text if isinstance(text, str) else None, at.location)

    def _imported_module(self, call: ast.Call, at: Binding) -> list[Target]:
        try:
            name = str(self._constants.value(call.args[0], at))
        except (NotConstant, IndexError):
            return [Unknown(ast.unparse(call), at.location, may_be_function=False)]
        relative = name.lstrip(".")
        module = absolute_name(relative, len(name) - len(relative), at.scope.package)
        return [Module(module) if self._names.layout.files_of(module) else Outside(module, at)]

    def _returned(
        self,
        function: Function,
        arguments: list[list[Target]],
        by_keyword: dict[str | None, list[Target]],
    ) -> list[Target]:
        """Return what one of the project's functions may return. It is empty if that is unknown."""
        node = function.node
        if isinstance(node, ast.Lambda) or self._depth == _MAX_DEPTH:
            return []
        # Another decorator may have made quite another function of it.
        if not all(self._is_transparent(*decorator) for decorator in decorators_of(function)):
            return []
        if node.returns and ast.unparse(node.returns) in _PLAIN_RESULTS:
            return [Data()]
        scope = self._names.call_scope(function.at)
        positional = [one.arg for one in (*node.args.posonlyargs, *node.args.args)]
        given = by_keyword | dict(zip(positional[function.is_bound :], arguments, strict=False))
        for parameter in syntax.parameters_of(node):
            left_out = Unknown(parameter.arg, function.at.location, may_be_function=False)
            scope.arguments[parameter.arg] = given.get(parameter.arg, [left_out])
        self._depth += 1
        try:
            returned = [target for exit_ in scope.returns for target in self._names.bound_by(exit_)]
            return [seen for target in returned for seen in self._unwrapped(target)]
        finally:
            self._depth -= 1

    def _is_transparent(self, decorator: ast.expr, at: Binding) -> bool:
        named = decorator.func if isinstance(decorator, ast.Call) else decorator
        return not _TRANSPARENT.isdisjoint(outside_names(self._names, named, at))

    def _unwrapped(self, target: Target) -> list[Target]:
        """Return the function that *target* imitates with ``functools.wraps``, or else *target*."""
        for decorator, at in decorators_of(target):
            if not (isinstance(decorator, ast.Call) and decorator.args and at.scope.is_function):
                continue
            if "functools.wraps" in outside_names(self._names, decorator.func, at):
                return self._names.values(decorator.args[0], at)
        return [target]


def _gives_data(function: str) -> bool:
    return is_standard(function) and not is_torch(function)


def _has_function(target: Target) -> bool:
    items = target.items if isinstance(target, Data) else ()
    return any(isinstance(one, READABLE) for some in ([target], *items) for one in some)


def _seen_from_caller(returned: list[Target], call: Unknown) -> list[Target]:
    """Return the result of a *call*, given all that the function may return.

    The conditions inside the function are not worked out, so a choice between several functions
    is unknown. A warning then points at the call, and not into a helper that many calls share.
    """
    readable = set(filter(_has_function, returned))
    unknown = [target for target in returned if isinstance(target, Unknown)]
    if len(readable) > 1 or any(target.may_be_function for target in unknown):
        return [replace(call, may_be_function=True)]
    known = [replace(one, condition="") for one in returned if not isinstance(one, Unknown)]
    return known if known and not unknown else [*known, call]
