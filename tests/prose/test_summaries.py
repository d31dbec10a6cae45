import pytest

from sphinxext_opdocs.prose.summaries import first_sentence


@pytest.mark.parametrize(
    ("text", "summary"),
    [
        ("Adds, e.g. twice. Then stops.", "Adds, e.g. twice."),
        ("**When** ``flat`` **is** ``False``:\n\nReturns indices.", "Returns indices."),
        ("**When flat is False (default)**:\n\nReturns indices.", "Returns indices."),
        ("Example:\n\n>>> f(x)\n\nPools.", "Pools."),
        ("pool(x, size=2) -> Tensor\n\nPools.", "Pools."),
        ("Applies the function:\n\n.. math:: y = x^2", "Applies the function: :math:`y = x^2`"),
        ("Does the same as::\n\n    x.add(1)", "Does the same as: ``x.add(1)``"),
        ("Takes one of:\n\n- rows\n- columns", "Takes one of: rows; columns."),
        ("Sorts the rows as follows:\n\n>>> f(x)\n>>> g(x)", "Sorts the rows."),
    ],
)
def test_a_summary_stands_alone(text, summary):
    assert first_sentence(text) == summary
