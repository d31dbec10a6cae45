"""The test cases that the installed onnx ships, as examples.

They are read as text, because importing them would run them all.
"""

from __future__ import annotations

import ast
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sphinxext_opdocs.model import Example
from sphinxext_opdocs.support.files import read_text


def by_operator(onnx: Any) -> dict[str, list[Example]]:
    """Return the examples of each operator, by its name in lower case.

    The cases of an operator are the ``export*`` methods of a class that is named after it, though
    not always with the same capitals.
    """
    examples: dict[str, list[Example]] = {}
    for file in sorted(Path(onnx.__file__).parent.glob("backend/test/case/node/**/*.py")):
        text = read_text(file)
        lines = text.split("\n")
        for node in ast.parse(text).body:
            if isinstance(node, ast.ClassDef):
                for example in _examples_in(node, lines):
                    examples.setdefault(node.name.lower(), []).append(example)
    return examples


def _examples_in(test_class: ast.ClassDef, lines: list[str]) -> Iterator[Example]:
    for method in test_class.body:
        if isinstance(method, ast.FunctionDef) and method.name.startswith("export"):
            title = method.name.removeprefix("export").strip("_") or test_class.name.lower()
            # Start right after the signature, to keep a comment above the first statement.
            signature_end = (method.returns or method).lineno
            code = textwrap.dedent("\n".join(lines[signature_end : method.end_lineno]))
            yield Example(title, code.strip("\n"))
