"""Holding the rows that the kind ``source`` declares against what the compiled kernels do."""

from __future__ import annotations

import contextlib
import io
from dataclasses import dataclass

from readers import overloads_of, read_path

from kernel_generator.batch import SOURCE, Batch
from kernel_generator.kernels import NAMESPACE, Kernel
from sphinxext_opdocs.model import Availability, dtypes


@dataclass(frozen=True)
class Verdict:
    kernel: Kernel
    #: The argument that the row is about.
    argument: str
    #: The dtypes that this argument really takes.
    takes: list[str]
    #: The dtypes that the row leaves unknown.
    unknown: list[str]
    #: A sentence for each wrong cell.
    wrong: list[str]

    def __str__(self) -> str:
        lines = [
            f"{self.kernel.name}: {self.argument} takes {dtypes.in_brief(self.takes) or 'nothing'}"
        ]
        lines += [f"  WRONG: {sentence}" for sentence in self.wrong]
        if self.unknown:
            lines.append(f"  unknown: {dtypes.in_brief(self.unknown)}")
        lines.append(f"  constructs: {', '.join(self.kernel.constructs)}")
        lines.append(self.kernel.source)
        if self.kernel.hidden:
            lines.append(f"// Hidden from the reader:\n{self.kernel.hidden}")
        return "\n".join(lines)


@dataclass(frozen=True)
class Score:
    """The cells are those of the rows. Only ``wrong`` counts the other arguments' as well."""

    cells: int
    answered: int
    yeses: int
    yeses_answered: int
    wrong: int

    def __str__(self) -> str:
        return (
            f"{self.wrong} wrong cells. "
            f"Answered: {self.answered} of {self.cells} cells ({self.answered / self.cells:.1%}), "
            f"{self.yeses_answered} of {self.yeses} true yeses "
            f"({self.yeses_answered / max(self.yeses, 1):.1%})."
        )


def verdicts(batch: Batch) -> list[Verdict]:
    # The reader prints its progress, for a parent process that is not there.
    with contextlib.redirect_stdout(io.StringIO()):
        overloads = overloads_of(read_path("source", batch.folder / SOURCE, name=NAMESPACE))
    found = []
    for kernel in batch.kernels:
        rows = [row for row in overloads[kernel.name].availability if row.device == "cpu"]
        row = rows[0] if rows else Availability("cpu", "declared")
        found.append(judge(kernel, row, batch.truth[kernel.name]))
    return found


def judge(kernel: Kernel, row: Availability, truth: dict[str, list[str]]) -> Verdict:
    main, *followers = row.varied or [next(iter(truth))]
    claims = [(name, row.supported) for name in (main, *followers)] + list(row.arguments)
    wrong = [
        f"{name} is said to take {dtype}, but every such call raises"
        for name, taken in claims
        for dtype in taken
        if dtype in dtypes.MEASURED and dtype not in truth[name]
    ]
    wrong += [
        f"{main} is said to refuse {dtype}, but such a call runs"
        for dtype in row.unsupported
        if dtype in truth[main]
    ]
    unknown = [dtype for dtype in dtypes.MEASURED if dtype not in row.answered]
    return Verdict(kernel, main, truth[main], unknown, wrong)


def score(found: list[Verdict]) -> Score:
    cells = len(found) * len(dtypes.MEASURED)
    return Score(
        cells=cells,
        answered=cells - sum(len(verdict.unknown) for verdict in found),
        yeses=sum(len(verdict.takes) for verdict in found),
        yeses_answered=sum(len(set(verdict.takes) - set(verdict.unknown)) for verdict in found),
        wrong=sum(len(verdict.wrong) for verdict in found),
    )
