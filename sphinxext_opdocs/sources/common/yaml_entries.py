"""Reading a YAML list of declarations, so that a broken one does not take the others with it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from sphinxext_opdocs.model import Location, Problem
from sphinxext_opdocs.sources.common.collector import Collector
from sphinxext_opdocs.support import yaml_text
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.files import read_text
from sphinxext_opdocs.support.limits import LimitError, check_count
from sphinxext_opdocs.support.yaml_text import Record, Value

#: The dash that starts an item of the top-level list.
_ITEM_START = re.compile(r"^-(?=\s)", re.MULTILINE)


def parse(text: str, start: Location, collector: Collector) -> Value:
    """Parse YAML whose first line is at *start*, and report each repeated key as a problem."""
    value, repeats = yaml_text.parse(text, start)
    for repeat in repeats:
        collector.report(Problem.of_error(repeat, start))
    return value


def entries(path: Path, collector: Collector) -> Iterator[tuple[Record, Location]]:
    """Yield the mappings in a file's top-level list, and report anything else in it."""
    text = read_text(path)
    file = str(path)
    starts = [match.start() for match in _ITEM_START.finditer(text)]
    check_count(len(starts), Location(file))
    try:
        documents = [(parse(text, Location(file), collector), 1)]
    except LimitError:
        raise
    except OpdocsError:
        documents = list(_parse_items_apart(text, file, starts, collector))
    for document, line in documents:
        for item in _items(document):
            # An item that knows no line is reported at the last one that is known.
            line = getattr(item, "line", line)
            if isinstance(item, Record):
                yield item, Location(file, line)
            else:
                message = "an entry must be a mapping"
                collector.report(Problem(Location(file, line), message, "bad-value"))


def _items(document: Value) -> list[Value]:
    """Return the items of a list. Any other document counts as one item, unless it is empty."""
    if isinstance(document, list):
        return document
    return [document] if document else []


def _parse_items_apart(
    text: str, file: str, starts: list[int], collector: Collector
) -> Iterator[tuple[Value, int]]:
    """Parse each item of a file that is not valid as a whole, and yield it with its first line.

    *starts* are the offsets at which the items begin.
    """
    line = 1
    for start, end in zip([0, *starts], [*starts, len(text)], strict=True):
        with collector.declaration(Location(file, line)):
            yield parse(text[start:end], Location(file, line), collector), line
        line += text.count("\n", start, end)
