"""A YAML list of declarations, in which a broken one costs only itself."""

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

_ITEM_START = re.compile(r"^-(?=\s)", re.MULTILINE)


def parse(text: str, start: Location, collector: Collector) -> Value:
    value, repeats = yaml_text.parse(text, start)
    for repeat in repeats:
        collector.report(Problem.of_error(repeat, start))
    return value


def entries(path: Path, collector: Collector) -> Iterator[tuple[Record, Location]]:
    """The mappings in a file's top-level list. Anything else in it is reported."""
    text, file = read_text(path), str(path)
    starts = [match.start() for match in _ITEM_START.finditer(text)]
    check_count(len(starts), Location(file))
    try:
        documents = [(parse(text, Location(file), collector), 1)]
    except LimitError:
        raise
    except OpdocsError:
        documents = list(_parse_items_apart(text, file, starts, collector))
    for document, line in documents:
        for item in document if isinstance(document, list) else filter(None, [document]):
            if isinstance(item, Record):
                line = item.line
                yield item, Location(file, line)
            else:
                line = getattr(item, "line", line)
                message = "an entry must be a mapping"
                collector.report(Problem(Location(file, line), message, "bad-value"))


def _parse_items_apart(
    text: str, file: str, starts: list[int], collector: Collector
) -> Iterator[tuple[Value, int]]:
    line = 1
    for start, end in zip([0, *starts], [*starts, len(text)], strict=True):
        with collector.declaration(Location(file, line)):
            yield parse(text[start:end], Location(file, line), collector), line
        line += text.count("\n", start, end)
