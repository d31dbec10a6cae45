"""CMake's syntax: commands, the blocks that they form, and the expansion of their arguments."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

#: Stands for the value of a variable that is not known. No path or name with it is used.
UNKNOWN = "\N{REPLACEMENT CHARACTER}"
_LONGEST_VALUE = 500_000
_TOKEN = re.compile(
    r"#\[(?P<level>=*)\[.*?\](?P=level)\]|#[^\n]*"
    r'|(?P<word>"(?:\\.|[^"\\])*"|[()]|(?:\\.|[^\s()#"\\])(?:\\.|"[^"\n]*"|[^\s()#"\\])*)',
    re.DOTALL,
)
_INNERMOST_VARIABLE = re.compile(r"\$(ENV)?\{([^${}]*)\}")
_BUILD_INTERFACE = re.compile(r"\$<BUILD_INTERFACE:([^<>]*)>")
_BLOCKS = ("if", "foreach", "while", "function", "macro")


@dataclass
class Command:
    name: str
    #: The arguments as they are written, with their quotes.
    words: list[str]
    #: For a command that opens a block, the commands up to its end.
    body: list[Command] = field(default_factory=list)


def parse(text: str) -> list[Command]:
    """The top-level commands of a file."""
    open_blocks: list[list[Command]] = [[]]
    for command in _commands(text):
        if command.name.removeprefix("end") in _BLOCKS and command.name not in _BLOCKS:
            if len(open_blocks) > 1:
                open_blocks.pop()
            continue
        open_blocks[-1].append(command)
        if command.name in _BLOCKS:
            open_blocks.append(command.body)
    return open_blocks[0]


def _commands(text: str) -> Iterator[Command]:
    command, depth = Command("", []), 0
    for word in filter(None, (token["word"] for token in _TOKEN.finditer(text))):
        if word == "(":
            depth += 1
        elif word == ")":
            if depth == 1:
                yield command
            depth = max(depth - 1, 0)
        elif depth:
            command.words.append(word)
        else:
            command = Command(word.lower(), [])


def expanded(words: list[str], variables: Mapping[str, str]) -> list[str]:
    """The items of *words* with their variables filled in. Quoted lists are split too."""

    def value(reference: re.Match[str]) -> str:
        text = UNKNOWN if reference[1] else variables.get(reference[2], UNKNOWN)
        return text if len(text) < _LONGEST_VALUE else UNKNOWN

    items = []
    for word in words:
        text = word[1:-1] if word.startswith('"') else word
        for _ in range(text.count("{")):  # a variable's name may hold another variable
            text = _INNERMOST_VARIABLE.sub(value, text)
        items += _BUILD_INTERFACE.sub(r"\1", text).split(";")
    return [item for item in items if item]


def by_keyword(arguments: list[str], keywords: list[str]) -> dict[str, list[str]]:
    """The arguments after each keyword that is there. Those before any have the empty key."""
    groups: dict[str, list[str]] = {"": []}
    group = groups[""]
    for argument in arguments:
        if argument in keywords:
            group = groups.setdefault(argument, [])
        else:
            group.append(argument)
    return groups
