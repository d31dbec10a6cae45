"""An abridged entry keeps what its table of arguments depends on, and loses nothing else."""

from sphinxext_opdocs.prose.abridging import abridged
from sphinxext_opdocs.prose.docstrings import from_rst

DOCSTRING = r"""Mixes rows.

It is *quick*; see :func:`~mylib.other`.

.. math:: y = \alpha x

:attr:`rows` must be sorted, like this:

- by length

.. note:: It is new.

    Constraints for groups:

        - heads % groups == 0

Shape legend:
    - :math:`N`: Batch size

.. image:: rows.png

Example::

    >>> mix(rows)

:param rows: {}
"""


def test_legends_rules_and_used_formulas_are_kept():
    kept, rest = abridged(from_rst(DOCSTRING.format(r"Scaled by :math:`\alpha`."), None))
    for words in (r"y = \alpha x", "must be sorted", "- by length", "heads % groups", "Batch size"):
        assert words in kept
    assert "quick" not in kept and "It is new" not in kept
    assert "see mylib.other." in rest and "Note: It is new." in rest and ">>> mix(rows)" in rest
    assert "Mixes rows" not in kept + rest


def test_a_formula_that_no_text_uses_is_folded():
    kept, rest = abridged(from_rst(DOCSTRING.format("One above the highest row."), None))
    assert r"\alpha" not in kept and r"y = \alpha x" in rest


def test_see_above_keeps_all_that_works_on_any_page():
    kept, rest = abridged(from_rst(DOCSTRING.format("See above."), None))
    assert "It is *quick*" in kept and ".. note:: It is new." in kept
    assert rest.split() == "Image: rows.png Example: >>> mix(rows)".split()


def test_a_docstring_of_one_paragraph_is_not_abridged():
    assert abridged(from_rst("Gives this:\n\n.. math:: x + 1", None)) == ("", "")
