"""cwrap, the declaration format of PyTorch's first bindings and of early ATen."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from sphinxext_opdocs.model import Argument, Availability, Library, Overload, Problem, dtypes
from sphinxext_opdocs.model.schema import signature_of
from sphinxext_opdocs.sources.common import aten_names
from sphinxext_opdocs.sources.common.collector import Collector
from sphinxext_opdocs.sources.common.reader_spec import ReaderSpec
from sphinxext_opdocs.sources.cwrap.blocks import Block, read_blocks
from sphinxext_opdocs.sources.cwrap.compiled_dtypes import Generator
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.yaml_text import Record, Value

_HIDDEN = ("CONSTANT", "argument")
_TYPES = {
    **dict.fromkeys(["THTensor*", "THDenseTensor*"], "Tensor"),
    **dict.fromkeys(["THIndexTensor*", "THDenseIndexTensor*"], "LongTensor"),
    **dict.fromkeys(["IntList", "IntListSize", "IntArrayRef", "IntArrayRefSize"], "int[]"),
    **dict.fromkeys(["real", "accreal"], "Scalar"),
    "THSTensor*": "SparseTensor",
    "THIntegerTensor*": "IntTensor",
    "THStride*": "tuple",
    "THCudaTensor*": "CudaFloatTensor",
    "TensorList": "Tensor[]",
    "c10::optional<Generator>": "Generator?",
    "long": "int",
    "int64_t": "int",
    "double": "float",
}
_DEFAULTS = {
    **dict.fromkeys(["NULL", "nullptr", "THPDefaultGenerator->cdata"], "None"),
    "true": "True",
    "false": "False",
    "__last_dim": "-1",
}


def read(spec: ReaderSpec) -> Library:
    collector = Collector()
    blocks = read_blocks(spec.paths[0], collector)
    generator = Generator(blocks)
    # ATen's own files list THByteTensor* where they mean it, once they have a real bool.
    has_bool = any("cpu_bool" in block.record for block in blocks)
    types = _TYPES if has_bool else {**_TYPES, "THBoolTensor*": "ByteTensor"}
    found: dict[tuple[object, ...], list[Overload]] = {}
    for block in blocks:
        with collector.declaration(block.location):
            generator.unknown_names.clear()
            for name, overload in list(_overloads(block, generator, types)):
                _merge(found.setdefault((name, overload.name, overload.signature), []), overload)
            if generator.unknown_names:
                names = ", ".join(sorted(generator.unknown_names))
                message = f"its condition uses {names}, taken to be false"
                collector.report(Problem(block.location, message, "bad-condition", names))
    for (operator, *_), overloads in found.items():
        for overload in overloads:
            collector.add("aten", str(operator), overload)
    return collector.library(spec)


def _overloads(
    block: Block, generator: Generator, types: dict[str, str]
) -> Iterator[tuple[str, Overload]]:
    for overrides in block.record.records("options") or [Record()]:
        # On one option, `sparse` only says that an operand is.
        option = Record({**block.record, **overrides, "sparse": block.record.get("sparse", "")})
        name = re.sub(r"^\w+\((\w+)\)$", r"\1", option.text("python_name") or option.text("name"))
        if not name:
            raise OpdocsError("the block has no 'name'", code="incomplete-entry")
        raw = [
            _argument(item, option, types, generator.is_aten)
            for item in option.sequence("arguments")
        ]
        shown = {a.name: a for a in reversed(raw) if a.type not in _HIDDEN}  # `self` can repeat
        arguments = dict.fromkeys(shown[a.name] for a in raw if a.type not in _HIDDEN)
        takes_sparse = any(argument.type == "SparseTensor" for argument in raw)
        overload = Overload(
            "sparse" if option.flag("sparse") else "",
            arguments=tuple(sorted(arguments, key=lambda a: a.keyword_only + a.is_out)),
            returns=_returns(option.text("return"), raw, types),
            signature_unknown=option.flag("only_register"),
            variants=_variants(option),
            availability=generator.availability(option, block.guards, takes_sparse=takes_sparse),
            location=block.location,
        )
        overload = aten_names.with_mutated_self(name, overload)
        yield name, replace(overload, signature=signature_of(name, overload))


def _variants(option: Record) -> tuple[str, ...]:
    if option.flag("only_stateless"):
        return ("function",)
    implied = ["function", "method"] if option.flag("with_stateless") else ["method"]
    return tuple(sorted(option.words("variants") or implied))


def _argument(item: Value, option: Record, types: dict[str, str], is_aten: bool) -> Argument:
    record = item if isinstance(item, Record) else Record(arg=item)
    declared = record.text("arg") or f"{record.text('type')} {record.text('name')}"
    type_, _, name = declared.strip().partition(" ")
    if type_ in _HIDDEN:
        return Argument(name, type_)
    if not name.strip():
        raise OpdocsError(
            f"the argument {declared!r} needs a type and a name",
            code="bad-argument",
            subject=declared,
        )
    is_spread = record.flag("long_args") or (name == "long_args" and option.flag("long_args"))
    is_output = record.flag("output") or record.flag("allocate")
    notes = {
        "may be separate ints": is_spread,
        "passed as out=": record.flag("output") and name != "out" and not is_aten,
        "CPU only": type_ == "THGenerator*" and not is_aten,
    }
    return Argument(
        "size" if name == "long_args" else name.strip(),
        _readable(type_, types) + ("?" if record.flag("nullable") else ""),
        _default(record),
        keyword_only=record.flag("kwarg_only") or record.flag("output"),
        mutated=is_output,
        omissible=is_output,
        notes=tuple(note for note, applies in notes.items() if applies),
    )


def _readable(type_: str, types: dict[str, str]) -> str:
    return types.get(type_) or re.sub(
        r"^(?:TH|Backend)(\w*(Tensor|Storage|Generator|Size))\*$", r"\1", type_
    )


def _default(record: Record) -> str | None:
    key = "python_default_init" if "python_default_init" in record else "default"
    if key not in record:
        return None
    text = "{}" if record[key] == {} else record.text(key)
    # The default is in C's terms, so it has to be translated back.
    for branch, meaning in ("if_true", "True"), ("if_false", "False"):
        if branch in record and record.text(branch).lower() == text.lower():
            return meaning
    text = re.sub(r"^AS_REAL\((.*)\)$", r"\1", text)
    return _DEFAULTS.get(text, text)


def _returns(text: str, raw: list[Argument], types: dict[str, str]) -> tuple[Argument, ...]:
    if text in ("", "void"):
        return ()
    if text == "self":
        return (Argument("self", next((a.type for a in raw if a.name == "self"), "Tensor")),)
    if not text.startswith("argument "):
        return (Argument("", _readable(text, types)),)
    positions = [position.strip() for position in text.removeprefix("argument ").split(",")]
    by_position = {str(number): argument for number, argument in enumerate(raw)}
    if not by_position.keys() >= set(positions):
        raise OpdocsError(
            f"'return: {text}' names an argument that the block lacks",
            code="bad-argument",
            subject=text,
        )
    return tuple(Argument(by_position[p].name, by_position[p].type) for p in positions)


def _merge(alike: list[Overload], new: Overload) -> None:
    """One signature may be declared again for another variant, or for another device."""
    for number, old in enumerate(alike):
        if old.availability == new.availability:
            alike[number] = replace(old, variants=tuple(sorted({*old.variants, *new.variants})))
            return
        if old.variants == new.variants:
            alike[number] = replace(old, availability=_union(old.availability, new.availability))
            return
    alike.append(new)


def _union(*tables: tuple[Availability, ...]) -> tuple[Availability, ...]:
    rows: dict[str, Availability] = {}
    for row in (row for table in tables for row in table):
        supported = {*row.supported, *rows.get(row.device, row).supported}
        unsupported = dtypes.ordered(set(row.unsupported) - supported)
        rows[row.device] = replace(
            row, supported=dtypes.ordered(supported), unsupported=unsupported
        )
    return tuple(rows.values())
