"""Turning the blocks of a ``.cwrap`` file into overloads."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from sphinxext_opdocs.model import Availability, Library, Overload, Problem, dtypes
from sphinxext_opdocs.model.schema import signature_of
from sphinxext_opdocs.sources.common import aten_names
from sphinxext_opdocs.sources.common.collector import Collector
from sphinxext_opdocs.sources.common.reader_spec import ReaderSpec
from sphinxext_opdocs.sources.cwrap.block_arguments import ArgumentReader, visible
from sphinxext_opdocs.sources.cwrap.blocks import Block, read_blocks
from sphinxext_opdocs.sources.cwrap.compiled_dtypes import CompiledDtypes
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.yaml_text import Record

#: A name inside a macro, as in ``THTensor_(add)``.
_NAME_IN_MACRO = re.compile(r"^\w+\((?P<name>\w+)\)$")


def read(spec: ReaderSpec) -> Library:
    collector = Collector()
    blocks = read_blocks(spec.paths[0], collector)
    compiled = CompiledDtypes(blocks)
    argument_reader = ArgumentReader(blocks, is_aten=compiled.is_aten)
    # By the operator's name, the overload's name and the signature.
    by_signature: dict[tuple[str, str, str], list[Overload]] = {}
    for block in blocks:
        with collector.declaration(block.location):
            compiled.unknown_names.clear()
            # All options are read before one is kept, so that a faulty block adds nothing.
            declared = [
                _overload(option, block, argument_reader, compiled) for option in _options(block)
            ]
            for name, overload in declared:
                key = (name, overload.name, overload.signature)
                _merge(by_signature.setdefault(key, []), overload)
            if compiled.unknown_names:
                names = ", ".join(sorted(compiled.unknown_names))
                message = f"its condition uses {names}, taken to be false"
                collector.report(Problem(block.location, message, "bad-condition", names))
    for (name, _, _), overloads in by_signature.items():
        for overload in overloads:
            collector.add("aten", name, overload)
    return collector.library(spec)


def _options(block: Block) -> Iterator[Record]:
    """Yield the keys of each overload: the block's own, overridden by one item of ``options``."""
    for overrides in block.record.records("options") or [Record()]:
        # Only on the block does `sparse` mean a method of sparse tensors. On an option, it says
        # that one of the operands is sparse.
        yield Record({**block.record, **overrides, "sparse": block.record.get("sparse", "")})


def _overload(
    option: Record, block: Block, argument_reader: ArgumentReader, compiled: CompiledDtypes
) -> tuple[str, Overload]:
    """Return the operator's name and the overload that one option of *block* declares."""
    name = _NAME_IN_MACRO.sub(r"\g<name>", option.text("python_name") or option.text("name"))
    if not name:
        raise OpdocsError("the block has no 'name'", code="incomplete-entry")
    c_arguments = argument_reader.arguments(option)
    takes_sparse = any(argument.type == "SparseTensor" for argument in c_arguments)
    overload = Overload(
        "sparse" if option.flag("sparse") else "",
        arguments=visible(c_arguments),
        returns=argument_reader.returns(option, c_arguments),
        signature_unknown=option.flag("only_register"),
        variants=_variants(option),
        availability=compiled.availability(option, block.guards, takes_sparse=takes_sparse),
        location=block.location,
    )
    overload = aten_names.with_mutated_self(name, overload)
    return name, replace(overload, signature=signature_of(name, overload))


def _variants(option: Record) -> tuple[str, ...]:
    """Return whether it is a function, a method or both. cwrap calls a function "stateless"."""
    if option.flag("only_stateless"):
        return ("function",)
    implied = ["function", "method"] if option.flag("with_stateless") else ["method"]
    return tuple(sorted(option.words("variants") or implied))


def _merge(same_signature: list[Overload], new: Overload) -> None:
    """Add *new* to the overloads with its signature, or join it with one of them.

    A signature may be declared again only to add a variant, or only to add devices or dtypes.
    """
    for position, old in enumerate(same_signature):
        if old.availability == new.availability:
            variants = tuple(sorted({*old.variants, *new.variants}))
            same_signature[position] = replace(old, variants=variants)
            return
        if old.variants == new.variants:
            rows = _union([*old.availability, *new.availability])
            same_signature[position] = replace(old, availability=rows)
            return
    same_signature.append(new)


def _union(rows: list[Availability]) -> tuple[Availability, ...]:
    """Join the rows of each device into one, which supports what any of them does."""
    by_device: dict[str, Availability] = {}
    for row in rows:
        supported = set(row.supported)
        if row.device in by_device:
            supported.update(by_device[row.device].supported)
        by_device[row.device] = replace(
            row,
            supported=dtypes.ordered(supported),
            unsupported=dtypes.ordered(set(row.unsupported) - supported),
        )
    return tuple(by_device.values())
