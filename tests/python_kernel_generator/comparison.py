"""Calling each kernel with torch in every dtype, and judging the row that is read from it."""

from __future__ import annotations

import contextlib
import importlib
import io
import itertools
import sys
import warnings
from dataclasses import replace
from pathlib import Path

import torch
from kernel_generator.comparison import Verdict, judge
from readers import overloads_of, read_path

from python_kernel_generator.constructs import MODULES
from python_kernel_generator.functions import Kernel, generate
from sphinxext_opdocs.model import Requirement, dtypes

_SIZES = (2, 4)
_MODES = (0, 1, 2, -1)


def verdicts(folder: Path, seed: int, count: int) -> list[Verdict]:
    """A seed can be used once in a process, since its operators stay registered."""
    package = f"generated_{seed}"
    kernels = generate(seed, count, package)
    files = {**MODULES, "__init__.py": "", **{f"{one.name}.py": one.source for one in kernels}}
    for name, text in files.items():
        (folder / package / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / package / name).write_text(text)
    hidden = "\n".join(["import torch", *(kernel.hidden for kernel in kernels)])
    (folder / f"{package}_hidden.py").write_text(hidden)

    # The reader prints its progress, for a parent process that is not there.
    with contextlib.redirect_stdout(io.StringIO()):
        library = read_path("source", *(folder / package / name for name in files), name=package)
    overloads = overloads_of(library)
    found = []
    sys.path.insert(0, str(folder))
    try:
        for kernel in kernels:
            [row] = overloads[kernel.name].availability
            module = importlib.import_module(f"{package}.{kernel.name}")
            truth, broken = _called(kernel, vars(module), row.requirements)
            verdict = judge(kernel, row, truth)
            found.append(replace(verdict, wrong=verdict.wrong + broken))
    finally:
        sys.path.remove(str(folder))
    return found


def _called(
    kernel: Kernel, names: dict, requirements: tuple[Requirement, ...]
) -> tuple[dict[str, list[str]], list[str]]:
    """The dtypes that each tensor takes, and the requirements that a working call does not meet."""
    truth: dict[str, list[str]] = {"x": [], "other": []}
    broken = set()
    others = [*dtypes.MEASURED, *[None] * kernel.is_other_optional]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for own, other in itertools.product(dtypes.MEASURED, others):
            for size, flag, mode in itertools.product(_SIZES, (True, False), _MODES):
                given = {
                    "x": _ones(size, own),
                    "other": _ones(size, other),
                    "flag": flag,
                    "mode": mode,
                }
                try:
                    names[kernel.name](**given)
                except Exception:
                    continue
                truth["x"].append(own)
                truth["other"].append(other)
                broken.update(
                    one.condition for one in requirements if _is_broken(one, names, given)
                )
                break
    truth = {
        name: [one for one in dtypes.MEASURED if one in taken] for name, taken in truth.items()
    }
    return truth, [f"a call runs without {condition}" for condition in sorted(broken)]


def _ones(size: int, dtype: str | None) -> torch.Tensor | None:
    return torch.ones(size, size, dtype=getattr(torch, dtype)) if dtype else None


def _is_broken(requirement: Requirement, names: dict, given: dict) -> bool:
    value = given.get(requirement.if_argument)
    states = {
        "given": value is not None,
        "absent": value is None,
        "true": value is True,
        "false": value is False,
    }
    if not states.get(requirement.if_state, True):
        return False
    try:
        return not eval(requirement.condition, {**names, **given})
    except NameError:
        return False  # it has a name of another module
    except Exception:
        return True
