"""Which dtypes get a column."""

from sphinxext_opdocs.model import Availability, UnknownReason
from sphinxext_opdocs.render.views.dtype_grid import dtype_grid
from sphinxext_opdocs.render.views.dtype_rows import DtypeRow


def test_a_row_of_noes_also_shows_the_dtypes_that_get_past_the_checks():
    reason = UnknownReason("unknown-call", "launch", "f.cu:3", ("float16", "uint16"))
    row = Availability("cuda", "declared", (), ("bool", "uint32"), reasons=(reason,))
    grid = dtype_grid([DtypeRow("cuda", (), row)], is_matrix=False)
    assert grid["dtypes"] == ("bool", "float16")
    *common, others = grid["rows"][0]["answers"]
    assert common == ["no", "unknown"]
    assert others.startswith("no: uint32; unknown: uint16")
