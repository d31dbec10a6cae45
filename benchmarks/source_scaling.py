"""Time reading generated source trees of several shapes, at one size and at ten times that.

    python benchmarks/source_scaling.py [SIZE [SHAPE...]]

Linear time gives a ratio near 10. The exit status is 1 if a ratio is above 20.
"""

import contextlib
import io
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from sphinxext_opdocs.sources import kinds
from sphinxext_opdocs.sources.common.reader_spec import source_files

Tree = dict[str, str]

HIGHEST_RATIO = 20
DISPATCH = 'AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "op", [&] {});'


def operator(number: int, body: str = DISPATCH) -> str:
    return f"""
at::Tensor op{number}(const at::Tensor& x) {{ {body} return x; }}
TORCH_LIBRARY_FRAGMENT(lib, m) {{ m.def("op{number}(Tensor x) -> Tensor"); }}
TORCH_LIBRARY_IMPL(lib, CPU, m) {{ m.impl("op{number}", op{number}); }}
"""


def many_files(size: int) -> Tree:
    return {f"op{n}.cpp": operator(n) for n in range(size)}


def one_long_file(size: int) -> Tree:
    return {"ops.cpp": "".join(map(operator, range(size)))}


def one_long_block(size: int) -> Tree:
    kernels = "".join(f"Tensor op{n}(Tensor x) {{ {DISPATCH} return x; }}\n" for n in range(size))
    calls = "".join(f'm.def("op{n}(Tensor x) -> Tensor", op{n});\n' for n in range(size))
    return {"ops.cpp": f"{kernels}TORCH_LIBRARY(lib, m) {{\n{calls}}}"}


def many_headers(size: int) -> Tree:
    """Each file uses the macro of one header, and includes all of them through ``all.h``."""
    tree = {"all.h": "#pragma once\n" + "".join(f'#include "h{n}.h"\n' for n in range(size))}
    for n in range(size):
        tree[f"h{n}.h"] = f"#pragma once\n#define CHECK{n}(x) {DISPATCH}\n"
        tree[f"op{n}.cpp"] = '#include "all.h"\n' + operator(n, f"CHECK{n}(x)")
    return tree


def many_macros(size: int) -> Tree:
    """One header has a macro for each operator, and each file has a macro of the same name."""
    macros = (f'#define DEFINE{n} m.def("extra{n}(Tensor x) -> Tensor");\n' for n in range(size))
    tree = {"macros.h": "".join(macros)}
    for n in range(size):
        head = f'#include "macros.h"\n#define CHECK(x) {DISPATCH}\n'
        block = f"TORCH_LIBRARY_FRAGMENT(lib, m) {{ DEFINE{n} }}"
        tree[f"op{n}.cpp"] = head + operator(n, "CHECK(x)") + block
    return tree


def static_launchers(size: int) -> Tree:
    launch = f"static void launch(const at::Tensor& x) {{ {DISPATCH} }}"
    return {f"op{n}.cpp": launch + operator(n, "launch(x);") for n in range(size)}


def static_helpers(size: int) -> Tree:
    """Each file registers through a function of the same name."""
    return {
        f"op{n}.cpp": f'static void add(torch::Library& m) {{ m.def("op{n}(Tensor x) -> ()"); }}\n'
        "TORCH_LIBRARY_FRAGMENT(lib, m) { add(m); }"
        for n in range(size)
    }


def elif_chain(size: int) -> Tree:
    """Each operator's file picks its branch of a header's chain of 120."""
    chain = "".join(f"#elif VARIANT == {n}\n#define CHECK(x) {DISPATCH}\n" for n in range(120))
    tree = {"variants.h": f"#if 0\n{chain}#endif\n"}
    for n in range(size):
        head = f'#define VARIANT {n % 120}\n#include "variants.h"\n'
        tree[f"op{n}.cpp"] = head + operator(n, "CHECK(x)")
    return tree


def python_modules(size: int) -> Tree:
    tree = {
        "lib/__init__.py": "".join(f"from .op{n} import *\n" for n in range(size)),
        "lib/base.py": 'import torch\nlibrary = torch.library.Library("lib", "DEF")\n',
    }
    for n in range(size):
        definition = f'library.define("op{n}(Tensor x) -> Tensor")'
        tree[f"lib/op{n}.py"] = f"from .base import library\n{definition}\n"
    return tree


SHAPES: list[Callable[[int], Tree]] = [
    many_files,
    one_long_file,
    one_long_block,
    many_headers,
    many_macros,
    static_launchers,
    static_helpers,
    elif_chain,
    python_modules,
]


def seconds_to_read(tree: Tree, size: int) -> float:
    """The processor time of one reading with no cache."""
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        for name, text in tree.items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_text(text)
        started = time.process_time()
        paths = tuple(source_files(Path(folder)))
        library = kinds.read(kinds.KINDS["source"].spec(name="lib", kind="source", paths=paths))
        seconds = time.process_time() - started
    if len(library.operators) < size or library.problems:
        sys.exit(f"only {len(library.operators)} operators were read: {library.problems[:1]}")
    return seconds


def main(size_text: str = "100", *names: str) -> int:
    size = int(size_text)
    seconds_to_read(many_files(1) | python_modules(1), 1)  # imports the reader
    ratios = []
    print(f"{'shape':18}{size:>8}{10 * size:>10}  ratio")
    for shape in SHAPES:
        if not names or shape.__name__ in names:
            small, large = (seconds_to_read(shape(count), count) for count in (size, 10 * size))
            ratios.append(large / small)
            print(f"{shape.__name__:18}{small:6.2f} s{large:8.2f} s{ratios[-1]:7.1f}", flush=True)
    return 1 if max(ratios) > HIGHEST_RATIO else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
