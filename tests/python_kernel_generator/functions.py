"""Filling in the templates. The same seed gives the same kernels."""

from __future__ import annotations

import itertools
import random
import re
from dataclasses import dataclass

from python_kernel_generator.constructs import DTYPES, TEMPLATES

_SLOT = re.compile(r"<([a-z]+)(:\d)?>")
#: From this depth on, only templates without slots of these kinds are chosen.
_MAX_DEPTH = 3
_NESTING = re.compile(r"<(block|condition|value)>")
_HEADER = """\
import collections, contextlib, dataclasses, enum, functools, os

import torch
import torch.nn.functional as F

import {namespace}_hidden as hidden
from . import utils
from .utils import need

library = torch.library.Library("{namespace}", "FRAGMENT")
"""
_KERNEL = """\
def {name}(x, other, flag, mode):
    t = x
    y = x if other is None else other
    <block>
    <block>
    return t
library.define("{name}(Tensor x, Tensor{mark} other, bool flag, int mode) -> Tensor")
library.impl("{name}", {name}, "CPU")
"""


@dataclass(frozen=True)
class Kernel:
    name: str
    #: A module of its own, and what it needs of the module that the reader is not given.
    source: str
    hidden: str
    is_other_optional: bool
    constructs: tuple[str, ...] = ()


def generate(seed: int, count: int, namespace: str) -> list[Kernel]:
    names = (f"n{number}" for number in itertools.count())
    return [
        _Writer(random.Random(f"{seed} {number}"), names, namespace).kernel(f"kernel_{number}")
        for number in range(count)
    ]


class _Writer:
    def __init__(self, chance: random.Random, names, namespace: str) -> None:
        self._chance = chance
        self._names = names
        self._namespace = namespace
        self._top: list[str] = []
        self._hidden: list[str] = []

    def kernel(self, name: str) -> Kernel:
        is_optional = self._chance.random() < 0.5
        function = self._filled(_KERNEL.format(name=name, mark="?" * is_optional), 0)
        source = "\n".join([_HEADER.format(namespace=self._namespace), *self._top, function])
        return Kernel(name, source, "\n".join(self._hidden), is_optional)

    def _filled(self, template: str, depth: int) -> str:
        repeated: dict[str, str] = {}

        def fill(slot: re.Match[str]) -> str:
            if not slot[2] or slot[0] not in repeated:
                repeated[slot[0]] = self._one(slot[1], depth + 1)
            line = template[: slot.start()].rpartition("\n")[2]
            indent = line[: len(line) - len(line.lstrip())]
            return repeated[slot[0]].replace("\n", f"\n{indent}")

        hidden, _, rest = _SLOT.sub(fill, template).rpartition("===\n")
        top, _, code = rest.rpartition("---\n")
        self._hidden += [hidden] if hidden else []
        self._top += [top] if top else []
        return code

    def _one(self, kind: str, depth: int) -> str:
        if kind in ("name", "namespace"):
            return next(self._names) if kind == "name" else self._namespace
        if kind == "dtype":
            return f"torch.{self._chance.choice(DTYPES)}"
        if kind == "block":
            count = self._chance.choice([1, 1, 2])
            return "\n".join(self._one("statement", depth) for _ in range(count))
        templates = TEMPLATES[kind]
        if depth > _MAX_DEPTH:
            templates = [one for one in templates if not _NESTING.search(one)]
        return self._filled(self._chance.choice(templates), depth)
