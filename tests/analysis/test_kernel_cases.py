"""Kernels that are written to mislead a reader, each with the dtypes that it really takes."""

import re
from pathlib import Path
from typing import NamedTuple

import pytest
from kernel_generator import batch
from kernel_generator.kernels import HEADER, NAMESPACE, Kernel
from readers import overloads_of, read_path
from sites import needs
from test_against_compiler import needs_compiler

from sphinxext_opdocs.model import dtypes

ARGUMENTS = {"x": "Tensor", "w": "Tensor", "fast": "bool", "mode": "int"}
GROUPS = {"integers": dtypes.INTEGERS, "floats": dtypes.FLOATS, "complex": dtypes.COMPLEX}
GROUPS |= {"uint16/32/64": dtypes.WIDE_UNSIGNED, "float8": dtypes.FLOAT8, "all common": dtypes.COMMON}


class Case(NamedTuple):
    name: str
    truth: set[str]
    may_be_unknown: bool
    code: str

    @property
    def source(self):
        schema = f"{self.name}({', '.join(f'{t} {name}' for name, t in ARGUMENTS.items())}) -> ()"
        return f"""namespace case_{self.name} {{\n{self.code}\n}}
        TORCH_LIBRARY_FRAGMENT({NAMESPACE}, m) {{
          m.def("{schema}");
          m.impl("{self.name}", torch::kCPU, &case_{self.name}::kernel);
        }}\n"""


def _case(name, listed, code):
    words = listed.removeprefix("partly: ").split(", ")
    truth = {dtype for word in words for dtype in GROUPS.get(word, [word])}
    return Case(name, truth, listed.startswith("partly: "), code)


TEXT = (Path(__file__).parents[1] / "data" / "kernel_cases.cpp").read_text()
MACROS, *PARTS = re.split(r"(?m)^// (\w+): (.*)\n", TEXT)
CASES = [_case(*PARTS[index : index + 3]) for index in range(0, len(PARTS), 3)]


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
