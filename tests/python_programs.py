"""A seeded generator of small Python packages that define operators in roundabout ways.

A program is a random nest of statements that change a few shared variables, and of definitions
whose names and schemas are built from them. It imports ``outside``, a module that the reader is not
given, for whatever only run time can know.
"""

import random
import textwrap

NAMESPACE = "generated_ns"
OUTSIDE = """
import functools, random
coin = random.Random()
def flag(): return coin.random() < 0.5
def word(): return coin.choice(["u", "v"])
def words(): return ["u", "v"][: coin.randrange(3)]
def fail():
    if flag(): raise ValueError
def change(held):
    if isinstance(held, list): held.insert(0, "w%d" % len(held))
    else: held["w%d" % len(held)] = "int"
def call(function, *arguments): return function(*arguments)
def renaming(function):
    function.__name__ += "_r"
    return function
"""
STATE = f"""
import torch
import outside
NS = "{NAMESPACE}"
lib = torch.library.Library(NS, "FRAGMENT")
names = ["a", "b", "c"]
table = {{"p": "int", "q": "float"}}
setting = "s"
def remember(function):
    table[function.__name__] = "bool"
    return function
def configure(value):
    global setting
    setting = value
"""
HEADER = """
import contextlib, dataclasses, functools, inspect, itertools
from typing import List, Optional
import torch
import outside
from . import state
{state_import}
text, count, on, alias = "t", 0, False, names
"""
STATE_IMPORTS = (
    "from .state import *",
    "from .state import NS, lib, names, table, remember, configure",
    "from .relay import *",
    "if outside.flag():\n    from .relay import *\nelse:\n    from .state import *",
    "try:\n    from .state import *\nexcept ImportError:\n    raise",
)

# In a template, «w» is an expression for a word, «c» a condition, «s» a sequence of words, «b» a
# block, «l» a block in a loop, «d» a definition, and «n» a number that no other template has.
WORDS = (
    *(
        "text",
        "state.setting",
        "str(count)",
        "names[0]",
        "names[-1]",
        "alias[-1]",
        "'_'.join(names)",
    ),
    *("''.join(table)", "f'{count:02d}'", "text.upper()", "text[::-1]", "'%s%d' % (text, count)"),
    *("'{}x'.format(text)", "table.get('q', 'none')", "str(len(names))", "(text if on else 'off')"),
    *("''.join(sorted(names, reverse=True))", "''.join(n[0] for n in names if n != 'b')"),
    *("(on and 'yes' or 'no')", "max(names)", "''.join(map(str.upper, names))"),
)
CONDITIONS = (
    *("on", "not on", "count > 1", "count % 2 == 0", "'b' in names", "'q' not in table", "table"),
    *("text == 't'", "len(names) == 3", "0 < count < 3", "on or count", "alias is names"),
    *("any(n == 'a' for n in names)", "text.startswith('t')", "outside.flag()", "outside.flag()"),
)
SEQUENCES = (
    *(
        "list(names)",
        "tuple(table)",
        "sorted(table)",
        "names[1:]",
        "('x', 'y', 'z')",
        "names[::-1]",
    ),
    *("[n + 'k' for n in names if n != 'a']", "[*names, 'last']", "'g h'.split()", "{'m', 'n'}"),
    *("[f'i{i}' for i in range(3)]", "[a + b for a, b in zip(names, table)]", "outside.words()"),
    "[a + b for a, b in itertools.product('jk', 'lm')]",
)
CHANGES = (
    *("names.append('e«n»')", "names.insert(1, 'i«n»')", "names.extend(['x«n»', 'y«n»'])"),
    *("names.reverse()", "names.sort()", "alias += ['z«n»']", "alias = alias + ['c«n»']"),
    *("alias.append('l«n»')", "names[0] = 'f«n»'", "names[1:2] = ['g«n»', 'h«n»']"),
    *("if len(names) > 1: names.pop()", "if len(names) > 1: del names[0]", "alias = names.copy()"),
    *("if 'b' in names and names[1:]: names.remove('b')", "table['k«n»'] = 'str'"),
    *("table.pop('p', None)", "if 'q' in table: del table['q']", "table.update(u«n»='int')"),
    *("table.setdefault('q', 'bool')", "text += 'x'", "text = «w»", "count += 1", "count *= 2"),
    *("on = not on", "on = True", "text, _ = «w», 0", "first, *rest = names; text = first"),
    *("configure(«w»)", "state.setting = 'z«n»'", "(count := count + 2)", "text = outside.word()"),
    *("outside.change(names)", "outside.change(table)", "outside.call(names.append, 'o«n»')"),
    *("outside.call(configure, 'o«n»')", "@remember\ndef r«n»(): ..."),
    *("for held in [names]: held.append('n«n»')", "box = {'in': names}; box['in'].append('b«n»')"),
)
DEFINITIONS = (
    "lib.define(f'op«n»_{«name»}(Tensor x) -> Tensor')",
    "lib.define('op«n»_' + «name» + '(Tensor x, int ' + «w» + '_) -> Tensor')",
    "torch.library.define(f'{NS}::op«n»_' + «name», '(' + ', '.join(f'{t} {k}_' for k, t in table.items()) + ') -> ()')",
    "@torch.library.custom_op(NS + '::op«n»_' + «name», mutates_args=())\n"
    "def f«n»(x: torch.Tensor, y: Optional[torch.Tensor] = None, *, k: List[int]) -> torch.Tensor: ...",
    "def f«n»(x: torch.Tensor, out: torch.Tensor | None, by: float = 0.5) -> None: ...\n"
    "lib.define('op«n»_' + «name» + torch.library.infer_schema(f«n», mutates_args=['out']))",
    "def deco«n»(prefix):\n    def apply(f):\n"
    "        kinds = ['Tensor' if p.annotation is torch.Tensor else 'int' for p in inspect.signature(f).parameters.values()]\n"
    "        lib.define(f'{prefix}_{f.__name__}(' + ', '.join(f'{k} a{i}' for i, k in enumerate(kinds)) + ') -> ()')\n"
    "        return f\n    return apply\n@deco«n»('op«n»_' + «name»)\n«decorator»def g«n»(x: torch.Tensor, n: int): ...",
    "class K«n»:\n    suffix = 'k'\n    def __init__(self, name): self.name = name\n"
    "    def add(self): lib.define(f'op«n»_{self.name}{self.suffix}() -> ()')\n"
    "class L«n»(K«n»):\n    suffix = 'l'\n    def add(self):\n        self.name += 'm'\n        super().add()\nL«n»(«name»).add()",
    "@dataclasses.dataclass\nclass S«n»:\n    name: str\n    kind: str = 'int'\n"
    "spec = S«n»(«name»)\nlib.define(f'op«n»_{spec.name}({spec.kind} v) -> ()')",
    "functools.partial(torch.library.define, schema='() -> ()')(NS + '::op«n»_' + «name»)",
    "outside.call(lib.define, 'op«n»_' + «name» + '() -> ()')",
)
COMPOUNDS = (
    "if «c»:\n«b»",
    "if «c»:\n«b»\nelif «c»:\n«b»\nelse:\n«b»",
    "for item«n» in «s»:\n«l»",
    "for item«n» in «s»:\n«l»\nelse:\n«b»",
    "item«n» = ''\nwhile len(item«n») < 3:\n    item«n» += 'w'\n«l»",
    "item«n» = ''\nwhile len(item«n») < 2 and outside.flag():\n    item«n» += 'w'\n«l»",
    "try:\n«b»\n    outside.fail()\n«b»\nexcept ValueError:\n«b»",
    "try:\n    outside.fail()\nexcept ValueError:\n«b»\nelse:\n«b»\nfinally:\n«b»",
    "try:\n    text = {'t': 'hit'}[text]\nexcept KeyError:\n«b»",
    "with contextlib.suppress(ValueError):\n«b»\n    outside.fail()\n«b»",
    "with torch.no_grad():\n«b»",
    "def run«n»():\n    global text, count, on, alias\n«b»\n    if «c»:\n        return\n«b»\nrun«n»()",
    "def run«n»():\n    global text, count, on, alias\n    try:\n        if «c»:\n            return\n    finally:\n        count += 1\n«b»\nrun«n»()",
    "def counter«n»():\n    total = count\n    def step():\n        nonlocal total\n        total += 1\n        return total\n    return step\n"
    "step«n» = counter«n»()\nstep«n»()\ncount = step«n»()",
    "def items«n»():\n    yield 'y'\n    if «c»:\n        yield from ('z', 'zz')\nfor item«n» in items«n»():\n«l»",
    "match text:\n    case 't' | 'tx':\n        count += 1\n    case _:\n        on = True",
    "late«n» = [lambda: n for n in 'pq'] + [lambda n=n: n for n in 'rs']\ntext = ''.join(f() for f in late«n»)",
)


class _Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.number = 0

    def block(self, length, depth=0, items=()):
        return "\n".join(self.statement(depth, items) for _ in range(length))

    def statement(self, depth, items):
        """*items* are the variables of the loops around it, which keep each name unique."""
        kinds = [CHANGES] * 4 + [DEFINITIONS] * 3 + [COMPOUNDS] * (4 - 2 * depth)
        self.number += 1
        number = self.number
        template = self.random.choice(self.random.choice(kinds)).replace("«n»", str(number))
        pieces = template.replace("»", "«").split("«")
        for position in range(1, len(pieces), 2):
            pieces[position] = self.part(pieces[position], depth, items, f"item{number}")
        return "".join(pieces)

    def part(self, kind, depth, items, item):
        choice = self.random.choice
        match kind:
            case "w":
                return choice(WORDS)
            case "c":
                return choice(CONDITIONS)
            case "s":
                return choice(SEQUENCES)
            case "name":
                words = [word for word in WORDS if "'" not in word]
                return " + ".join([*items, choice(words)])
            case "decorator":
                return choice(["", "", "@functools.cache\n", "@outside.renaming\n"])
            case "b":
                return textwrap.indent(self.block(choice([1, 2]), depth + 1, items), "    ")
        lines = [self.statement(depth + 1, (*items, item)) for _ in range(2)]
        test = choice([f"{item} in ('b', 'y', 'ww', 'i1')", choice(CONDITIONS)])
        jump = choice(["pass", "break", "continue"])
        lines.insert(self.random.randrange(3), f"if {test}:\n    {jump}")
        return textwrap.indent("\n".join(lines), "    ")


def package(seed):
    """Return the text of each module of one package. Importing the package runs them all."""
    writer = _Writer(seed)
    choice = writer.random.choice
    modules = {"state": STATE, "relay": "from .state import *\nfrom . import relay as itself\n"}
    order = writer.random.sample(["first", "second", "third"], choice([1, 1, 2, 3]))
    for position, name in enumerate(order):
        header = HEADER.format(state_import=choice(STATE_IMPORTS))
        # Importing a later module runs it early. Importing an earlier one closes a circle.
        other = choice(["", "", f"from . import {choice(order)}\n"])
        is_last = position == len(order) - 1
        if not is_last and choice([True, False]):
            # This module registers nothing, and only changes what the others read.
            body = choice(CHANGES).replace("«n»", f"9{position}").replace("«w»", choice(WORDS))
        else:
            body = writer.block(choice([2, 3, 4]))
            writer.number += 1
            last = choice(DEFINITIONS[:3]).replace("«n»", str(writer.number))
            body += "\n" + last.replace("«name»", "text").replace("«w»", choice(WORDS))
        modules[name] = f"{header}{other}{body}\n"
    modules["__init__"] = "".join(f"from . import {name}\n" for name in order)
    return modules
