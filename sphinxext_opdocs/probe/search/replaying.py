"""Making working calls of recorded ones, which lack whatever may have been private."""

from __future__ import annotations

import contextlib
import mmap
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import combinations, islice
from typing import Any

from sphinxext_opdocs.probe.recording.call_data import CallData
from sphinxext_opdocs.probe.running import recipes, safety
from sphinxext_opdocs.probe.running.recipes import STAND_IN, DictValue, Recipe, TensorSpec
from sphinxext_opdocs.probe.running.trials import Trials

#: What is tried in a tensor whose values were left out.
_FILLS = ("varied", "signed", "steps", "zeros")
_MAX_CHOICES_OF_STRINGS = 32
_CODE_FILE = re.compile(r"\.(py|pyd|dll|dylib|so[.\d]*)$")


def working_calls(trials: Trials) -> list[Recipe]:
    """A recipe for each recorded call that is safe to make, and that still runs."""
    found = []
    for call in trials.job.calls:
        if not safety.may_replay(trials.job, call):
            continue
        choices = _with_stand_ins(trials, to_recipe(call, trials))
        for recipe in islice(choices, _MAX_CHOICES_OF_STRINGS):
            filled = _with_best_fill(trials, recipe)
            if filled is not None:
                found.append(filled)
                break
    return found


def to_recipe(call: CallData, trials: Trials) -> Recipe:
    """The recipe of a recorded call. It lacks the ``out=`` tensors, which each trial makes anew."""
    recipe = {name: recipes.from_record(value) for name, value in call.items()}
    return {name: value for name, value in recipe.items() if name not in trials.outs}


def _with_stand_ins(trials: Trials, recipe: Recipe) -> Iterator[Recipe]:
    """Versions of the call with stand-ins for its unknown strings: first for all, last for none.

    A word that the library's code does not have may be a user's name or a file's. So it is passed,
    and published, only if the call does not run without it.
    """
    knows = cache(partial(is_known, trials))
    unknown = [name for name, value in recipe.items() if not all(map(knows, _words_in(value)))]
    for count in reversed(range(len(unknown) + 1)):
        for replaced in combinations(unknown, count):
            yield recipe | {name: _stand_in_for(recipe[name], knows) for name in replaced}


def _words_in(value: Any) -> list[str]:
    """The strings of an argument, however deep in lists and dicts they are."""
    if type(value) is tuple or isinstance(value, DictValue):
        return [word for part in value for word in _words_in(part)]
    return [value] if isinstance(value, str) else []


def _stand_in_for(value: Any, knows: Callable[[str], bool]) -> Any:
    """One argument with a stand-in for each unknown string."""
    if isinstance(value, DictValue):
        keys, values = (_stand_in_for(part, knows) for part in value)
        return DictValue(recipes.distinct_keys(keys), values)
    if type(value) is tuple:
        return tuple(_stand_in_for(item, knows) for item in value)
    return STAND_IN if isinstance(value, str) and not knows(value) else value


def is_known(trials: Trials, word: str) -> bool:
    """Whether *word* is a stand-in, or a string of the library's own code."""
    if not word or recipes.is_stand_in(word):
        return True
    # Searching a large library may take too long. As a trial, it then fails like a call that hangs.
    return trials.run(partial(_is_in_code, trials.code_files, word)) is True


def _is_in_code(files: Iterable[str], word: str) -> bool:
    """Whether a string literal ends with *word* in one of the Python files or shared libraries."""
    literals = [f"{word}'".encode(), f'{word}"'.encode(), f"{word}\0".encode()]
    for file in filter(_CODE_FILE.search, files):
        with (
            contextlib.suppress(OSError, ValueError),  # The file is gone, or it is empty.
            open(file, "rb") as stream,
            mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as code,
        ):
            if any(code.find(literal) >= 0 for literal in literals):
                return True
    return False


def _with_best_fill(trials: Trials, recipe: Recipe) -> Recipe | None:
    """Make up the elements that the recording left out, so that the call does the most work.

    Return None if no fill makes the call run.
    """
    best = None
    for fill in _FILLS:
        refill = partial(_refilled, fill=fill)
        filled = {name: recipes.mapped(value, refill) for name, value in recipe.items()}
        outcome = trials.attempt(filled)
        if outcome.status == "ran" and (best is None or outcome.work > trials.attempt(best).work):
            best = filled
        if outcome.has_full_work or outcome.status == "hung":
            break
    return best


def _refilled(value: Any, fill: str) -> Any:
    lacks_values = isinstance(value, TensorSpec) and isinstance(value.fill, str)
    return value._replace(fill=fill) if lacks_values else value
