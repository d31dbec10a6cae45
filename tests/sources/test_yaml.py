"""native_functions.yaml and Declarations.yaml."""

import json
import subprocess
import sys

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from readers import arguments_of, overloads_of, read_path, read_text
from sites import needs

from sphinxext_opdocs.model import Location
from sphinxext_opdocs.model.schema import parse_schema
from sphinxext_opdocs.sources.common import yaml_entries
from sphinxext_opdocs.sources.common.collector import Collector
from sphinxext_opdocs.sources.declarations.reader import readable_type


def test_the_cpp_style_of_2018(tmp_path):
    found = overloads_of(
        read_text(
            tmp_path,
            "native_functions",
            """
        - func: abs(Tensor self) -> Tensor
        - func: abs_(Tensor self) -> Tensor
        - func: abs_out(Tensor result, Tensor self) -> Tensor
          variants: function
        - func: stft(Tensor self, int64_t n, int64_t hop, IntList dims={0,1})
          return:
            - {type: Tensor, name: grid}
          python_default_init:
            hop: n >> 2
          dispatch: stft_all
    """,
        )
    )
    assert (found["abs"].variants, found["abs.out"].variants) == (
        ("function", "method"),
        ("function",),
    )
    assert found["abs_"].arguments[0].mutated
    assert [(a.name, a.is_out) for a in found["abs.out"].arguments] == [
        ("self", False),
        ("result", True),
    ]
    assert [a.default for a in found["stft"].arguments] == [None, None, "n >> 2", "{0,1}"]
    assert found["stft"].returns[0].name == "grid"


def test_todays_keys(tmp_path):
    found = overloads_of(
        read_text(
            tmp_path,
            "native_functions",
            """
        - func: f(Tensor self) -> Tensor
          structured_delegate: f.out
          dispatch: {SparseCPU: g}
          tags: [core, pointwise]
          python_module: nn
        - func: f.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          dispatch:
            CPU, CUDA: h
        - func: fill_.x(Tensor(a!) self, int n) -> Tensor(a!)
          dispatch: {CPU: fill_}
          autogen: fill.x, fill.x_out
        - func: fade_out(Tensor self) -> Tensor
    """,
        )
    )
    assert (found["f"].backends, found["f"].tags, found["f"].python_module) == (
        ("CPU", "CUDA", "SparseCPU"),
        ("core", "pointwise", "pt2_compliant_tag"),
        "nn",
    )
    assert found["fill.x"].signature == "fill.x(Tensor self, int n) -> Tensor"
    assert (
        found["fill.x_out"].signature
        == "fill.x_out(Tensor self, int n, *, Tensor(a!) out) -> Tensor(a!)"
    )
    assert "fade_out" in found


def test_unnamed_overloads_keep_their_names_when_others_come(tmp_path):
    schemas = ["f(Tensor x) -> Tensor", "f(Tensor x, int[] dim) -> Tensor", "f(int k) -> Tensor"]
    two, three = (
        overloads_of(
            read_text(tmp_path, "native_functions", "".join(f"- func: {s}\n" for s in chosen))
        )
        for chosen in (schemas[:2], schemas[::-1])
    )
    assert list(two) == ["f.Tensor_x", "f.Tensor_x_intList_dim"]
    assert all(three[name] == overload for name, overload in two.items())


@needs("torch")
def test_executorch_entries_are_looked_up(tmp_path):
    found = overloads_of(
        read_text(
            tmp_path, "native_functions", "- op: add.out\n- op: clone.out\n- op: unheard_of.out"
        )
    )
    assert [a.name for a in found["add.out"].arguments] == ["self", "other", "alpha", "out"]
    assert [a.name for a in found["clone.out"].arguments] == ["self", "memory_format", "out"]
    assert "pointwise" in found["add.out"].tags
    assert found["unheard_of.out"].signature_unknown


def test_declarations_without_schemas(tmp_path):
    found = overloads_of(
        read_text(
            tmp_path,
            "declarations",
            """
        - name: f_out
          method_of: [Type, namespace]
          arguments:
          - {name: result, type: Tensor &, output: true}
          - {name: n, type: const at::Scalar &, default: 010}
          - {name: on, type: IntList, size: 2, default: {}}
          - {name: no, type: Tensor, is_nullable: true, default: nullptr}
          - {name: y, type: double, default: 1e-05, kwarg_only: false}
          returns: []
        - {name: g, method_of: [Type, Tensor], schema_string: "aten::g.x(Tensor self) -> ()"}
    """,
        )
    )
    assert arguments_of(found["f.out"]) == [
        ("n", "Scalar", "010"),
        ("on", "int[2]", "{}"),
        ("no", "Tensor?", "nullptr"),
        ("y", "float", "1e-05"),
        ("result", "Tensor", None),
    ]
    assert (found["f.out"].variants, found["g.x"].variants) == (("function",), ("method",))


@pytest.mark.parametrize(
    ("cpp", "shown"),
    [
        ("const c10::List<c10::optional<at::Tensor>> &", "Tensor?[]"),
        ("::std::array<bool,3>", "bool[3]"),
        ("c10::optional<at::ArrayRef<double>>", "float[]?"),
        ("Generator *", "Generator"),
    ],
)
def test_cpp_types(cpp, shown):
    assert readable_type(cpp) == shown


words = st.sampled_from(["on", "no", "010", "NULL", "1e-05", "", "a: b", "é", "{}", "- x"])
trees = st.recursive(
    words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=10,
)


@given(st.lists(trees), st.booleans())
def test_yaml_keeps_every_scalar_as_text(tree, flow):
    assert (
        yaml_entries.parse(
            yaml.safe_dump(tree, default_flow_style=flow), Location("f"), Collector()
        )
        == tree
    )


@needs("torch")
def test_the_live_source_and_both_files_agree(site):
    import torchgen

    command = [
        "-m",
        "torchgen.gen",
        "-s",
        f"{torchgen.__path__[0]}/packaged/ATen",
        "-d",
        site.root,
        "--generate",
        "declarations_yaml",
    ]
    subprocess.run([sys.executable, *command], check=True, cwd=site.root)
    generated = read_path("declarations", site.root / "Declarations.yaml")
    declared = read_path("native_functions")
    live = json.loads(
        site.opdocs("show", "aten", "--private", "--no-probe", "--format", "json").passed().out
    )
    expected = {
        f"{operator['name']}.{overload['name']}".rstrip("."): [
            (a["name"], a["type"]) for a in overload["arguments"]
        ]
        for operator in live["operators"]
        for overload in operator["overloads"]
    }
    for library in generated, declared:
        found = {
            name: [(a.name, a.type) for a in o.arguments]
            for name, o in overloads_of(library).items()
        }
        shared = found.keys() & expected.keys()
        assert not library.problems and len(shared) > 3000
        assert {name: found[name] for name in shared} == {name: expected[name] for name in shared}


@needs("torch")
def test_probing_a_file_fills_only_what_it_leaves_out(site):
    site.write(
        "t.cwrap",
        """
        [[
          name: sin
          types: [Float]
          return: argument 0
          arguments:
            - {arg: THTensor* destination, output: True}
            - THTensor* self
        ]]
    """,
    )
    site.write(
        "n.yaml", "- func: cos(Tensor self) -> Tensor\n- func: long_gone(Tensor self) -> Tensor"
    )
    text = (
        site.opdocs("show", "old", "--kind", "cwrap", "--path", "docs/t.cwrap", "--probe")
        .passed()
        .out
    )
    assert "yes: float32\n" in text and "Differentiable in self (measured with torch 2." in text
    text = (
        site.opdocs("show", "old", "--kind", "native_functions", "--path", "docs/n.yaml", "--probe")
        .passed()
        .out
    )
    assert "Measured with torch 2." in text and "Dtypes: unknown" in text


def test_names_do_not_decide_the_era(tmp_path):
    text = "- func: double_out(Tensor self, bool use_double) -> Tensor"
    assert list(overloads_of(read_text(tmp_path, "native_functions", text))) == ["double_out"]


@needs("torch")
def test_the_installed_file_is_read_as_torchgen_reads_it():
    import torchgen
    from torchgen.gen import parse_native_yaml

    folder = f"{torchgen.__path__[0]}/packaged/ATen/native"
    parsed = parse_native_yaml(f"{folder}/native_functions.yaml", f"{folder}/tags.yaml")
    functions = {str(f.func.name): f for f in parsed.native_functions}

    def kernels(function):
        names = (function.func.name, function.structured_delegate)
        indices = parsed.backend_indices.items()
        return {str(key) for key, index in indices if any(name in index.index for name in names)}

    ours = overloads_of(read_path("native_functions"))
    assert ours.keys() == functions.keys()
    for name, function in functions.items():
        expected = parse_schema(str(function.func)).to_overload()
        found = ours[name]
        assert (name, found.arguments, found.returns) == (
            name,
            expected.arguments,
            expected.returns,
        )
        assert (name, set(found.tags)) == (name, set(function.tags))
        assert (name, set(found.variants)) == (name, {v.name for v in function.variants})
        assert (name, set(found.backends)) == (name, kernels(function))


def test_merges_nulls_and_repeated_keys(tmp_path):
    text = """
        - &base
          func: m::a(Tensor self) -> Tensor
          variants: method
          python_module: nn
        - &gpu
          func: m::b(Tensor self) -> Tensor
          variants: function
          dispatch: {CUDA: b}
        - <<: [*base, *gpu]
          func: m::c(Tensor self) -> Tensor
          python_module: ~
        - func: m::d(Tensor self) -> Tensor
          dispatch: {CPU: d}
          dispatch: {CUDA: d}
    """
    library = read_text(tmp_path, "native_functions", text)
    merged = overloads_of(library)["c"]
    assert (merged.variants, merged.backends, merged.python_module) == (("method",), ("CUDA",), "")
    [problem] = library.problems
    assert "'dispatch' is given twice" in problem.message
