"""Settings that are declared once, as fields of a dataclass.

Validation, the command line's flags and the manual's tables all read these declarations.
"""

from __future__ import annotations

import argparse
import dataclasses
import os
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sphinxext_opdocs.support.errors import choose_from


class SettingError(Exception):
    """A fault in the value of *key*, or in the settings as a whole if *key* is empty.

    The caller that knows which file the settings came from turns it into an ``OpdocsError``.
    """

    def __init__(self, key: str, message: str) -> None:
        super().__init__(key, message)
        self.key = key
        self.message = message


@dataclass(frozen=True)
class Given:
    """One value as the user wrote it, with what is needed to parse it or to complain of it."""

    key: str
    #: All the settings of the same dict.
    values: Mapping[str, Any]
    #: The folder that paths are relative to.
    base: Path

    @property
    def value(self) -> Any:
        return self.values[self.key]

    def error(self, message: str) -> SettingError:
        return SettingError(self.key, message)

    def should_be(self, expected: str) -> SettingError:
        return self.error(f"{self.key!r} is {self.value!r}. Make it {expected}.")

    def absolute(self, name: str) -> Path:
        return Path(os.path.abspath(self.base / name))


@dataclass(frozen=True)
class ValueType:
    """How to validate one kind of value, and how the command line takes it."""

    parse: Callable[[Given], Any]
    #: How ``argparse`` takes such a value.
    argparse_options: Mapping[str, Any] = dataclasses.field(default_factory=dict)


@dataclass(frozen=True)
class Key:
    """The declaration of one setting."""

    name: str
    type: ValueType
    #: A sentence or two, in Markdown.
    meaning: str
    #: The default as the manual words it.
    default_text: str = ""
    #: Its flags on the command line. None stands for the key's name behind two hyphens.
    flags: tuple[str, ...] | None = None
    metavar: str | None = None

    def field(self, default: Any = dataclasses.MISSING, factory: Any = dataclasses.MISSING) -> Any:
        """The dataclass field that holds this key. Without a default, the key is required."""
        return dataclasses.field(default=default, default_factory=factory, metadata={Key: self})


def _declared(record: Any) -> Iterator[tuple[dataclasses.Field[Any], Key]]:
    for field in dataclasses.fields(record):
        if Key in field.metadata:
            yield field, field.metadata[Key]


def keys_of(*records: type) -> dict[str, Key]:
    """The keys that the dataclasses *records* declare, by name."""
    return {key.name: key for record in records for _, key in _declared(record)}


def parse_fields(record: type, values: Mapping[str, Any], base: Path) -> dict[str, Any]:
    """The arguments for *record* that *values* sets. None stands for a key's default."""
    fields = {}
    for field, key in _declared(record):
        value = values.get(key.name)
        is_required = field.default is field.default_factory is dataclasses.MISSING
        if is_required and not value:
            raise SettingError("", f"its kind needs a {key.name!r}. Add one.")
        if value is not None and value != field.default:
            fields[field.name] = key.type.parse(Given(key.name, values, base))
    return fields


def refuse_unknown(values: Mapping[str, Any], known: Collection[str]) -> None:
    for name, value in values.items():
        if name not in known and value is not None:
            raise SettingError(str(name), f"unknown key {name!r}. {choose_from(name, known)}")


def as_text(given: Given) -> str:
    if not isinstance(given.value, (str, os.PathLike)):
        raise given.should_be("a string")
    return str(os.fspath(given.value))


def as_texts(given: Given) -> tuple[str, ...]:
    """One string counts as a list of one."""
    items = given.value if isinstance(given.value, (list, tuple)) else [given.value]
    if not all(isinstance(item, (str, os.PathLike)) and item for item in items):
        raise given.should_be("a list of strings")
    return tuple(map(os.fspath, items))


def _as_path(given: Given) -> Path | None:
    name = as_text(given)
    return given.absolute(name) if name else None


def _as_paths(given: Given) -> tuple[Path, ...]:
    return tuple(map(given.absolute, as_texts(given)))


def _as_pairs(given: Given) -> dict[str, str]:
    """A dict, or ``NAME=VALUE`` texts as the command line gives them."""
    items = given.value
    if isinstance(items, list) and all(isinstance(item, str) for item in items):
        items = {name: value for name, _, value in (item.partition("=") for item in items)}
    if not isinstance(items, Mapping) or not all(isinstance(name, str) for name in items):
        raise given.should_be("a dict with names for keys")
    return {name: str(value) for name, value in items.items()}


def _as_switch(given: Given) -> bool:
    if not isinstance(given.value, bool):
        raise given.should_be("True or False")
    return given.value


def one_of(*choices: str) -> ValueType:
    """The type of a value that is one of *choices*."""

    def parse(given: Given) -> Any:
        if given.value not in choices:
            remedy = choose_from(given.value, choices)
            raise given.error(f"unknown {given.key} {given.value!r}. {remedy}")
        return given.value

    return ValueType(parse, {"choices": choices})


def section(record: type) -> ValueType:
    """The type of a nested dict with the keys of *record*. True gives its defaults, False None."""

    def parse(given: Given) -> Any:
        known = keys_of(record)
        if isinstance(given.value, bool):
            return record() if given.value else None
        if not isinstance(given.value, Mapping):
            raise given.should_be(f"True, False or a dict with {', '.join(known)}")
        refuse_unknown(given.value, known)
        return record(**parse_fields(record, given.value, given.base))

    return ValueType(parse, {"action": argparse.BooleanOptionalAction})


TEXT = ValueType(as_text)
TEXTS = ValueType(as_texts, {"action": "append"})
# On the command line a path is relative to the current folder, even beside a conf.py.
PATH = ValueType(_as_path, {"type": os.path.abspath})
PATHS = ValueType(_as_paths, {"action": "append", "type": os.path.abspath})
PAIRS = ValueType(_as_pairs, {"action": "append"})
SWITCH = ValueType(_as_switch, {"action": "store_true"})
