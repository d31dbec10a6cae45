"""Which dtypes get a column, and what the grid says about its answers."""

import pytest

from sphinxext_opdocs.model import Amendment, Availability, UnknownReason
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


def test_the_legend_defines_others_only_where_that_column_is_shown():
    def notes(*supported):
        row = Availability("cpu", "stated", supported)
        return dtype_grid([DtypeRow("cpu", (), row)], is_matrix=False)["legend_notes"]

    assert notes("int8", "int4")[-1] == (
        "Others: which of uint16/32/64, float8, complex32, int4 are supported"
    )
    assert not any("Others" in note for note in notes("int8"))


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (
            Availability(
                "cpu",
                "measured",
                unsupported=("bool", "float16"),
                errors=(("bool", "no 'Bool' or int"), ("float16", "no 'Half' or int")),
            ),
            ["bool, float16: no. no '<dtype>' or int"],
        ),
        (
            Availability("cpu", "measured", note="No call.", errors=(("bool", "bad Bool"),)),
            ["bool, float16: unknown. No call.", "bool: unknown. bad Bool"],
        ),
        (
            Availability(
                "cuda",
                "declared",
                unsupported=("bool",),
                origin="f.cu:1",
                reasons=(UnknownReason("unknown-name", "g", "f.cu:3", ("float16",)),),
            ),
            [
                "bool: no. Ruled out by f.cu:1.",
                "float16: unknown. f.cu:3: The name 'g' is not known.",
            ],
        ),
        (
            Availability(
                "cpu",
                "measured",
                ("float16",),
                ("bool",),
                amendments=(Amendment("stated", "cpu.csv", ("bool",)),),
            ),
            ["bool: no. Stated in cpu.csv."],
        ),
        (
            Availability("cpu", "registered", unsupported=("bool", "float16"), no_kernel=True),
            ["bool, float16: no. There is no dense kernel for cpu."],
        ),
        (
            Availability("npu", "stated", ("bool",), origin="npu.csv"),
            ["float16: unknown. Not settled by npu.csv."],
        ),
        (Availability("cpu", "measured", ("bool", "float16"), ("int8",)), []),
    ],
)
def test_a_matrix_has_a_reason_for_all_but_the_yeses(row, expected):
    grid = dtype_grid([DtypeRow(row.device, ("f",), row, ("bool", "float16"))], is_matrix=True)
    assert grid["rows"][0]["reasons"] == expected
