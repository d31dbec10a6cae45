"""The functions of Python itself that names and schemas are built with.

Any other function is unknown, so what it is given escapes.
"""

from __future__ import annotations

import inspect
import itertools
import math
import textwrap
from collections.abc import Callable
from typing import Any

from sphinxext_opdocs.analysis.python import attributes, comparisons, containers, signatures
from sphinxext_opdocs.analysis.python.builtin_operations import computed, has_huge_width
from sphinxext_opdocs.analysis.python.containers import contents_of, new_list
from sphinxext_opdocs.analysis.python.machine import Machine
from sphinxext_opdocs.analysis.python.torch_names import library_function
from sphinxext_opdocs.analysis.python.values import (
    MAX_STRING_LENGTH,
    MISSING,
    UNKNOWN,
    Bound,
    Container,
    Content,
    Descriptor,
    ExternalName,
    Method,
    PythonCall,
    PythonFunction,
    PythonObject,
    Subscripted,
    choices_of,
    is_plain,
    one_of,
)

#: These are really run, so none of them may have an effect or keep what it is given.
_COMPUTED: dict[str, Callable[..., Any]] = {
    **{one.__name__: one for one in (abs, chr, float, int, ord, range, repr, round, str, sum)},
    "textwrap.dedent": textwrap.dedent,
    "inspect.cleandoc": inspect.cleandoc,
}
#: These change nothing that they are given, and we need not know their results.
_HARMLESS = ("print", "id", "hash", "callable", "issubclass", "warnings.warn")
_PADDING_METHODS = ("center", "expandtabs", "ljust", "rjust", "zfill")
_BUILT_IN_TYPES = {kind.__name__: kind for kind in (bool, dict, float, int, list, set, str, tuple)}
_ORIGINS = {
    "typing.List": "list",
    "typing.Tuple": "tuple",
    "typing.Dict": "dict",
    "typing.Sequence": "collections.abc.Sequence",
}


def call_function(machine: Machine, name: str, call: PythonCall) -> Any:
    """Call the standard function *name*. Return ``NotImplemented`` if we cannot follow it."""
    if name in _COMPUTED:
        return computed(machine, _COMPUTED[name], call)
    if name in _HARMLESS:
        return UNKNOWN
    if UNKNOWN in call.keywords and name != "functools.partial":
        return NotImplemented
    for group in (_collection, _iterator, _reflection, _function_tool):
        result = group(machine, name, call)
        if result is not NotImplemented:
            return result
    return NotImplemented


def call_method(machine: Machine, method: Method, call: PythonCall) -> Any:
    """Call a method of a string or a container. Return ``NotImplemented`` for any other."""
    receiver, name = method.receiver, method.name
    if isinstance(receiver, Container):
        if name == "sort" and not call.arguments:
            ordered = _sorted(machine, receiver, call)
            machine.paths.write(receiver, "content", ordered)
            return None
        return containers.call_method(machine, receiver, name, call)
    if not isinstance(receiver, str):
        return NotImplemented
    if name in _PADDING_METHODS:
        is_huge = isinstance(call.get(0), int) and call.get(0) > MAX_STRING_LENGTH
    elif name == "replace" and isinstance(call.get(0), str) and isinstance(call.get(1), str):
        is_huge = receiver.count(call.get(0)) * len(call.get(1)) > MAX_STRING_LENGTH
    else:
        is_huge = name.startswith("format") and has_huge_width(receiver)
    if is_huge or not hasattr(str, name):
        return UNKNOWN
    whole = PythonCall((receiver, *call.arguments), call.keywords, call.location)
    return computed(machine, getattr(str, name), whole)


def _collection(machine: Machine, name: str, call: PythonCall) -> Any:
    """Call a function that makes or measures a collection."""
    source = call.get(0, default=())
    match name:
        case "list":
            return new_list(contents_of(machine, source))
        case "tuple":
            return containers.new_tuple(machine, contents_of(machine, source))
        case "set" | "frozenset":
            return containers.new_set(machine, contents_of(machine, source, needs_order=False))
        case "dict" | "collections.OrderedDict":
            table = Container.of(dict, {})
            containers.call_method(machine, table, "update", call)
            return table
        case "dict.fromkeys":
            keys, table = contents_of(machine, source), Container.of(dict, {})
            pairs = Content([(key, call.get(1)) for key in keys.items], keys.is_exact)
            containers.extend(machine, table, new_list(pairs))
            return table
        case "sorted":
            return new_list(_sorted(machine, source, call))
        case "min" | "max" if not call.keywords:
            return computed(machine, min if name == "min" else max, call)
        case "len" if isinstance(source, Container):
            return len(source.content.items) if source.content.is_exact else UNKNOWN
        case "len" if isinstance(source, (str, tuple)):
            return len(source)
        case "bool":
            return comparisons.as_value(comparisons.truth(source))
        case "any" | "all":
            content = contents_of(machine, source, needs_order=False)
            combine = comparisons.any_holds if name == "any" else comparisons.all_hold
            answer = combine(map(comparisons.truth, content.items))
            return comparisons.as_value(answer) if content.is_exact else UNKNOWN
    return NotImplemented


def _sorted(machine: Machine, source: Any, call: PythonCall) -> Content:
    """Sort *source* by the ``key`` and ``reverse`` of *call*. Failing that, the order is lost."""
    function = call.get(None, "key")
    content = contents_of(machine, source, needs_order=function is not None)
    keys = content.items
    if function is not None:
        keys = [machine.call(function, call.with_arguments(item)) for item in keys]
    # The pairs of a dict are ordered by their first items, whatever the second ones are.
    firsts = [key[0] for key in keys if isinstance(key, tuple) and key and is_plain(key[0])]
    if len(set(firsts)) == len(keys):
        keys = firsts

    def positions(real_keys: tuple[Any, ...], reverse: bool) -> tuple[int, ...]:
        return tuple(sorted(range(len(real_keys)), key=real_keys.__getitem__, reverse=reverse))

    reverse = call.get(None, "reverse", default=False)
    order = computed(machine, positions, call.with_arguments(tuple(keys), reverse))
    if order is UNKNOWN or not content.is_exact:
        return Content(content.items, is_exact=False)
    return Content([content.items[position] for position in order])


def _iterator(machine: Machine, name: str, call: PythonCall) -> Any:
    """Call a function that returns an iterator."""
    if name == "map" and len(call.arguments) == 2:
        results = new_list(Content([]), is_lazy=True)

        def add_result(item: Any) -> None:
            result = machine.call(call.get(0), call.with_arguments(item))
            containers.change_list(machine, results, "append", result)

        machine.for_each(call.get(1), add_result)
        return results
    if name in ("zip", "itertools.product", "itertools.chain") and set(call.keywords) <= {"strict"}:
        sources = [contents_of(machine, source) for source in call.arguments]
    elif name in ("enumerate", "reversed") and call.arguments:
        sources = [contents_of(machine, call.get(0))]
    else:
        return NotImplemented
    is_exact = all(source.is_exact for source in sources)
    lists = [source.items for source in sources]
    start = call.get(1, "start", default=0)
    items: list[Any]
    if name == "reversed":
        items = lists[0][::-1]
    elif name == "itertools.chain":
        items = list(itertools.chain(*lists))
    elif name == "enumerate":
        is_counted = is_exact and isinstance(start, int)
        items = [(start + n if is_counted else UNKNOWN, item) for n, item in enumerate(lists[0])]
    elif name == "zip" and is_exact:
        items = list(zip(*lists, strict=False))
    elif name != "zip" and math.prod(map(len, lists)) <= containers.MAX_ITEMS:
        items = list(itertools.product(*lists))
    else:
        return machine.call_unknown(UNKNOWN, call.with_arguments(*itertools.chain(*lists)))
    iterator = new_list(Content(items, is_exact), is_lazy=True)
    iterator.sources = containers.sources_in(call.arguments)
    return iterator


def _reflection(machine: Machine, name: str, call: PythonCall) -> Any:
    """Call a function that looks into an object or a type."""
    match name, call.arguments:
        case "getattr", (owner, str(attribute)):
            return attributes.attribute(machine, owner, attribute)
        case "getattr" | "hasattr", (owner, str(attribute), *_):
            found = _attribute_or_missing(machine, owner, attribute)
            if name == "hasattr":
                return one_of(UNKNOWN if one is UNKNOWN else one is not MISSING for one in found)
            return one_of(call.get(2) if one is MISSING else one for one in found)
        case "getattr", (ExternalName() | PythonFunction(), *_):
            return UNKNOWN
        case "hasattr", _:
            return UNKNOWN
        case "setattr", (owner, attribute, value):
            return attributes.set_attribute(machine, owner, attribute, value)
        case "isinstance", (value, kinds):
            return one_of(_is_instance(one, kinds) for one in choices_of(value))
        case "type", (None,):
            return comparisons.NONE_TYPE
        case "type", (PythonObject(is_class=False) as instance,):
            return instance.ancestors[0]
        case "type", (_,):
            return UNKNOWN
        case "typing.cast", (_, value):
            return value
        case "inspect.signature", (function,) if call.keywords in ({}, {"eval_str": True}):
            signature = signatures.signature_of(machine, function)
            if signature and call.keywords:
                signature = signatures.unquoted(machine, signature)
            return signatures.as_object(signature) if signature else UNKNOWN
        case "typing.get_origin", (Subscripted(origin=ExternalName(dotted=origin)),):
            return ExternalName(_ORIGINS.get(origin, origin))
        case "typing.get_args", (Subscripted(arguments=arguments),):
            return arguments
        case "typing.get_origin" | "typing.get_args", (annotation,):
            if comparisons.identical(annotation, comparisons.UNION) is None:
                return UNKNOWN
            return None if name == "typing.get_origin" else ()
    return NotImplemented


def _attribute_or_missing(machine: Machine, owner: Any, name: str) -> list[Any]:
    """Return what ``owner.name`` may be. Of something external, we know only torch.library's."""
    found: list[Any] = []
    for choice in choices_of(attributes.attribute_if_set(machine, owner, name)):
        found.append(choice)
        is_external = isinstance(choice, ExternalName) and choice not in (UNKNOWN, MISSING)
        if isinstance(choice, Method) or (is_external and not library_function(choice.dotted)):
            found.append(MISSING)
    return found


def _is_instance(value: Any, kinds: Any) -> Any:
    if isinstance(kinds, tuple):
        answers = (comparisons.truth(_is_instance(value, kind)) for kind in kinds)
        return comparisons.as_value(comparisons.any_holds(answers))
    if isinstance(value, PythonObject) and isinstance(kinds, PythonObject) and not value.is_class:
        return True if kinds in value.ancestors else UNKNOWN
    if not isinstance(kinds, ExternalName) or kinds.dotted not in _BUILT_IN_TYPES:
        return UNKNOWN
    kind = _BUILT_IN_TYPES[kinds.dotted]
    if isinstance(value, Container) and not value.is_lazy and value.content.is_exact:
        return value.kind is kind
    if is_plain(value) or isinstance(value, (tuple, PythonFunction)):
        return isinstance(value, kind)
    return UNKNOWN


def _function_tool(machine: Machine, name: str, call: PythonCall) -> Any:
    """Call a function that makes one function of another."""
    match name, call.arguments:
        case "functools.partial", (function, *arguments):
            return Bound(function, tuple(arguments), call.keywords)
        case "staticmethod" | "classmethod" | "property", (function,):
            return Descriptor(name, function)
        case "functools.wraps", (wrapped,) if not call.keywords:
            return lambda call: _update_wrapper(machine, call.get(0), wrapped)
        case "functools.update_wrapper", (wrapper, wrapped) if not call.keywords:
            return _update_wrapper(machine, wrapper, wrapped)
    return NotImplemented


def _update_wrapper(machine: Machine, wrapper: Any, wrapped: Any) -> Any:
    if isinstance(wrapper, (PythonFunction, PythonObject)):
        is_function = isinstance(wrapped, PythonFunction)
        for name in "__name__", "__doc__", "__module__":
            value = attributes.attribute(machine, wrapped, name) if is_function else UNKNOWN
            machine.paths.write(wrapper, name, value)
        machine.paths.write(wrapper, "__wrapped__", wrapped)
    return wrapper
