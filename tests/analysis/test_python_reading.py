"""The Python reader lists an operator rightly or warns of it, and never guesses."""

import json
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from sites import needs

from sphinxext_opdocs.analysis.python import entry_points
from sphinxext_opdocs.analysis.python.modules import Modules
from sphinxext_opdocs.checks.problem_addresses import address_of
from sphinxext_opdocs.support.memo import Memo

START = """\
import torch, elsewhere
lib = torch.library.Library("mine", "FRAGMENT")
def add(name): lib.define(name + "() -> ()")
"""


def read(folder, code, **others):
    """Read ``ops.py``, which has *code* after ``START``, and the *others* by module name."""
    texts = {name: textwrap.dedent(text) for name, text in others.items()}
    texts["ops"] = START + textwrap.dedent(code)
    for name, text in texts.items():
        (folder / f"{name}.py").write_text(text)
    return entry_points.read(Modules(sorted(folder.glob("*.py")), Memo()))[0]


def names(registry):
    return " ".join(sorted({definition.full_name for definition in registry.definitions}))


def problems(registry):
    return [problem for _, problem in registry.problems]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("n = ['a', 'c']; n.insert(1, 'b'); n.pop(0); add('_'.join(n))", "b_c"),
        ("t = dict(a=1, b=2, c=3); del t['a']; t.pop('b')\nfor k in t: add(k)", "c"),
        ("for k in 'abcd':\n if k == 'b': continue\n if k == 'd': break\n add(k)\nelse: add('e')", "a c"),
        ("n = ['a']\nif elsewhere.flag: n.append('b')\nfor k in n: add(k)", "a b"),
        ("try:\n import speedy\n ok = True\nexcept ImportError: ok = False\nadd('a') if ok else add('b')", "a b"),
        ("def f():\n try: return elsewhere.cached\n except AttributeError: pass\n add('a')\nf()", "a"),
        ("on = False\ndef f():\n global on\n on = True\nf()\nadd('a') if on else add('b')", "a"),
        ("on = False\ndef f():\n global on\n on = True\nelsewhere.later(f)\nif on: add('a')", "a"),
        ("try: {}['k']\nexcept IndexError: add('a')\nexcept KeyError: add('b')", "b"),
        ("if False: add('a')\nif __name__ == '__main__': add('b')", ""),
        ("class Base:\n def __init_subclass__(cls): add(cls.__name__)\nclass a(Base): ...", "a"),
        ("def f(device): add('a')", "a"),
        ("def unused(name): add(name)", ""),
        ("def f(): getattr(lib, 'define')('a() -> ()')", "a"),
        ("import sys\nk = 'a'\nsetattr(sys.modules[__name__], 'k', 'b')\nadd(k)", "b"),
        ("list(map(add, 'ab'))", "a b"),
        ("n = ['a']\nelsewhere.log.info('%s', n)\nadd(n[0])", "a"),
    ],
)  # fmt: skip
def test_what_is_certain_is_listed_without_a_warning(tmp_path, code, expected):
    registry = read(tmp_path, code)
    assert (names(registry), problems(registry)) == (expected, [])


@pytest.mark.parametrize(
    "code",
    [
        "n = ['a']\nelsewhere.change(n)\nfor k in n: add(k)",
        "n = ['a']\nelsewhere.change({'in': n})\nadd(n[0])",
        "n = ['a']\nelsewhere.held = n\nadd(n[0])",
        "n = ['a']\nelsewhere.later(lambda: n.clear())\nadd(n[0])",
        "k = 'a'\nwhile elsewhere.more(): k += 'a'\nadd(k)",
        "k = 'a'\nexec(elsewhere.text)\nadd(k)",
        "k = 'a'\nglobals().update(elsewhere.settings)\nadd(k)",
        "k = 'a'\nfrom elsewhere import *\nadd(k)",
        "t = {'a': 1}; keys = t.keys(); t['b'] = 2\nadd(''.join(keys))",
        "add(''.join({'a', 'b'}))",
        "import enum\nclass K(enum.Enum): A = 'a'\nadd(f'{K.A}')",
        "n = ['a']\nif elsewhere.flag: n.append('b')\nfor k in n:\n if k == 'a': break\n add(k)",
        "elsewhere.hooks = [add]",
        "class L(torch.library.Library):\n def go(self, text): self.define(text)\nelsewhere.make(L).go(elsewhere.text)",
        "elsewhere.each(add, ['a'])",
        "elsewhere.each(lib.define, ['a() -> ()'])",
        "def f(library): library.define(elsewhere.schema)\nf(elsewhere.library)",
        "@torch.library.custom_op('mine::a', mutates_args=())\n@elsewhere.wrap\ndef a(x: int) -> int: ...",
        "lib.impl(elsewhere.name, print, 'CPU')",
        "k = 'a'\nfor _ in range(99): k += k\nadd(k)",
        "add('a' * 10**12)",
    ],
)
def test_what_unknown_code_could_have_changed_is_a_warning(tmp_path, code):
    registry = read(tmp_path, code)
    assert names(registry) == ""
    assert problems(registry)


def test_a_table_that_other_modules_fill(tmp_path):
    registry = read(
        tmp_path,
        "import zoo\nfrom table import ALL\nfor name in ALL: add(name)",
        table="ALL = []\ndef note(f): ALL.append(f.__name__)",
        zoo="from table import note as keep\n@keep\ndef a(): ...",
        zulu="import table\ntable.ALL.append('b')",
    )
    assert (names(registry), problems(registry)) == ("a b", [])


def test_a_helper_that_builds_the_schema_from_the_signature(tmp_path):
    helper = """
        import inspect, torch
        made = None
        def expose(f):
            global made
            made = made or torch.library.Library("mine", "DEF")
            schema = torch.library.infer_schema(f, mutates_args=())
            if list(inspect.signature(f).parameters.values())[0].annotation is not torch.Tensor:
                schema = "(Tensor extra, " + schema[1:]
            made.define(f.__name__ + schema)
    """
    code = "from helper import expose\n@expose\ndef a(x: torch.Tensor) -> None: ...\n@expose\ndef b(n: int) -> None: ..."
    signatures = [one.overload.signature for one in read(tmp_path, code, helper=helper).definitions]
    assert signatures == ["a(Tensor x) -> ()", "b(Tensor extra, SymInt n) -> ()"]


def test_calling_an_operator_that_a_helper_made_is_no_registration(tmp_path):
    code = """
        import functools, inspect
        def traced(f):
            def wrapper(*args): return f(*args)
            wrapper.__signature__ = inspect.signature(f, eval_str=True)
            return wrapper
        def make(name, f=None):
            def decorate(f): return torch.library.custom_op("mine::" + name, f, mutates_args=())
            return decorate(f) if f else decorate
        @traced
        def plain(x: "torch.Tensor") -> None: ...
        a = make("a", plain)
        def forward(x): return a(x)
        forward(elsewhere.x)
    """
    registry = read(tmp_path, code)
    assert (names(registry), problems(registry)) == ("a", [])


def test_a_helper_from_a_dependency_is_one_warning_whose_remedy_works(tmp_path):
    calls = "".join(f"publish('op{n}', print, mutates_args=[])\n" for n in range(5))
    code = "from dep.tools import publish\n" + calls
    [problem] = problems(read(tmp_path, code))
    assert (problem.code, problem.location.line) == ("unread-registration", 5)
    assert "dep.tools" in problem.message and "5 such places" in problem.message
    address = address_of("mine", problem)

    (tmp_path / "edited").mkdir()
    [later] = problems(read(tmp_path / "edited", "\n\n" + code + calls.replace("op", "more")))
    assert address_of("mine", later) == address

    tools = tmp_path / "site-packages/dep/tools.py"
    tools.parent.mkdir(parents=True)
    (tools.parent / "__init__.py").touch()
    tools.write_text(START + "def publish(name, f, mutates_args): add(name)")
    registry, _ = entry_points.read(Modules([tmp_path / "ops.py", tools], Memo()))
    assert (names(registry), problems(registry)) == ("op0 op1 op2 op3 op4", [])


@pytest.mark.parametrize(
    "code",
    [
        "lib.impl('a', print, elsewhere.key)",
        "torch.library.Library('mine', 'IMPL', elsewhere.key).impl('a', print)",
        "torch.library.register_kernel('mine::a', elsewhere.devices, print)",
        "torch.library.impl('mine::a', ['cpu', elsewhere.device])(print)",
    ],
)
def test_a_kernel_with_an_unknown_key_is_a_warning(tmp_path, code):
    registry = read(tmp_path, f"add('a')\n{code}")
    [(namespace, problem)] = registry.problems
    assert (namespace, problem.subject, problem.location.line) == ("mine", "dispatch key", 5)
    assert {kernel.key for kernel in registry.kernels} <= {"CPU"}


def test_a_kernel_in_a_library_of_unknown_namespace_needs_a_qualified_name(tmp_path):
    code = """
        other = torch.library.Library(elsewhere.name, "IMPL", "CPU")
        other.impl("mine::a", print)
        other.impl("b", print)
    """
    registry = read(tmp_path, code)
    assert [kernel.full_name for kernel in registry.kernels] == ["a"]
    assert [problem.subject for problem in problems(registry)] == ["kernel"]


@pytest.mark.parametrize(
    "code",
    [
        "lib.define(infer(f, mutates_args=(), op_name='a'))",
        "schema = infer(f, mutates_args=())\nlib.define('a' + schema)",
        "def put(g): lib.define(g.__name__ + infer(g, mutates_args=()))\nput(f)",
    ],
)
def test_a_schema_that_cannot_be_inferred_is_one_warning(tmp_path, code):
    start = (
        "from torch.library import infer_schema as infer\ndef f(x: elsewhere.Kind) -> None: ...\n"
    )
    found = problems(read(tmp_path, f"{start}{code}\nlib.define(elsewhere.schema)"))
    assert [problem.code for problem in found] == ["uninferred-schema", "unresolved-value"]
    assert found[1].location.line == 7 + code.count("\n")


def test_other_registries_are_no_warning(tmp_path):
    code = """
        import atexit
        from zoo import CustomOp, register_model, register_op, enable_custom_op, options
        atexit.register(print)
        enable_custom_op()
        @register_model("big")
        @CustomOp.register("norm")
        class Net(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.register_buffer("b", None)
                self.register_forward_hook(print)
        @register_op("aten::add")
        def lower(x): ...
        torch.jit.CompilationUnit().define("def f(x): return x")
        torch.library.define("theirs::a", "() -> ()")
    """
    assert problems(read(tmp_path, code, flags="import options\noptions.define('port')")) == []


def test_kernels_have_their_place_and_key(tmp_path):
    code = """\
        @torch.library.custom_op("mine::a", mutates_args=(), device_types=("npu", "xla"))
        def a(x: torch.Tensor) -> None: ...
        a.register_autograd(print)
        lib.impl("a", print, "Autograd")
        torch.library.impl("mine::a", "PrivateUse1", print)
    """
    kernels = read(tmp_path, code).kernels
    assert [(one.key, one.location.line, one.is_backward_formula) for one in kernels] == [
        ("PrivateUse1", 4, False),
        ("XLA", 4, False),
        ("Autograd", 6, True),
        ("Autograd", 7, False),
        ("PrivateUse1", 8, False),
    ]


def test_star_imports_are_not_followed_again_and_again(tmp_path):
    modules = {f"m{n}": "".join(f"from m{k} import *\n" for k in range(40)) for n in range(40)}
    modules["m7"] += "WORD = 'a'"
    assert names(read(tmp_path, "from m39 import *\nadd(str(WORD))", **modules)) == "a"


@pytest.mark.parametrize(
    "code",
    [
        "def f(n): return f(n - 1) + f(n - 1) if n else 'x'\nadd(f(30))",
        "while True: pass\nelse: add(elsewhere.name)",
        "add(" + "+".join(["'x'"] * 1500) + ")",
    ],
)
def test_past_a_limit_only_one_definition_is_lost(tmp_path, code):
    registry = read(tmp_path, f"add('a')\n{code}\nadd('b')")
    assert names(registry) == "a b"
    assert len(problems(registry)) == 1


@needs("torch")
def test_generated_packages_agree_with_importing_them():
    script = Path(__file__).parents[1] / "python_comparison.py"
    run = subprocess.run([sys.executable, script, "0", "40"], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    result = json.loads(run.stdout)
    assert (result["wrong"], result["lost"]) == ([], [])
    assert result["counts"]["listed"] > result["counts"]["operators"] / 3 > 20
