"""The rows of operators that a native_functions.yaml declares, on the tree in data/tiny_aten."""

import itertools
import shutil
from pathlib import Path

import pytest
from readers import overloads_of, read_path

from sphinxext_opdocs.analysis.aten import promotion
from sphinxext_opdocs.analysis.aten.native_operators import NativeOperators
from sphinxext_opdocs.model import Condition, dtypes
from sphinxext_opdocs.support.memo import Memo

TREE = Path(__file__).parents[1] / "data" / "tiny_aten"
INTEGERS = set(dtypes.INTEGERS)
EXACT = INTEGERS | {"bool"}
FLOATS = {"float32", "float64"}
COMMON = set(dtypes.COMMON)


def read(tree, **keys):
    files = sorted(path for path in tree.rglob("*") if path.suffix not in ("", ".txt"))
    return read_path("source", *files, **keys)


@pytest.fixture(scope="module")
def library():
    return read(TREE)


def row_of(library, name, device="cpu"):
    return next(row for row in overloads_of(library)[name].availability if row.device == device)


@pytest.fixture
def tree(tmp_path):
    return shutil.copytree(TREE, tmp_path / "tree")


def edit(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new))


CELLS = {
    "a dispatch entry": ("blur", "cpu", FLOATS),
    "another device's entry": ("blur", "cuda", {"float16", "bfloat16"}),
    "a generated out form": ("blur.out", "cpu", FLOATS),
    "a factory's dtype": ("ramp", "cpu", INTEGERS),
    "integers become floats": ("wave", "cpu", EXACT | FLOATS),
    "a stub that a .cu file fills": ("wave", "cuda", EXACT | FLOATS | {"float16"}),
    "no float fits an integer in place": ("wave_", "cpu", FLOATS),
    "a check in the meta function": ("flip_sign", "cpu", INTEGERS - {"uint8"}),
    "promotion does not count for bool": ("rest.Tensor", "cpu", INTEGERS | FLOATS),
    "a comparison's inputs": ("below.Tensor", "cpu", FLOATS),
    "a generated loop": ("add.Tensor", "cpu", INTEGERS | FLOATS | {"float16"}),
    "a generated loop for one device": ("add.out", "cuda", INTEGERS | set(dtypes.FLOATS)),
    "precomputed values": ("pool", "cpu", {"float16", "float32"}),
    "a number of any kind": ("add.Scalar", "cpu", EXACT | FLOATS | {"float16"}),
    "a result's dtype": ("blurred_wave", "cpu", EXACT | FLOATS),
    "a result's dtype on another device": ("blurred_wave", "cuda", {"float16"}),
    "a conversion": ("blur_as_float", "cpu", COMMON - set(dtypes.COMPLEX)),
    "an integer keeps integers": ("twice", "cpu", INTEGERS - {"uint8"}),
    "a mode that the caller chooses": ("scale", "cpu", INTEGERS | FLOATS),
    "a mode that a composite fixes": ("scale_exactly", "cpu", INTEGERS),
    "a number that fills an optional": ("peak_along", "cpu", INTEGERS),
    "a string that chooses the overload": ("size_by_name", "cpu", FLOATS),
    "a view": ("peek", "cpu", COMMON),
    "a generated copy of a view": ("peek_copy", "cpu", COMMON),
    "a call of itself": ("widen", "cpu", FLOATS | {"float16"}),
}


@pytest.mark.parametrize(("name", "device", "yeses"), CELLS.values(), ids=CELLS)
def test_every_common_cell_is_answered(library, name, device, yeses):
    row = row_of(library, name, device)
    assert (COMMON & set(row.supported), COMMON & set(row.unsupported)) == (yeses, COMMON - yeses)


def test_a_fraction_makes_floats_of_integers(library):
    [reason] = row_of(library, "half_more").reasons
    assert reason.cause == "always-fails"


@pytest.mark.parametrize(
    ("name", "yeses", "noes", "cause"),
    [
        ("thin", FLOATS, set(), "unnamed"),
        ("borrowed", set(), COMMON - set(dtypes.FLOATS), "unknown-call"),
        ("missing", set(), set(), "no-definition"),
    ],
)
def test_a_shortcut_and_unknown_code_give_no_yes(library, name, yeses, noes, cause):
    row = row_of(library, name)
    assert (set(row.supported), COMMON & set(row.unsupported)) == (yeses, noes)
    assert {reason.cause for reason in row.reasons} == {cause}


def test_a_row_names_the_line_of_its_switch_and_its_other_tensors(library):
    row = row_of(library, "blur")
    assert (row.origin, row.arguments) == ("native/Plain.cpp:7", (("index", ("int64",)),))
    assert row_of(library, "wave_", "cuda").origin == "native/cuda/Kernels.cu:4"


def test_a_tensor_that_is_promoted_is_not_said_to_need_the_main_dtype(library):
    row = row_of(library, "rest.Tensor")
    assert (row.varied, row.arguments) == (("self",), ())


def test_a_composite_that_chooses_by_device_lacks_nothing_on_another(tree):
    edit(
        tree / "native/Plain.cpp",
        "{ return self.wave().blur(index); }",
        "{ return self.is_mps() ? self.wave() : (self.is_cpu() ? self : self.wave()).blur(index); }",
    )
    row = row_of(read(tree), "blurred_wave", "mps")
    assert (row.status, row.needs) == ("", ())


def test_every_form_has_the_requirements_of_the_meta_function(library):
    for name in ("flip_sign", "flip_sign.out"):
        conditions = [one.condition for one in row_of(library, name).requirements]
        assert "self.dim() <= 2" in conditions


def test_a_build_flag_and_a_gpu_generation_are_conditions(library):
    on_cpu, on_cuda = (row_of(library, "factor", device) for device in ("cpu", "cuda"))
    assert on_cpu.conditions == (Condition("AT_BUILD_WITH_LAPACK()", ("float32", "float64")),)
    assert on_cuda.conditions == (Condition("major compute capability >= 8", ("bfloat16",)),)
    assert "bfloat16" in on_cuda.supported


def test_defines_decide_a_condition_and_override_the_defaults():
    library = read(TREE, defines={"AT_BUILD_WITH_LAPACK()": "1", "USE_ROCM": "1"})
    assert row_of(library, "factor").conditions == ()
    assert row_of(library, "blur", "cuda").supported == ("bfloat16",)


@pytest.mark.parametrize(
    ("name", "device", "status", "needs"),
    [
        ("wave", "mps", "native", ()),
        ("blur", "mps", "unsupported", ()),
        ("blur.out", "mps", "unsupported", ()),
        ("blur.out", "cuda", "native", ()),
        ("factor", "mps", "fallback", ()),
        ("blurred_wave", "mps", "", ("blur",)),
        ("scale_exactly", "cuda", "unsupported", ("scale",)),
        ("compact", "cpu", "", ()),
    ],
)
def test_statuses(library, name, device, status, needs):
    row = row_of(library, name, device)
    assert (row.status, row.needs) == (status, needs)


def test_objective_c_gives_only_the_noes_of_its_checks(library):
    row = row_of(library, "wave", "mps")
    assert (row.supported, row.unsupported) == ((), ("float64",))


def test_the_library_has_the_trees_version_and_no_problem(library):
    assert (library.version, library.problems) == ("0.3.1", ())


def test_a_backends_own_file_adds_its_kernels_and_says_nothing_of_the_rest(tree):
    (tree / "xpu").mkdir()
    entry = "- func: blur(Tensor self, Tensor index) -> Tensor\n  dispatch:\n    XPU: blur_xpu\n"
    (tree / "xpu/native_functions.yaml").write_text(entry)
    (tree / "xpu/Blur.cpp").write_text("""
        namespace at::native {
        Tensor blur_xpu(const Tensor& self, const Tensor& index) {
          AT_DISPATCH_COMPLEX_TYPES(self.scalar_type(), "blur", [&] {});
          return self;
        }}""")
    library = read(tree)
    assert row_of(library, "blur", "xpu").supported == dtypes.COMPLEX
    assert "xpu" not in {row.device for row in overloads_of(library)["wave"].availability}


def test_a_template_that_lists_fallbacks_serves_every_form(tree):
    (tree / "Makefile.template").write_text("all: it's { no C++")
    (tree / "Fallback.template").write_text("""
        TORCH_LIBRARY_IMPL(aten, MPS, m) {
          std::vector<std::string> names = {"flip_sign.out", "blur"};
          for (auto& name : names) {
            m.impl(name.c_str(), torch::CppFunction::makeFromBoxedFunction<&cpu_fallback>());
          }
        }""")
    library = read(tree)
    for name in ("blur", "flip_sign.out", "flip_sign"):
        assert row_of(library, name, "mps").status == "fallback"
    assert library.problems == ()


def test_the_keys_and_the_order_of_outputs_of_old_releases(tree):
    with (tree / "native/native_functions.yaml").open("a") as file:
        file.write(
            "- func: old.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)\n"
            "  dispatch: {DefaultBackend: old_out}\n"
        )
    (tree / "native/Old.cpp").write_text("""
        namespace at::native {
        Tensor& old_out(Tensor& result, const Tensor& self) {
          AT_DISPATCH_COMPLEX_TYPES(self.scalar_type(), "old", [&] {});
          return result;
        }}""")
    assert row_of(read(tree), "old.out").supported == dtypes.COMPLEX


def test_a_broken_entry_is_a_problem_and_costs_no_other(tree):
    edit(tree / "native/native_functions.yaml", "thin(Tensor self,", "thin(Tensor self,,")
    library = read(tree)
    [problem] = library.problems
    assert problem.location.file.endswith("native_functions.yaml")
    assert set(row_of(library, "blur").supported) == FLOATS


def test_an_edit_to_one_kernel_walks_only_what_it_affects(tree, monkeypatch):
    memo = Memo()
    read(tree, memo=memo)
    edit(tree / "native/cuda/Kernels.cu", "REDUCED_FLOATING_TYPES", "FLOATING_TYPES")
    walked = set()
    walk = NativeOperators._walked
    monkeypatch.setattr(
        NativeOperators, "_walked", lambda self, *what: walked.add(what) or walk(self, *what)
    )
    library = read(tree, memo=Memo(memo.results))
    assert {("blur", "CUDA"), ("blurred_wave", "CUDA")} <= walked
    assert not {name for name, device in walked if device != "CUDA" or name.startswith("add")}
    assert library == read(tree)
    assert set(row_of(library, "blurred_wave", "cuda").supported) >= EXACT | FLOATS


def test_promotion_agrees_with_torch():
    torch = pytest.importorskip("torch")
    names = [*dtypes.COMMON, "complex32", "uint16", "float8_e5m2"]
    for one, other in itertools.product(names, repeat=2):
        try:
            common = str(torch.promote_types(getattr(torch, one), getattr(torch, other)))
        except RuntimeError:
            common = None
        assert promotion.of_tensors(one, other) == (common and common.removeprefix("torch."))
    for name in dtypes.COMMON:
        tensor = torch.empty(2, dtype=getattr(torch, name))
        for kind, number in {"bool": True, "int64": 1, "float64": 0.5}.items():
            assert f"torch.{promotion.with_number(name, kind)}" == str(
                torch.result_type(tensor, number)
            )
