"""A text file that stands for a model: operators' names, each line perhaps followed by a dtype."""

from __future__ import annotations

import re
from pathlib import Path

from sphinxext_opdocs.graphs.calls import Call, Graph, Node
from sphinxext_opdocs.model import Location, dtypes
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.files import read_text
from sphinxext_opdocs.support.limits import check_count

_NAME = re.compile(r"[^\W\d][\w.:]*")
#: Blanks, and what stands around the names in a printed list, in YAML or in CSV.
_BETWEEN_WORDS = re.compile(r"""[\s,;"'`\[\](){}*-]+""")
_FORMS = "Give a .pt2 or .onnx file, or a text file with an operator's name on each line."


def read(path: Path) -> Graph:
    text = read_text(path, errors="replace")
    check_count(text.count("\n"), Location(str(path)))
    nodes: list[Node] = []
    for number, line in enumerate(text.split("\n"), 1):
        parts = (part.rstrip(":") for part in _BETWEEN_WORDS.split(line.partition("#")[0]))
        # A number counts the lines or the calls, which changes no verdict.
        words = [part for part in parts if part and not part.rstrip(".").isdecimal()]
        for word in words:
            if not _NAME.fullmatch(word):
                what = f"{word[:40]!r} is no operator's name" if word.isprintable() else "no text"
                raise OpdocsError(f"{what}. {_FORMS}", Location(str(path), number))
        given = [dtype for word in words[1:] if (dtype := dtypes.from_spelling(word))]
        names = words[:1] + [word for word in words[1:] if not dtypes.from_spelling(word)]
        for name in names:
            calls = [Call("", name, results=(dtype,)) for dtype in given] or [Call("", name)]
            nodes += (Node(call, f"line {number}") for call in calls)
    if not nodes:
        raise OpdocsError(f"the file names no operator. {_FORMS}", Location(str(path)))
    return Graph(tuple(nodes))
