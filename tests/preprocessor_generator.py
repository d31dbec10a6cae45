"""Seeded inputs for the C++ preprocessor, and a comparison of our tokens with those of gcc -E.

A *closed* program decides all its conditions itself. An *open* one also tests macros that the build
sets. We read it once, and gcc once for each setting of those macros.
"""

from __future__ import annotations

import itertools
import random
import re
import subprocess
from pathlib import Path
from typing import Literal, NamedTuple

from sphinxext_opdocs.analysis.cpp.cpp_files import CppFiles
from sphinxext_opdocs.analysis.cpp.outline import Span
from sphinxext_opdocs.analysis.cpp.tokens import Token
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.memo import Memo

#: Each macro keeps its parameters when it is redefined, so that most calls are valid.
PARAMETERS = {
    "OBJ": None,
    "alias": None,
    "TEXT": None,
    "NONE": [],
    "ONE": ["a"],
    "wrap": ["a"],
    "TWO": ["a", "b"],
    "ANY": ["..."],
    "MORE": ["a", "..."],
    "NAMED": ["a", "rest..."],
}
NUMBERS = ("N0", "N1", "N2")
#: The values that the build may give each open macro. None leaves it undefined.
OPEN_MACROS = {"OPEN_A": (None, "0", "2"), "OPEN_B": (None, "1")}
WORDS = ("x", "y", "O", "BJ", "NE", "7", "42")
PUNCTUATION = ("+", "-", "*", "<", "::", "==", ">=", "&")
LITERALS = ('"s"', r'"a\"b\\"', '"/* no */"', '"// no"', '"OBJ, )"', "'\"'", "','", '"a\\\nb"')
GAPS = (*[" "] * 12, "  ", "\t", "/**/", " /* ' \" */ ", " \\\n", " \\ \n ", "/* a\n b */")
LINE_ENDS = (*[""] * 8, " // a /* b", " /* c */", " // it's \\\n gone", ' /* "\n */')
INTEGERS = ("0", "1", "2", "3", "7", "010", "0x1F", "0b11", "2u", "5L", "1ULL", "'a'", "1'000")
BINARY = ("+", "-", "*", "&", "|", "^", "<", "<=", ">", ">=", "==", "!=", "&&", "||", "and", "or")
PRELUDE = """
#define STR_(...) #__VA_ARGS__
#define STR(...) STR_(__VA_ARGS__)
#define CAT_(a, b) a##b
#define CAT(a, b) CAT_(a, b)
#define LEAST(a, b) ((a) < (b) ? (a) : (b))
#define FIXED 2
"""
_PIECE = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)'|\w+|\S""")
_GUARDS_FOLLOW = "guards_follow"


class Generator:
    def __init__(self, seed: int, *, is_open: bool) -> None:
        self._random = random.Random(seed)
        self._is_open = is_open
        self._files: dict[str, str] = {}
        #: The headers that are complete. Those with code can only be included in a function.
        self._headers: dict[bool, list[str]] = {False: [], True: []}

    def program(self) -> dict[str, str]:
        """The text of each file. ``main.cpp`` is the one to compile."""
        undefined = "".join(f"#undef {name}\n" for name in (*PARAMETERS, *NUMBERS))
        first = "".join(self._define(name) for name in PARAMETERS if self._chance(0.8))
        functions = (
            f"{self._lines(1, has_code=False)}void f() {{\n{self._lines(0, has_code=True)}}}\n"
            for _ in range(2)
        )
        self._files["main.cpp"] = PRELUDE + undefined + first + "".join(functions)
        return self._files

    def _chance(self, probability: float) -> bool:
        return self._random.random() < probability

    def _joined(self, parts: list[str]) -> str:
        text = ""
        for part in parts:
            may_touch = not text or text[-1] in "(,)" or part[:1] in "(,)"
            text += part if may_touch and self._chance(0.6) else self._random.choice(GAPS) + part
        return text

    def _directive(self, text: str) -> str:
        start = self._random.choice([*["#"] * 6, "  # ", "/* c */ #", "#/**/", "#\\\n"])
        return f"{start}{text}{self._random.choice(LINE_ENDS)}\n"

    def _lines(self, depth: int, *, has_code: bool) -> str:
        lines = []
        for _ in range(self._random.randint(1, 5 - depth)):
            kind = self._random.random()
            if kind < 0.2 and depth < 3:
                lines.append(self._conditional(depth, has_code=has_code))
            elif kind < 0.3 and depth < 3:
                lines.append(self._include(depth, has_code=has_code))
            elif kind < 0.35:
                name = self._random.choice([*PARAMETERS, *NUMBERS])
                lines.append(self._directive(f"undef {name}"))
            elif kind < 0.55 or not has_code:
                lines.append(self._define(self._random.choice([*PARAMETERS, *NUMBERS])))
            elif kind < 0.62:
                lines.append(self._call_with_conditional())
            else:
                lines.append(f"{self._text([], 0)} ;{self._random.choice(LINE_ENDS)}\n")
        return "".join(lines)

    def _conditional(self, depth: int, *, has_code: bool) -> str:
        heads = [self._test(), *(f"elif {self._condition(1)}" for _ in range(self._few()))]
        if self._chance(0.5):
            heads.append("else")
        branches = (self._directive(h) + self._lines(depth + 1, has_code=has_code) for h in heads)
        return "".join(branches) + self._directive("endif")

    def _call_with_conditional(self) -> str:
        """A call of which an ``#if`` chooses an argument, or the macro."""
        test = self._test()
        if self._chance(0.3):
            return f"#{test}\nONE(\n#else\nSTR(x\n#endif\n{self._text([], 2)}) ;\n"
        name = self._random.choice(["ANY", "MORE", "STR"])
        return (
            f"{name}(x\n#{test}\n, {self._text([], 2)}\n#else\n{self._text([], 2)}\n#endif\n) ;\n"
        )

    def _few(self) -> int:
        return self._random.choice([0, 0, 0, 1, 1, 3])

    def _include(self, depth: int, *, has_code: bool) -> str:
        known = self._headers[has_code]
        if not known or self._chance(0.5):
            text = self._lines(depth + 1, has_code=has_code)
            name = f"h{len(self._files)}"
            guarded = f"#ifndef {name}_H\n#define {name}_H\n{text}#endif\n"
            # gcc takes two files with the same text for one, so each names itself.
            once = [] if has_code else [guarded, f"#pragma once // {name}\n{text}"]
            self._files[f"{name}.h"] = self._random.choice([text, *once])
            known.append(f"{name}.h")
            return self._directive(f'include "{name}.h"')
        return self._directive(f'include "{self._random.choice(known)}"')

    def _test(self) -> str:
        if self._chance(0.3):
            return f"{self._random.choice(['ifdef', 'ifndef'])} {self._tested_name()}"
        return f"if {self._condition(0)}"

    def _tested_name(self) -> str:
        # A guard is evaluated at the end of the file, so its macros must not change on the way.
        return self._random.choice([*OPEN_MACROS, "FIXED"] if self._is_open else NUMBERS)

    def _condition(self, depth: int, *, has_macros: bool = True) -> str:
        def operand() -> str:
            return self._condition(depth + 1, has_macros=has_macros)

        choose = self._random.choice
        if depth > (1 if self._is_open else 3) or self._chance(0.2):
            name = self._tested_name()
            with_macro = [name, name, f"defined({name})", f"defined {name}", f"LEAST({name}, 1)"]
            uses_macro = has_macros and self._chance(0.8 if self._is_open else 0.4)
            return choose(with_macro if uses_macro else INTEGERS)
        kind = self._random.random()
        if kind < 0.5:
            return f"{operand()} {choose(BINARY)} {operand()}"
        if kind < 0.65:
            return f"{choose(['!', '~', '- ', '+ ', 'not '])}{operand()}"
        if kind < 0.8:
            return f"(({operand()}) {choose(['/ 2', '/ -3', '% 3', '% -2', '<< 2', '>> 1'])})"
        if kind < 0.9:
            return f"({operand()} ? {operand()} : {operand()})"
        return f"({operand()})"

    def _define(self, name: str) -> str:
        if name in NUMBERS:
            return self._directive(f"define {name} {self._condition(2, has_macros=False)}")
        parameters = PARAMETERS[name]
        head = name if parameters is None else f"{name}({', '.join(parameters)})"
        names = [found.removesuffix("...") or "__VA_ARGS__" for found in parameters or ()]
        body = "" if self._chance(0.1) else self._text(names, 1)
        return self._directive(f"define {head} {body}")

    def _text(self, parameters: list[str], depth: int) -> str:
        count = self._random.randint(1, max(1, 4 - depth))
        return self._joined([self._item(parameters, depth) for _ in range(count)])

    def _item(self, parameters: list[str], depth: int) -> str:
        choose = self._random.choice
        kind = self._random.random()
        if parameters and kind < 0.5:
            return self._use_of_parameter(parameters, depth)
        if kind < 0.75 and depth < 3:
            return self._call(parameters, depth)
        return choose(
            choose([WORDS, PUNCTUATION, LITERALS, list(PARAMETERS), ["wr\\\nap", "(x, y)"]])
        )

    def _use_of_parameter(self, parameters: list[str], depth: int) -> str:
        choose = self._random.choice
        name = choose(parameters)
        forms = [name] * 8 + [f"#{name}", f"# {name}", f"{name}(x)"]
        if self._chance(0.3):
            forms += [f"{name}##{choose(parameters)}", f"O ## {name}", f"{name}##NE"]
        if "__VA_ARGS__" in parameters and depth == 1:
            forms += [f"__VA_OPT__({self._text(parameters, 2)})", f"__VA_OPT__(, {name})"]
            forms += ["(x, ##__VA_ARGS__)", "y ## __VA_OPT__(z)"]
        return choose(forms)

    def _call(self, parameters: list[str], depth: int) -> str:
        choose = self._random.choice
        if self._chance(0.1):
            return f"CAT({choose(['O', 'x', ''])}, {choose(['BJ', 'NE', '7', ''])})"
        name = choose([*PARAMETERS, "STR", "STR"])
        declared = PARAMETERS.get(name, ["..."])
        if declared is None:
            return name
        count = len(declared)
        if declared and declared[-1].endswith("..."):
            count += self._random.randint(-1, 1)
        parts = [name, "("]
        for position in range(count):
            parts += [","] if position else []
            parts += [] if self._chance(0.15) else [self._text(parameters, depth + 1)]
        return self._joined([*parts, ")"])


class Outcome(NamedTuple):
    #: gcc refuses some programs, for example for a ``##`` that gives no token.
    #: "other spaces" is a difference only in the spaces inside a string, which ``#`` made.
    verdict: Literal["same", "other spaces", "different", "invalid", "past a limit"]
    token_count: int = 0
    detail: str = ""


def compare(seed: int, folder: Path) -> Outcome:
    """Generate a program in *folder* and compare. Odd seeds give open programs."""
    is_open = seed % 2 == 1
    folder.mkdir()
    for name, text in Generator(seed, is_open=is_open).program().items():
        (folder / name).write_text(text)
    try:
        ours = _our_tokens(folder / "main.cpp")
    except OpdocsError as error:
        return Outcome("past a limit", detail=str(error))

    guards = list(dict.fromkeys(guard for token in ours for guard in token.guards))
    settings = itertools.product(*OPEN_MACROS.values()) if is_open else [()]
    outputs = {values: _run_gcc(folder, guards, values) for values in settings}
    token_count = 0
    with_other_spaces = None
    for values, output in outputs.items():
        if output is None:
            continue
        if guards and not is_open:
            return Outcome("different", detail=f"seed {seed}: {guards} stayed open")
        code, _, numbers = output.partition(_GUARDS_FOLLOW)
        holding = {guards[int(number)] for number in numbers.split()}
        compiled = " ".join(token.text for token in ours if holding.issuperset(token.guards))
        expected, found = _PIECE.findall(code), _PIECE.findall(compiled)
        if expected != found:
            detail = f"seed {seed} {values}: {_show(expected, found)}"
            if _without_spaces(expected) != _without_spaces(found):
                return Outcome("different", detail=detail)
            with_other_spaces = Outcome("other spaces", detail=detail)
        token_count += len(expected)
    if not token_count:
        return Outcome("invalid")
    return with_other_spaces or Outcome("same", token_count)


def _without_spaces(pieces: list[str]) -> list[str]:
    return [piece.replace(" ", "") for piece in pieces]


def _our_tokens(main: Path) -> list[Token]:
    project = CppFiles([main], {}, Memo())
    ends = project.outline(str(main)).ends
    tokens = []
    for start, end in itertools.pairwise(ends):
        tokens += project.tokens(Span(str(main), start.position, end.position, start.line))
    return tokens


def _run_gcc(folder: Path, guards: list[str], values: tuple[str | None, ...]) -> str | None:
    """gcc's output, and behind it the number of each of our guards that gcc finds true."""
    tests = "".join(f"#if {guard}\n{number}\n#endif\n" for number, guard in enumerate(guards))
    pairs = zip(OPEN_MACROS, values, strict=False)
    defines = [f"-D{name}={value}" for name, value in pairs if value is not None]
    done = subprocess.run(
        ["gcc", "-E", "-P", "-w", "-nostdinc", "-x", "c++", "-std=gnu++20", *defines, "-"],
        input=f'#include "main.cpp"\n{_GUARDS_FOLLOW}\n{tests}',
        cwd=folder,
        capture_output=True,
        text=True,
        check=False,
    )
    return None if done.returncode else done.stdout


def _show(expected: list[str], found: list[str]) -> str:
    pairs = enumerate(itertools.zip_longest(expected, found))
    first = next(index for index, (theirs, ours) in pairs if theirs != ours)
    around = slice(max(first - 3, 0), first + 5)
    return f"gcc has {' '.join(expected[around])}\n  and we have {' '.join(found[around])}"
