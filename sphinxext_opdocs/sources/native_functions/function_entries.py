"""What a ``func`` entry of ``native_functions.yaml`` declares.

An entry cannot be read alone. The format's defaults have changed over the years, and a file does
not say how old it is, so that is told from all its entries. An entry may also refer to others.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace

from sphinxext_opdocs.model import Argument, Location, Overload, dotted
from sphinxext_opdocs.model.schema import Schema
from sphinxext_opdocs.sources.common import aten_names
from sphinxext_opdocs.sources.native_functions import autogen
from sphinxext_opdocs.support.yaml_text import Record

#: The start of a type that only the early schemas, which were written in C++ style, have.
_CPP_TYPE = re.compile(r"int64_t|IntList|TensorList|double|std::|Generator ?\*")
_BOTH_VARIANTS = ("function", "method")
#: The keys with which an entry names its kernels. The last is ExecuTorch's.
_KERNEL_KEYS = ("dispatch", "structured", "structured_delegate", "kernels")
#: The dispatch key of an entry that has none of those keys.
_IMPLICIT = "CompositeImplicitAutograd"


@dataclass(frozen=True)
class FunctionEntry:
    """An entry with a ``func`` key, and that key's parsed schema."""

    schema: Schema
    record: Record
    location: Location


class FunctionEntries:
    """All ``func`` entries of one file, which together say what each of them means."""

    def __init__(self, entries: list[FunctionEntry]) -> None:
        self._records = {dotted(e.schema.name, e.schema.overload): e.record for e in entries}
        #: The entries that are the functional, in-place and out forms of each other.
        self._groups: dict[Hashable, list[FunctionEntry]] = {}
        for entry in entries:
            self._groups.setdefault(autogen.group_of(entry.schema), []).append(entry)
        self._is_cpp_style = _is_cpp_style(entries)
        self._methods_by_default = self._is_cpp_style and _defaults_to_both_variants(entries)

    def overload(self, entry: FunctionEntry) -> tuple[str, Overload]:
        """Return the operator's name and the overload that *entry* declares."""
        record, name = entry.record, entry.schema.name
        overload = entry.schema.to_overload(entry.location)
        arguments, returns = overload.arguments, overload.returns
        if entry.schema.results is None:  # an old entry may list its results under a key
            returns = tuple(
                Argument(result.text("name"), result.text("type"))
                for result in record.records("return")
            )
        python_defaults = record.get("python_default_init")
        if isinstance(python_defaults, Record):
            arguments = tuple(_with_python_default(a, python_defaults) for a in arguments)
        overload = replace(
            overload,
            arguments=arguments,
            returns=returns,
            variants=self._variants(record, arguments),
            tags=_tags(entry.schema, record.words("tags")),
            backends=self._dispatch_keys(record),
            python_module=record.text("python_module"),
            deprecated=record.flag("deprecated"),
            delegate=record.text("structured_delegate"),
        )
        if self._is_cpp_style:
            overload = aten_names.with_mutated_self(name, overload)
        if self._is_old_out_form(entry.schema):
            return name.removesuffix("_out"), aten_names.as_out_form(overload)
        return name, aten_names.with_out_name(overload)

    def generated(self, entry: FunctionEntry) -> Iterator[tuple[str, Overload]]:
        """Yield the operator's name and each overload that torchgen generates from *entry*."""
        names = entry.record.words("autogen")
        if not names:
            return
        group = self._groups[autogen.group_of(entry.schema)]
        if _autogen_base(group) is not entry or self._is_skipped_by_torchgen(group):
            return
        inherited = set(entry.record.words("tags")) & autogen.INHERITED_TAGS
        for name in names:
            schema = autogen.generated_schema(entry.schema, name)
            if dotted(schema.name, schema.overload) not in self._records:
                overload = replace(
                    schema.to_overload(entry.location),
                    variants=("function",),
                    tags=_tags(schema, ["generated", *inherited]),
                    backends=("CompositeExplicitAutograd",),
                )
                yield schema.name, overload

    def _is_old_out_form(self, schema: Schema) -> bool:
        """Whether a function named ``add_out`` is what is now called ``add.out``."""
        if not schema.name.endswith("_out") or schema.overload:
            return False
        if self._is_cpp_style:
            return True
        return not schema.namespace and schema.name.removesuffix("_out") in self._records

    def _is_skipped_by_torchgen(self, group: list[FunctionEntry]) -> bool:
        """Whether torchgen generates nothing for *group*, whatever its ``autogen`` keys say."""
        is_core = any("core" in entry.record.words("tags") for entry in group)
        is_implicit = all(_IMPLICIT in self._dispatch_keys(entry.record) for entry in group)
        return (
            (is_implicit and not is_core)
            or all(entry.record.flag("manual_cpp_binding") for entry in group)
            or any(autogen.is_view(entry.schema, entry.record.words("tags")) for entry in group)
        )

    def _variants(self, record: Record, arguments: tuple[Argument, ...]) -> tuple[str, ...]:
        if "variants" in record:
            return tuple(sorted(record.words("variants")))
        is_method = self._methods_by_default and any(a.name == "self" for a in arguments)
        return _BOTH_VARIANTS if is_method else ("function",)

    def _dispatch_keys(self, record: Record) -> tuple[str, ...]:
        """Return the keys that an entry has kernels for, itself or through its delegate."""
        delegate = self._records.get(record.text("structured_delegate"))
        keys = _listed_dispatch_keys(record)
        if delegate:
            keys |= _listed_dispatch_keys(delegate)
        if not self._is_cpp_style and not any(key in record for key in _KERNEL_KEYS):
            keys.add(_IMPLICIT)
        return tuple(sorted(keys))


def _is_cpp_style(entries: list[FunctionEntry]) -> bool:
    """Whether the schemas have more C++ types than annotations such as ``Tensor(a!)``."""
    types = [parameter.type for entry in entries for parameter in entry.schema.parameters]
    cpp_types = sum(1 for spelling in types if _CPP_TYPE.match(spelling))
    annotated_types = sum(1 for spelling in types if "!" in spelling)
    return cpp_types > annotated_types


def _defaults_to_both_variants(entries: list[FunctionEntry]) -> bool:
    """Whether an entry without ``variants`` is a function and a method, as before PyTorch 1.0.

    A file spells out the variants that are not its default, so it rarely spells out that default.
    """
    stated = [str(entry.record.get("variants")) for entry in entries]
    both_count = sum(1 for text in stated if "function" in text and "method" in text)
    return stated.count("function") > both_count


def _autogen_base(group: list[FunctionEntry]) -> FunctionEntry:
    """Of the forms that have ``autogen``, return the first that mutates, or else the first."""
    with_autogen = [entry for entry in group if "autogen" in entry.record]
    for entry in with_autogen:
        if "!" in str(entry.schema):
            return entry
    return with_autogen[0]


def _listed_dispatch_keys(record: Record) -> set[str]:
    keys: set[str] = set()
    dispatch = record.get("dispatch", "")
    if isinstance(dispatch, Record):
        for listed in dispatch:  # such as "CPU, CUDA"
            keys.update(key.strip() for key in listed.split(","))
    elif dispatch:
        keys.add("Composite")  # one kernel for all devices
    if "ufunc_inner_loop" in record:
        keys.update(("CPU", "CUDA"))
    return keys


def _tags(schema: Schema, written: Iterable[str]) -> tuple[str, ...]:
    """Return the *written* tags together with those that torchgen derives from the schema."""
    tags = set(written)
    if schema.namespace in ("", "aten"):
        tags.add("pt2_compliant_tag")
    if any(p.keyword_only and p.to_argument().is_out for p in schema.parameters):
        tags.add("out")
    if aten_names.is_in_place(schema.name):
        tags.add("inplace")
    return tuple(sorted(tags))


def _with_python_default(argument: Argument, defaults: Record) -> Argument:
    if argument.name not in defaults or argument.default is not None:
        return argument
    return replace(
        argument, default=defaults.text(argument.name), notes=("default in Python only",)
    )
