"""The kernels of ``tests/data/kernel_cases.cpp``, each with the dtypes that it really takes."""

import re
from pathlib import Path
from typing import NamedTuple

from kernel_generator.kernels import NAMESPACE
from sphinxext_opdocs.model import dtypes

#: The second tensor is named like an index, so that the row is about the first.
ARGUMENTS = {"x": "Tensor", "indices": "Tensor", "fast": "bool", "mode": "int"}
GROUPS = {"integers": dtypes.INTEGERS, "floats": dtypes.FLOATS, "complex": dtypes.COMPLEX}
GROUPS |= {
    "uint16/32/64": dtypes.WIDE_UNSIGNED,
    "float8": dtypes.FLOAT8,
    "all common": dtypes.COMMON,
}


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
