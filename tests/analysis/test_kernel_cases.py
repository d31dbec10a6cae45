"""Kernels that are written to mislead a reader, each with the dtypes that it really takes."""

import pytest
from kernel_generator import batch
from kernel_generator.cases import ARGUMENTS, CASES, MACROS
from kernel_generator.kernels import HEADER, NAMESPACE, Kernel
from readers import overloads_of, read_path
from sites import needs, needs_compiler

from sphinxext_opdocs.model import dtypes


@pytest.fixture(scope="module", params=["cpp", "h"])
def rows(request, tmp_path_factory):
    """Code in a header is read in another way, which all kernels share."""
    path = tmp_path_factory.mktemp("cases") / f"cases.{request.param}"
    path.write_text("".join([HEADER, MACROS, *(case.source for case in CASES)]))
    overloads = overloads_of(read_path("source", path, name=NAMESPACE))
    return {name: overload.availability[0] for name, overload in overloads.items()}


def test_no_cell_is_wrong_and_each_unknown_has_a_reason(rows):
    faults = []
    for case in CASES:
        row = rows[case.name]
        unknown = set(dtypes.MEASURED) - set(row.answered)
        wrong = (set(row.supported) - case.truth) | (set(row.unsupported) & case.truth)
        assert unknown == {dtype for reason in row.reasons for dtype in reason.dtypes}, case.name
        if wrong or (unknown and not case.may_be_unknown):
            faults.append(f"{case.name}: wrong {sorted(wrong)}, reasons {row.reasons}")
    assert not faults, "\n".join(faults)


@pytest.mark.slow
@needs("torch")
@needs_compiler
def test_the_listed_dtypes_are_those_of_the_compiled_kernels(tmp_path):
    kernels = [
        Kernel(case.name, ARGUMENTS, MACROS + case.source, hidden="", constructs=[])
        for case in CASES
    ]
    truth = batch.build(tmp_path, kernels).truth
    assert {name: set(truth[name]["x"]) for name in truth} == {c.name: c.truth for c in CASES}
