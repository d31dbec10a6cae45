"""After any edit, reading with the last run's results gives what reading from scratch gives."""

import pickle
import random
from dataclasses import asdict
from itertools import pairwise
from pathlib import PurePath

import pytest
from readers import read_path

from sphinxext_opdocs.sources.common.reader_spec import source_files
from sphinxext_opdocs.support.memo import Memo

OPS = """#include "dtypes.h"
Tensor shared(Tensor x) {
#include "body.inc"
  return x;
}
Tensor one(Tensor x) { return shared(x); }
Tensor two(Tensor x) { return shared(x); }
Tensor macro(Tensor x) { x.data_ptr<MY_TYPE>(); }
Tensor guarded(Tensor x) {
#if WIDE
  x.data_ptr<double>();
#else
  x.data_ptr<float>();
#endif
}
Tensor helped(Tensor x) { need(x, 1); }
Tensor outer(Tensor x) { return Dispatcher::singleton().findSchemaOrThrow("my::chosen", "").typed<void()>().call(x); }
"""
NAMES = ("one", "two", "macro", "guarded", "helped", "outer")
DEFINITIONS = "".join(
    f'm.def("{name}(Tensor x) -> Tensor");' for name in (*NAMES, "sharp", "chosen", "inline_op")
)
KERNELS = "".join(f'm.impl("{name}", {name});' for name in NAMES)


def registration(code):
    return f"TORCH_LIBRARY_IMPL(my, CPU, m) {{ {code} }}"


def dispatch(family):
    return f'AT_DISPATCH_{family}_TYPES(x.scalar_type(), "s", [&] {{}});'


#: The texts that each file can have. None means that it is absent. Only src/ is in 'path'.
VERSIONS = {
    "src/ops.cpp": [OPS],
    "src/library.cpp": [
        f"TORCH_LIBRARY(my, m) {{ {DEFINITIONS} }}"
        + registration(KERNELS + 'm.impl("sharp", fast::sharp);')
    ],
    "src/body.inc": [dispatch("FLOATING"), dispatch("INTEGRAL"), None],
    "include/body.inc": [None, dispatch("COMPLEX")],
    "include/dtypes.h": [
        None,
        "#define MY_TYPE float\n#define WIDE 0",
        "#define MY_TYPE int\n#define WIDE 1",
    ],
    "src/sharp.cpp": [
        "namespace slow { Tensor sharp(Tensor x) { x.data_ptr<float>(); } }",
        "namespace fast { Tensor sharp(Tensor x) { x.data_ptr<float>(); } }",
        "namespace fast { Tensor sharp(Tensor x); }",
    ],
    "src/helper.cpp": [
        "void need(Tensor x, int a, int b = 0) { x.data_ptr<int>(); }",
        "void other(Tensor x) {}",
    ],
    "src/rival.cpp": [
        "void need(Tensor x) { x.data_ptr<long>(); }",
        "void need(Tensor x, int a) { x.data_ptr<long>(); }",
        None,
    ],
    "src/chosen.cpp": [registration(f'm.impl("chosen", {name});') for name in ("one", "macro")],
    "src/lambda.cpp": [
        registration(f'm.impl("inline_op", [](Tensor x) {{ x.data_ptr<{type_}>(); }});')
        for type_ in ("float", "short")
    ],
}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    if text is None:
        path.unlink(missing_ok=True)
    else:
        path.write_text(text)


@pytest.fixture
def project(tmp_path):
    for name, versions in VERSIONS.items():
        write(tmp_path / name, versions[0])
    return tmp_path


def read(project, memo):
    return read_path("source", *sorted(project.glob("src/*.cpp")), name="my", memo=memo)


@pytest.mark.parametrize("seed", range(4))
def test_a_warm_read_equals_a_cold_one(project, seed):
    choose = random.Random(seed).choice
    stored = {}
    for _ in range(40):
        name = choose(list(VERSIONS))
        text = choose(VERSIONS[name])
        write(project / name, text and choose(["", "\n\n"]) + text)
        memo = Memo(stored)
        assert read(project, memo) == read(project, Memo()), f"stale after editing {name}"
        stored = pickle.loads(pickle.dumps(memo.results))


class RandomTree:
    """A small library whose files refer to each other by a few names, and random edits to it."""

    FOLDERS = ("src", "src/deep", "include")
    TYPES = ("float", "double", "int")

    def __init__(self, root, seed):
        self.root = root
        self.random = random.Random(seed)
        self.texts = {}
        write(root / "src/base.cpp", 'TORCH_LIBRARY(my, m) { m.def("base() -> ()"); }')
        for _ in range(14):
            self.add()

    def statement(self, suffix):
        pick = self.random.choice
        op, other, type_, header = pick("abc"), pick("abc"), pick(self.TYPES), pick("xyz")
        if suffix == ".py":
            return pick(
                [
                    f'import torch\ntorch.library.define("my::py_{op}", "(Tensor x) -> Tensor")',
                    f'import torch\nfrom {header} import NAME\ntorch.library.define(NAME, "() -> ()")',
                    f'NAME = "my::named_{op}"',
                    f'import torch\ndef {op}(x):\n    "Gives {type_}."\n    return torch.ops.my.{op}(x)',
                    "def broken(:",
                ]
            )
        directives = [
            f'#include "{header}.h"',
            f'#include "deep/{header}.h"',
            f"#define TYPE {type_}",
            f"#define WIDE {pick('01')}",
            f"#undef {pick(['TYPE', 'WIDE', 'MORE'])}",
            f'#define MORE m.def("more_{op}(Tensor x) -> Tensor");',
            f'#if WIDE\n#include "{header}.h"\n#endif',
            "#pragma once",
            "",
        ]
        body = pick(
            [
                f"x.data_ptr<{type_}>();",
                "x.data_ptr<TYPE>();",
                f"check_{other}(x);",
                f"\n#if WIDE\nx.data_ptr<{type_}>();\n#else\ncheck_{other}(x);\n#endif\n",
                f'\n#include "{header}.inc"\n',
            ]
        )
        if suffix == ".inc":
            return pick([body, *directives[2:5]])
        device = pick(["CPU", "CUDA", "PrivateUse1"])
        operator = (
            f'TORCH_LIBRARY_FRAGMENT(my, m) {{\n// About {type_}.\nm.def("{op}(Tensor x) -> Tensor"); }}\n'
            f'TORCH_LIBRARY_IMPL(my, {device}, m) {{ m.impl("{op}", {other}); }}'
        )
        kernel = f"/// Needs {type_}.\nTensor {other}(Tensor x) {{ {body} return x; }}"
        code = [
            operator,
            kernel,
            f"{operator}\n{kernel}",
            f"{pick(['', 'static '])}void check_{op}(Tensor x) {{ {body} }}",
            "TORCH_LIBRARY_FRAGMENT(my, m) { MORE }",
            f'void late() {{ library().def("{op}", {op}); }}',
        ]
        return pick(code if self.random.random() < (0.2 if suffix == ".h" else 0.6) else directives)

    def new_path(self, suffix):
        return f"{self.random.choice(self.FOLDERS)}/{self.random.choice('xyz')}{suffix}"

    def put(self, name, statements):
        self.texts[name] = statements
        write(self.root / name, "\n".join(statements) + "\n")

    def add(self):
        suffix = self.random.choice([".cpp", ".cpp", ".cu", ".h", ".h", ".inc", ".py"])
        count = 2 if suffix in (".py", ".inc") else 5
        self.put(self.new_path(suffix), [self.statement(suffix) for _ in range(count)])

    def edit(self):
        """Make one edit, and return what it was."""
        name = self.random.choice(sorted(self.texts))
        suffix = PurePath(name).suffix
        statements = list(self.texts[name])
        position = self.random.randrange(len(statements))
        kind = self.random.choice(["add", "delete", "move", "insert", "replace", "reorder"])
        if kind == "add":
            self.add()
        elif kind in ("delete", "move"):  # a move may also rename, or replace another file
            write(self.root / name, None)
            del self.texts[name]
            if kind == "move" or not self.texts:
                self.put(self.new_path(suffix), statements)
        else:
            if kind == "reorder":
                statements.append(statements.pop(position))
            else:
                statements[position : position + (kind == "replace")] = [self.statement(suffix)]
            self.put(name, statements)
        return f"{kind} {name}"


@pytest.mark.parametrize("seed", range(6))
def test_after_random_edits_a_warm_read_equals_a_cold_one(tmp_path, seed):
    def whole_library(memo):
        library = read_path("source", *source_files(tmp_path / "src"), name="my", memo=memo)
        return asdict(library)  # unlike ==, this has every location

    tree = RandomTree(tmp_path, seed)
    stored = {}
    seen = []
    for _ in range(40):
        edit = tree.edit()
        memo = Memo(stored)
        seen.append(whole_library(memo))
        assert seen[-1] == whole_library(Memo()), f"stale after: {edit}"
        stored = pickle.loads(pickle.dumps(memo.results))
    assert sum(before != after for before, after in pairwise(seen)) > 5


def test_an_edit_redoes_only_what_it_affects(project):
    first = Memo()
    read(project, first)
    write(project / "src/sharp.cpp", VERSIONS["src/sharp.cpp"][1] + "\nvoid unrelated() {}")
    second = Memo(first.results)
    read(project, second)
    redone = [key for key, result in second.results.items() if result is not first.results[key]]
    assert [key[0] for key in redone] == ["outline", "rows"]
    assert all("sharp" in key[1] for key in redone)


def test_a_kernel_does_not_depend_on_macro_uses_that_only_mention_its_words(project):
    macro = "#define MAKE(name) int name(long n) { return tools::need(n); }\nMAKE(first);\n"
    write(project / "src/made.cpp", macro)
    first = Memo()
    read(project, first)
    write(project / "src/made.cpp", macro + "// edited")
    second = Memo(first.results)
    read(project, second)
    redone = [key for key, result in second.results.items() if result is not first.results[key]]
    assert [key[0] for key in redone] == ["outline"]


def test_a_header_that_appears_outside_the_path_is_noticed(site):
    site.write(
        "src/ops.cpp",
        '#include "list.h"\nTORCH_LIBRARY(mylib, m) { m.def("blur(Tensor x) -> Tensor"); MORE }',
    )

    def shown():
        return site.opdocs("show", "mylib", "--kind=source", "--path=docs/src").out

    assert "blur" in shown() and "sharpen" not in shown()
    site.write("include/list.h", '#define MORE m.def("sharpen(Tensor x) -> Tensor");')
    assert "sharpen" in shown()
