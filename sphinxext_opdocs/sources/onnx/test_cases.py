"""The installed onnx's own test cases, as text. Importing them would run them all."""

from __future__ import annotations

import ast
import textwrap
from pathlib import Path
from typing import Any

from sphinxext_opdocs.model import Example
from sphinxext_opdocs.support.files import read_text


def by_operator(onnx: Any) -> dict[str, list[Example]]:
    """The keys are in lower case, since a test's class may spell the operator otherwise."""
    found: dict[str, list[Example]] = {}
    for file in sorted(Path(onnx.__file__).parent.glob("backend/test/case/node/**/*.py")):
        text = read_text(file)
        lines = text.split("\n")
        for case in (node for node in ast.parse(text).body if isinstance(node, ast.ClassDef)):
            for method in case.body:
                if isinstance(method, ast.FunctionDef) and method.name.startswith("export"):
                    title = method.name.removeprefix("export").strip("_") or case.name.lower()
                    # A comment above the first statement is part of the example.
                    start = (method.returns or method).lineno
                    code = textwrap.dedent("\n".join(lines[start : method.end_lineno]))
                    found.setdefault(case.name.lower(), []).append(Example(title, code.strip("\n")))
    return found
