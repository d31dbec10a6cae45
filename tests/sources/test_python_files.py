"""The kind python with 'path', which reads a package without importing it."""

import importlib
import sys
import textwrap
from pathlib import Path

import pytest
from readers import read_path, supported

from sphinxext_opdocs.catalog.source_settings import parse_sources
from sphinxext_opdocs.sources.common.reader_spec import source_files
from sphinxext_opdocs.support.errors import OpdocsError

BLUR = '''
def blur(image, radius: int = 1, *, edge="wrap"):
    """Smooth an image.

    Args:
        image: What to smooth.
        radius: How far to look.
    """
def sharpen(image): ...
def _helper(): ...
'''
FUNCTION = '''
import torch
class Scale(torch.autograd.Function):
    """Scale each row of a matrix."""
    @staticmethod
    def forward(ctx, rows: torch.Tensor, factor=2.0):
        """
        Args:
            ctx: The context.
            rows: The matrix.
        """
        assert rows.dtype in (torch.float16, torch.float32)
        return rows * factor
    @staticmethod
    def backward(ctx, grad):
        return grad, None
'''


def written(folder, files):
    for name, text in {"__init__.py": "", **files}.items():
        path = folder / "src" / "pkg" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"))
    return folder / "src"


def read(folder, files, name="pkg", **keys):
    return read_path("python", *source_files(written(folder, files)), name=name, **keys)


def signatures(library):
    public = (operator for operator in library.operators if not operator.name.startswith("_"))
    return [overload.signature for operator in public for overload in operator.overloads]


def shown(library):
    """All that a page shows of each public operator."""
    return {
        operator.name: (operator.overloads, operator.prose, operator.wrappers[0].name)
        for operator in library.operators
        if not operator.name.startswith("_")
    }


@pytest.fixture
def importable(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path / "src")
    yield
    for name in [name for name in sys.modules if name.partition(".")[0] == "pkg"]:
        del sys.modules[name]


OUTSIDE_ALL = {"__all__ grown": ["sharpen"], "__all__ by decorator": ["export", "other"]}
SAME_AS_IMPORTING = {
    "re-export": "from .a import blur as smooth\nfrom pkg.a import sharpen\nfrom os.path import join",
    "star": "from .a import *\nfrom .b import *",
    "circular star": "from .a import *\nfrom .circle import *",
    "shadowed submodule": "from .crop import crop",
    "through a module": "from . import a\nimport pkg.b as other\nx, y = a.blur, other.listed",
    "__all__ grown": """
        from . import b
        from .a import *
        from .b import *
        MORE = ["blur"]
        __all__ = ("sharpen",)
        __all__ = [*__all__]
        __all__ += MORE
        __all__.extend(b.__all__)
        __all__.remove("sharpen")
    """,
    "__all__ from dir": "from .a import blur\n__all__ = [n for n in dir() if not n.startswith('_')]",
    "__all__ by decorator": """
        __all__ = []
        def export(function):
            __all__.append(function.__name__)
            return function
        @export
        def offered(x): ...
        def other(x): ...
    """,
    "replaced and deleted": "from .a import *\ndef blur(other): ...\ndel sharpen",
    "try": """
        try:
            from .a import blur
        except ImportError:
            blur = None
        try:
            from absent_package import fast
        except ImportError:
            def fast(x, /): ...
    """,
    "decided conditions": """
        import sys
        if sys.version_info >= (3, 8):
            def new(a): ...
        else:
            def new(b): ...
        if __name__ == "__main__":
            def main(): ...
    """,
    "only for annotations": """
        from typing import TYPE_CHECKING
        if TYPE_CHECKING:
            from .a import blur
        def run(x): ...
    """,
    "lazy for type checkers": """
        import importlib, typing
        if typing.TYPE_CHECKING:
            from .a import blur
        __all__ = ["blur"]
        def __getattr__(name):
            return getattr(importlib.import_module(".a", __name__), name)
    """,
    "lazy table": """
        import importlib
        _TABLE = {"blur": (".a", "sharpen"), "listed": (".b", "listed")}
        __all__ = list(_TABLE)
        def __getattr__(name):
            module, attribute = _TABLE[name]
            return getattr(importlib.import_module(module, __name__), attribute)
    """,
    "partial": """
        from functools import partial
        from .a import blur
        wide = partial(blur, radius=9)
        of_nothing = partial(blur, None)
    """,
    "overloads": '''
        from typing import overload
        @overload
        def pick(x: int) -> int: ...
        @overload
        def pick(x: str, n: int = 0) -> str: ...
        def pick(x, n=0):
            """Pick one of them."""
    ''',
    "defaults": "EPS = 1e-6\ndef norm(x, eps=EPS, dims=(-1,), *rest, **options): ...\nEPS = 2",
    "wrapped": """
        import functools
        from .a import blur as _blur
        def _logged(function):
            @functools.wraps(function)
            def inner(*args, **kwargs): ...
            return inner
        blur = _logged(_blur)
        cached = functools.lru_cache(maxsize=2)(_blur)
    """,
    "made in pairs": """
        def _make(n):
            def forward(x, scale=1): ...
            def backward(grad): ...
            return forward, backward
        fwd, bwd = _make(1)
    """,
    "copied docstring": """
        from .a import blur
        def soften(image, radius=2): pass
        soften.__doc__ = "Never {}. ".format("fails") + blur.__doc__.replace("Smooth", "Soften")
    """,
    "classes": '''
        class Base:
            """The base."""
            def __init__(self, size, *, name=None): ...
        class Left(Base): ...
        class Right(Base):
            def __init__(self, width): ...
            @classmethod
            def of(cls, text): ...
        class Both(Left, Right):
            __doc__ = "Both " + "of them."
        parse = Both.of
    ''',
    "data": """
        import logging, os, typing
        from .a import sharpen
        logger = logging.getLogger(__name__)
        sizes, Alias, home = [1, 2], typing.Optional[int], os.environ.get("HOME")
    """,
}


@pytest.mark.parametrize("case", SAME_AS_IMPORTING)
def test_the_files_give_what_importing_gives(tmp_path, importable, case):
    files = {
        "__init__.py": SAME_AS_IMPORTING[case],
        "a.py": BLUR,
        "b.py": "__all__ = ['listed']\ndef listed(x): ...\ndef unlisted(x): ...",
        "circle.py": "from . import *\ndef later(x): ...",
        "crop.py": "def crop(image): ...",
    }
    from_files = read(tmp_path, files)
    importlib.invalidate_caches()
    imported = shown(read_path("python", name="pkg"))
    # Importing also lists the public callables that `__all__` leaves out.
    for name in OUTSIDE_ALL.get(case, ()):
        del imported[name]
    assert shown(from_files) == imported
    assert not from_files.problems


@pytest.mark.parametrize("module", ["jinja2.tests", "jinja2.utils", "docutils.core"])
def test_a_real_module_has_the_signatures_that_importing_gives(module):
    package = Path(importlib.import_module(module).__file__).parent
    file = package / f"{module.partition('.')[2]}.py"
    from_files, live = read_path("python", file, name=module), read_path("python", name=module)
    functions = {
        operator.name: ([overload.signature for overload in operator.overloads], operator.prose)
        for operator in live.operators
        if operator.overloads[0].variants == ("function",) and str(file) in str(operator.location)
    }
    found = {
        operator.name: ([overload.signature for overload in operator.overloads], operator.prose)
        for operator in from_files.operators
    }
    assert len(functions) > 5
    assert functions.keys() <= found.keys()
    for name, (live_signatures, prose) in functions.items():
        assert found[name][0] == live_signatures
        assert found[name][1] == prose or not prose


def test_an_autograd_function_is_called_through_apply(tmp_path):
    init = """
        from torch.autograd import Function as Base
        from .scale import Scale
        scale = Scale.apply
        class Shift(Base):
            @staticmethod
            def forward(x, by): ...
            @staticmethod
            def setup_context(ctx, inputs, output): ...
            @staticmethod
            def backward(ctx, grad):
                raise NotImplementedError
    """
    library = read(tmp_path, {"__init__.py": init, "scale.py": FUNCTION})
    assert signatures(library) == [
        "Scale.apply(rows: torch.Tensor, factor=2.0)",
        "Shift.apply(x, by)",
        "scale(rows: torch.Tensor, factor=2.0)",
    ]
    scale, shift, alias = library.operators
    assert [one.wrappers[0].name for one in (scale, alias)] == ["pkg.Scale.apply", "pkg.scale"]
    assert [one.overloads[0].autograd for one in (scale, shift)] == ["yes", "unknown"]
    for operator in scale, alias:
        assert operator.prose.text == "Scale each row of a matrix."
        assert [text.name for text in operator.prose.arguments] == ["rows"]
        assert {"float16", "float32"} in supported(operator.overloads[0]).values()


@pytest.mark.parametrize(
    ("wrapper", "described"),
    [
        ("def f(x, r=1, *, edge='wrap'): return blur(x, r, edge=edge)", ["x", "r"]),
        ("def f(x, edge='wrap'): return blur(x, 5, edge=edge)", None),
        ("def f(x): return blur(x)", None),
        ("def f(x, r=7, edge='wrap'): return blur(x, r, edge=edge)", None),
        ("def f(x, r=1, edge='wrap'): return -blur(x, r, edge=edge)", None),
        ("def f(radius, image=1, edge='wrap'): return blur(radius, image, edge=edge)", None),
        ("def f(x, r=1, edge='wrap', blur=max): return blur(x, r, edge=edge)", None),
    ],
)
def test_a_wrapper_borrows_only_words_that_are_about_it(tmp_path, wrapper, described):
    files = {"a.py": BLUR, "ops.py": f"from .a import blur\n{wrapper}"}
    [operator] = read(tmp_path, files, "pkg.ops").operators
    assert (operator.prose and [text.name for text in operator.prose.arguments]) == described


def test_a_docstring_that_is_not_quite_rst_is_repaired(tmp_path):
    init = '''
        def norm(rows, eps=1e-6):
            """Scale rows, as in:
            ```python
            rows / length
            ```
            It is exact.
            .. note:: Or nearly.

            Paper: none yet.

            Parameters:
            rows (Tensor): What to
                scale.
            eps : The least length.

            Returns:
            The scaled rows.
            """
    '''
    prose = read(tmp_path, {"__init__.py": init}).operators[0].prose
    assert prose.text.split("\n\n") == [
        "Scale rows, as in:",
        "::",
        "    rows / length",
        "It is exact.",
        ".. note:: Or nearly.",
        "Paper: none yet.",
    ]
    assert [(one.name, one.type) for one in prose.arguments] == [("rows", "Tensor"), ("eps", "")]
    assert prose.returns == "The scaled rows."


def test_branches_with_other_parameters_are_overloads(tmp_path):
    init = """
        from os import environ
        if environ.get("FAST"):
            def run(x, block=8): ...
            def same(x): ...
        else:
            def run(x): ...
            def same(*args, **kwargs): raise ImportError
    """
    run, same = read(tmp_path, {"__init__.py": init}).operators
    assert [(overload.signature, overload.condition) for overload in run.overloads] == [
        ("run(x, block=8)", "environ.get('FAST')"),
        ("run(x)", "not environ.get('FAST')"),
    ]
    assert [(one.signature, one.condition) for one in same.overloads] == [("same(x)", "")]


def test_fields_and_methods(tmp_path):
    init = '''
        from dataclasses import dataclass, field
        from typing import ClassVar
        from other import Foreign
        @dataclass
        class Base:
            size: int
            count: ClassVar[int] = 0
            def grow(self, by):
                """Make it larger."""
        @dataclass(kw_only=True)
        class Options(Base):
            names: list = field(default_factory=list)
            hidden: int = field(default=0, init=False)
            def grow(self, by=1): ...
            @property
            def area(self): ...
            @staticmethod
            def load(file): ...
        class Derived(Foreign): ...
    '''
    assert signatures(read(tmp_path, {"__init__.py": init})) == [
        "Base(size: int)",
        "Derived(...)",
        "Options(size: int, *, names: list = list())",
    ]
    methods = read(tmp_path, {"__init__.py": init}, "pkg.Options")
    assert signatures(methods) == ["area", "grow(by=1)", "load(file)"]
    assert methods.operators[1].prose.text == "Make it larger."


def test_stubs(tmp_path):
    files = {
        "__init__.py": "from ._C import *\ndef pick(x): ...\ndef typed(x, n=2): ...",
        "__init__.pyi": """
            from typing import overload
            @overload
            def pick(x: int) -> int: ...
            @overload
            def pick(x: str) -> str: ...
            def typed(x: float, n: int = ...) -> float: ...
        """,
        "_C.pyi": "def fast(x: int) -> int: ...",
    }
    library = read(tmp_path, files)
    assert signatures(library) == [
        "fast(x: int) -> int",
        "pick(x: int) -> int",
        "pick(x: str) -> str",
        "typed(x, n=2) -> float",
    ]
    arguments = library.operators[-1].overloads[0].arguments
    assert [(one.type, one.default) for one in arguments] == [("float", None), ("int", "2")]


def test_compiled_functions_and_custom_ops(tmp_path):
    files = {
        "__init__.py": """
            import torch
            from ._C import flip_impl as flip, absent
            if not torch.version.cuda:
                def flip(*args, **kwargs): raise ImportError
            twice = torch.ops.pkg.twice.default
            @torch.library.custom_op("pkg::fill", mutates_args=["out"])
            def fill(out: torch.Tensor, value: float) -> None: ...
        """,
        "../csrc/ext.cpp": """
            at::Tensor flip(at::Tensor image) {
              AT_DISPATCH_FLOATING_TYPES(image.scalar_type(), "flip", [&] {});
              return image;
            }
            PYBIND11_MODULE(_C, m) { m.def("flip_impl", &flip, "Turn it over.", py::arg("image")); }
            TORCH_LIBRARY(pkg, m) { m.def("twice(Tensor x) -> Tensor"); }
        """,
    }
    library = read(tmp_path, files)
    absent, fill, flip, twice = library.operators
    assert absent.overloads[0].signature == "absent(...)"
    assert [(one.subject, one.location.line) for one in library.problems] == [("absent", 2)]
    assert [wrapper.name for wrapper in fill.wrappers] == ["pkg.fill", "torch.ops.pkg.fill"]
    assert [argument.mutated for argument in fill.overloads[0].arguments] == [True, False]
    assert flip.overloads[0].signature.startswith("flip(")
    assert (flip.prose.text, flip.wrappers[0].name) == ("Turn it over.", "pkg.flip")
    assert {"float32", "float64"} in supported(flip.overloads[0]).values()
    assert twice.overloads[0].signature == "twice(Tensor x) -> Tensor"


@pytest.mark.parametrize(
    ("code", "phrase"),
    [
        ("__all__ = ['known', 'gone']", "__all__ names 'gone'"),
        ("__all__ = ['known'] + registry.names()", "computes names for __all__"),
        ("from torch import relu; __all__ = ['known', 'relu']", "torch.relu, whose source"),
        ("import other; made = other.wrap(known)", "'other.wrap(known)', which is not followed"),
        ("made = {'a': known}['a']", "which is not followed"),
        ("for name in 'ab': globals()[name] = known", "may add names"),
        ("from ._C import *", "names in pkg._C are not known"),
        ("from ._made import sizes; sizes.items(); from .a import gone", "a.gone"),
    ],
)
def test_what_may_be_public_and_is_not_followed_is_reported(tmp_path, code, phrase):
    library = read(tmp_path, {"__init__.py": f"def known(x): ...\n{code}", "a.py": BLUR})
    [problem] = library.problems
    assert phrase in problem.message
    assert (Path(problem.location.file).name, problem.location.line) == ("__init__.py", 2)
    assert signatures(library) == ["known(x)"]


def test_a_function_that_adds_to_all_is_reported(tmp_path):
    init = "__all__ = []\ndef offer(name):\n    __all__.append(name)\noffer('offer')"
    library = read(tmp_path, {"__init__.py": init})
    assert [problem.location.line for problem in library.problems] == [3]
    assert signatures(library) == ["offer(name)"]


def test_a_file_that_cannot_be_parsed_costs_only_its_names(tmp_path):
    files = {"__init__.py": "from .a import *\nfrom .bad import *", "a.py": BLUR, "bad.py": "def ("}
    library = read(tmp_path, files)
    assert [problem.code for problem in library.problems] == ["bad-python"]
    assert len(signatures(library)) == 2


def test_aliases_that_double_or_go_on_for_long_end(tmp_path):
    lines = ["def f0(x): ...", "n0 = ['f0']"]
    lines += [f"n{i + 1} = n{i} + n{i}" for i in range(60)]
    lines += [f"f{i + 1} = f{i} if n0 else f{i}" for i in range(3000)]
    lines += ["__all__ = ['f0', 'f60', 'f3000']", "__all__ += n60"]
    library = read(tmp_path, {"__init__.py": "\n".join(lines)})
    assert {"f0(x)", "f60(x)"} <= set(signatures(library))
    assert library.problems


KERNELS = {
    "__init__.py": "from .cuda.norm import norm",
    "shared.py": "import triton as tr\ncompiled = tr.jit(debug=True)",
    "norm.py": """
        from numba import jit
        from .shared import compiled
        @compiled
        def kernel(x): ...
        @jit
        def on_cpu(x): ...
    """,
    "cuda/norm.py": """
        import triton
        from triton.runtime import jit as just_in_time
        @triton.autotune(configs=[])
        @triton.jit
        def kernel(x, block): ...
        @just_in_time
        def norm(x): ...
        def _plain(y): ...
        called = triton.jit(_plain)
        class Plan:
            @triton.jit()
            def run(self, z): ...
    """,
}


def test_decorators_choose_from_all_submodules(tmp_path):
    library = read(tmp_path, KERNELS, decorators=("triton.jit",))
    assert {operator.name: operator.wrappers[0].name for operator in library.operators} == {
        "Plan_run": "pkg.cuda.norm.Plan.run",
        "called": "pkg.cuda.norm.called",
        "kernel": "pkg.norm.kernel",
        "kernel__cuda": "pkg.cuda.norm.kernel",
        "norm": "pkg.norm",
    }
    assert signatures(read(tmp_path, KERNELS, "pkg.norm", decorators=("jit",))) == [
        "kernel(x)",
        "on_cpu(x)",
    ]


@pytest.mark.parametrize(
    ("name", "keys", "phrase"),
    [
        ("pkgs", {}, "Did you mean 'pkg'"),
        ("pkg.nrm", {}, "Did you mean 'pkg.norm'"),
        ("pkg.cuda", {}, "Its submodules are: pkg.cuda.norm"),
        ("pkg", {"decorators": ("triton.jit", "jitt")}, "has the decorator 'jitt'"),
    ],
)
def test_settings_that_find_nothing_are_refused(tmp_path, name, keys, phrase):
    with pytest.raises(OpdocsError, match=phrase):
        read(tmp_path, KERNELS, name, **keys)


@pytest.mark.parametrize(
    ("keys", "phrase"),
    [
        ({"decorators": ["jit"]}, "Set 'path'"),
        ({"path": "src", "decorators": ["a b"]}, "dotted names"),
        ({"path": "src", "import": ["pkg"]}, "nothing is imported"),
    ],
)
def test_keys_that_do_not_go_together_are_refused(tmp_path, keys, phrase):
    written(tmp_path, {})
    with pytest.raises(OpdocsError, match=phrase):
        parse_sources({"pkg": {"kind": "python", **keys}}, tmp_path)


def test_pages_follow_edits_and_added_files(site):
    init = "import absent_package\nfrom .scale import Scale\nfrom ._C import fast, hidden"
    source = written(site.root, {"__init__.py": init, "scale.py": FUNCTION})
    site.configure({"pkg": {"kind": "python", "path": str(source), "exclude": ["hidden"]}})
    site.summary("pkg::*")
    unread = [warning for warning in site.build().warnings if "cannot be read" in warning]
    assert len(unread) == 1
    assert "__init__.py:3" in unread[0]
    assert "pkg._C.fast" in unread[0]
    [page] = [name for name in site.generated() if "Scale" in name]
    assert "pkg.Scale.apply" in site.text(f"gen/{page}")
    assert site.html(f"gen/{page}").select("table.op-dtypes")

    (source / "pkg" / "_C.pyi").write_text('def fast(speed):\n    """Go as fast as you can."""')
    assert not site.build().warnings
    assert "fast(speed)" in site.text("gen/pkg.fast")

    (source / "pkg" / "scale.py").write_text(FUNCTION.replace("factor", "gain"))
    site.build()
    assert "gain=2.0" in site.text(f"gen/{page}")
