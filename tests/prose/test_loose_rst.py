"""Docstrings whose authors went by how they look."""

import pytest
from docutils.core import publish_doctree

from sphinxext_opdocs.prose.loose_rst import mended

LOOSE = {
    "A mask\nof two rows:\n    1 0\n    1 1\nIt ends.": (
        "A mask\nof two rows::\n\n    1 0\n    1 1\n\nIt ends."
    ),
    "Modes:\n- fast, which\n  rounds\n- exact\nDefault: fast.": (
        "Modes:\n\n- fast, which\n  rounds\n- exact\n\nDefault: fast."
    ),
    "One line\nand another\n    and an aside\nThe end.": (
        "One line\nand another\n\n    and an aside\n\nThe end."
    ),
    "- rounds to\nthe nearest": "- rounds to the nearest",
    "Flow:\n\n  x  y\n  |  |\n  v  v\n   z": "Flow:\n\n::\n\n  x  y\n  |  |\n  v  v\n   z",
    "Adds |i - j| and |x| to *args.": r"Adds \|i - j| and \|x| to \*args.",
    'A pattern such as "batch *".': r'A pattern such as "batch \*".',
}
VALID = [
    "Has *stress*, **more**, ``*code |a - b|``, a * b and a*b.",
    "term\n    Its meaning.\nother\n    Its own.",
    "See:\n    https://example.org",
    "Code::\n\n    for x in y:\n        f(*x)\n    done",
    ".. math::\n\n    |x| = 1\n        + 2\n    y",
    ">>> f(*x,\n...   y)\n  1",
    "- one\n\n  - inner\n\n- two",
    "=====  =====\na      b\n  c    d\n=====  =====",
]


def complaints(text):
    tree = publish_doctree(text, settings_overrides={"warning_stream": False})
    return [m.astext() for m in [*tree.parse_messages, *tree.transform_messages] if m["level"] > 1]


@pytest.mark.parametrize(("text", "expected"), LOOSE.items())
def test_what_docutils_rejects_is_mended(text, expected):
    assert complaints(text)
    assert mended(text) == expected
    assert not complaints(expected)


@pytest.mark.parametrize("text", [*VALID, "Needs |torch version| or |name|."])
def test_rst_stays_as_it_is(text):
    assert mended(text) == text
