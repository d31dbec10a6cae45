"""After any edit, reading with the last run's results gives what reading from scratch gives."""

import pickle
import random

import pytest
from readers import read_path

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


def test_an_edit_redoes_only_what_it_affects(project):
    first = Memo()
    read(project, first)
    write(project / "src/sharp.cpp", VERSIONS["src/sharp.cpp"][1] + "\nvoid unrelated() {}")
    second = Memo(first.results)
    read(project, second)
    redone = [key for key, result in second.results.items() if result is not first.results[key]]
    assert [key[0] for key in redone] == ["outline", "rows"]
    assert all("sharp" in key[-1] for key in redone)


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
