"""Dropping the questions and computed dtypes of a statement once nothing depends on them.

Each branch on a shape may compute dtypes of its own. Kept, they would double the sets each time.
"""

from __future__ import annotations

from collections.abc import Iterable

from sphinxext_opdocs.analysis.aten.aten_walk import AtenWalk
from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import Address, Closure, Element, Pointer
from sphinxext_opdocs.analysis.kernels.runs import Runs
from sphinxext_opdocs.analysis.kernels.values import Choice, Container, DtypeOf, Value


def after_statement(walk: AtenWalk, asked_before: int, computed_before: int) -> None:
    """The numbers say how many local questions and computed dtypes there were at its start."""
    paths, sets, frame = walk.paths, walk.sets, walk.frame
    questions = set(paths.local_questions[asked_before:]) - paths.doubts.keys()
    computed = {paths.dtype_variables[name] for name in list(paths.origins)[computed_before:]}
    unused = (questions | computed) & sets.variables_in(paths.alive)
    if not unused:
        return
    waiting = [runs for runs, _ in frame.returns]
    waiting += [runs for exits in frame.exits for runs in (exits.broken, exits.continued)]
    for runs in waiting:
        unused -= sets.variables_in(runs)
    values = [place.cell.value for one in walk.frames for place in one.variables.values()]
    unused -= _variables_behind(walk, [*values, *(value for _, value in frame.returns)])
    if unused:
        paths.forgets_exactly(unused)


def _variables_behind(walk: AtenWalk, values: Iterable[Value]) -> set[int]:
    found: set[int] = set()
    deciding: set[Runs] = set()
    seen: set[int] = set()
    waiting = list(values)
    while waiting:
        value = waiting.pop()
        if isinstance(value, DtypeOf):
            found.add(walk.paths.dtype_variables[value.argument])
        elif isinstance(value, (Pointer, Element)):
            waiting.append(value.dtype)
        elif isinstance(value, (Choice, Container, Address, Closure)) and id(value) not in seen:
            seen.add(id(value))
            if isinstance(value, Choice):
                deciding.update(runs for runs, _ in value.alternatives)
            waiting += _parts_of(value)
    return found.union(*map(walk.sets.variables_in, deciding))


def _parts_of(value: Choice | Container | Address | Closure) -> Iterable[Value]:
    if isinstance(value, Choice):
        return [alternative for _, alternative in value.alternatives]
    if isinstance(value, Container):
        return value.parts()
    places = value.captured.values() if isinstance(value, Closure) else [value.place]
    return [place.cell.value for place in places]
