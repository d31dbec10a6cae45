import re
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st
from readers import arguments_of, overloads_of, read_path, read_text, supported

from sphinxext_opdocs.sources.cwrap.defined_if import parse_condition

INTEGERS = {"uint8", "int8", "int16", "int32", "int64"}


def block(text):
    return f"[[\n{textwrap.indent(textwrap.dedent(text).strip(), '  ')}\n]]\n"


def test_arguments_options_and_returns(tmp_path):
    library = read_text(
        tmp_path,
        "cwrap",
        "int cpp() { return a[[0]]; }\n"
        + block("""
        name: THPTensor_(variance)
        python_name: var
        with_stateless: True
        options:
          - return: accreal
            arguments:
              - THTensor* self
              - THTensor* self
              - {arg: bool unbiased, if_true: 0, if_false: 1, default: 0}
              - CONSTANT 1, 2
          - return: argument 0,2
            arguments:
              - {arg: THTensor* result, output: True}
              - argument 0
              - {type: THIndexTensor*, name: index}
              - {arg: real alpha, default: AS_REAL(1)}
              - {arg: THBoolTensor* mask, default: NULL}
    """)
        + block("name: by_hand\nonly_register: True"),
    )
    by_hand, var = library.operators
    whole, indexed = var.overloads
    assert arguments_of(whole) == [("self", "Tensor", None), ("unbiased", "bool", "True")]
    assert arguments_of(indexed) == [
        ("index", "LongTensor", None),
        ("alpha", "Scalar", "1"),
        ("mask", "ByteTensor", "None"),
        ("result", "Tensor", None),
    ]
    assert [a.required for a in indexed.arguments] == [True, False, False, False]
    assert [result.name for result in indexed.returns] == ["result", "index"]
    assert whole.variants == ("function", "method")
    assert by_hand.overloads[0].signature_unknown


@pytest.mark.parametrize(
    ("file", "keys", "expected"),
    [
        (
            "T.cwrap",
            "defined_if: CUDA_HALF || !IS_CUDA && defined(TH_REAL_IS_INT)",
            {"cpu": {"int32"}, "cuda": {"float16"}},
        ),
        ("T.cwrap", "types: [floating_point]\nbackends: [CPU]", {"cpu": {"float32", "float64"}}),
        ("T.cwrap", "types: [half]\ncpu_half: True", {"cpu": {"float16"}, "cuda": {"float16"}}),
        ("T.cwrap", "backend_type_pairs: [[CUDA, integral]]", {"cuda": INTEGERS}),
        (
            "T.cwrap",
            "types: [Int]\nbackends: [CPU]\nbackend_type_pairs: [[CUDA, Float]]",
            {"cpu": {"int32"}, "cuda": {"float32"}},
        ),
        (
            "Declarations.cwrap",
            "types: [Int]\nbackends: [CPU]\nbackend_type_pairs: [[CUDA, Float]]",
            {"cuda": {"float32"}},
        ),
        (
            "Declarations.cwrap",
            "types: [integral]\ncpu_bool: True",
            {"cpu": {"bool", *INTEGERS}, "cuda": INTEGERS},
        ),
        (
            "Declarations.cwrap",
            "backend_types: {CPU: [Long]}\naten_sparse: True",
            {"cpu": {"int64"}, "sparse_cpu": {"int64"}},
        ),
    ],
)
def test_dtypes(tmp_path, file, keys, expected):
    assert (
        supported(overloads_of(read_text(tmp_path, "cwrap", block(f"name: f\n{keys}"), file))["f"])
        == expected
    )


def test_guards_reach_into_includes_and_blocks_merge(tmp_path):
    (tmp_path / "part.cwrap").write_text(
        block("name: f\ntypes: [Float]") + block("name: only_cpu\ntypes: [Float]")
    )
    text = (
        "#if !IS_CUDA && \\\n  !IS_DISTRIBUTED\n!!inc part.cwrap\n#else\n"
        + block("name: f\ntypes: [Int]")
        + "#endif\n"
    )
    found = overloads_of(read_text(tmp_path, "cwrap", text))
    assert supported(found["f"]) == {"cpu": {"float32"}, "cuda": {"int32"}}
    assert supported(found["only_cpu"]) == {"cpu": {"float32"}}


def test_an_unknown_name_in_a_condition_is_reported(tmp_path):
    [problem] = read_text(tmp_path, "cwrap", block("name: f\ndefined_if: WITH_MAGMA")).problems
    assert "WITH_MAGMA" in problem.message


def test_pytorch_0_3_1(shared):
    library = read_path("cwrap", shared / "corpus/cwrap/pytorch-0.3.1/TensorMethods.cwrap")
    operators = {operator.name: operator for operator in library.operators}
    assert supported(operators["atan2"].overloads[0]) == {
        "cpu": {"float32", "float64"},
        "cuda": {"float32"},
    }
    assert {
        a.default for o in operators["var"].overloads for a in o.arguments if a.name == "unbiased"
    } == {"True"}


expressions = st.recursive(
    st.sampled_from(["A", "B", "defined(C)", "defined A", "0", "1"]),
    lambda inner: st.one_of(
        inner.map("!({})".format),
        st.builds("{} && {}".format, inner, inner),
        st.builds("{} || {}".format, inner, inner),
    ),
    max_leaves=8,
)


@given(expressions, st.fixed_dictionaries(dict.fromkeys("ABC", st.booleans())))
def test_conditions_agree_with_python(text, values):
    python = (
        re.sub("defined", "", text).replace("&&", "and").replace("||", "or").replace("!", " not ")
    )
    assert parse_condition(text)(values.get) == bool(eval(python, dict(values)))
