import pytest
from hypothesis import given
from hypothesis import strategies as st

from sphinxext_opdocs.model.schema import Parameter, Schema, SchemaError, parse_schema
from sphinxext_opdocs.support.errors import OpdocsError


def test_every_schema_of_torch_agrees_with_its_own_parser():
    torch = pytest.importorskip("torch")
    schemas = torch._C._jit_get_all_schemas()
    assert len(schemas) > 3000
    for oracle in schemas:
        schema = parse_schema(str(oracle))
        assert str(schema) == str(oracle)
        assert (f"{schema.namespace}::{schema.name}", schema.overload) == (
            oracle.name,
            oracle.overload_name,
        )
        ours = [a for a in schema.to_overload().arguments if a.type != "..."]
        assert [(a.name, a.keyword_only, not a.required) for a in ours] == [
            (a.name, a.kwarg_only, a.has_default_value()) for a in oracle.arguments
        ]
        for argument, theirs in zip(ours, oracle.arguments, strict=True):
            assert argument.mutated or not (theirs.alias_info and theirs.alias_info.is_write)
        assert len([r for r in schema.results if r.type != "..."]) == len(oracle.returns)


@pytest.mark.parametrize(
    ("declared", "name", "type_", "default", "mutated"),
    [
        ("Tensor! x", "x", "Tensor", None, True),
        ("Tensor!x", "x", "Tensor", None, True),
        ("Tensor(k_new!)? k = None", "k", "Tensor?", "None", True),
        ("Tensor?(a!) out", "out", "Tensor?", None, True),
        ("Tensor(a -> *) x", "x", "Tensor", None, False),
        ("std::array<bool,3> mask", "mask", "std::array<bool,3>", None, False),
        ("Generator * g=nullptr", "g", "Generator *", "nullptr", False),
        ("IntList[2] dims={0,1}", "dims", "IntList[2]", "{0,1}", False),
        ('str s="a<b\'c, =)"', "s", "str", '"a<b\'c, =)"', False),
        ("Dict(str, t)(a!) d", "d", "Dict(str, t)", None, True),
    ],
)
def test_loose_forms(declared, name, type_, default, mutated):
    [argument] = parse_schema(f"f({declared})->()").to_overload().arguments
    assert (argument.name, argument.type, argument.default, argument.mutated) == (
        name,
        type_,
        default,
        mutated,
    )


@pytest.mark.parametrize(
    "text",
    [
        "",
        "f",
        "f(Tensor x",
        "f(Tensor) -> ()",
        "f(int x=) -> ()",
        "f() Tensor",
        "f() ->",
        'f(str s=")',
    ],
)
def test_broken_schemas_are_refused(text):
    with pytest.raises(SchemaError):
        parse_schema(text)


names = st.from_regex(r"[a-z_][a-z0-9_]{0,5}", fullmatch=True)
types = st.sampled_from(["Tensor", "Tensor(a!)[]", "Tensor(a -> *)", "int[2]?", "(str, t)[]"])
defaults = st.sampled_from([None, "-1e-05", "[0, 1]", '"a,\\")"', "Mean", "'->'"])


@given(
    names,
    st.lists(st.tuples(types, names, defaults), max_size=5),
    st.integers(0, 5),
    st.lists(types, max_size=3),
)
def test_printing_and_parsing_are_inverse(name, declared, star, results):
    parameters = tuple(Parameter(*p, keyword_only=n >= star) for n, p in enumerate(declared))
    schema = Schema("ns", name, "", parameters, tuple(map(Parameter, results)), len(results) != 1)
    assert parse_schema(str(schema)) == schema


@given(st.text("f(Tx )[]<>{},=*!?-'\"\\.:", max_size=25))
def test_any_text_parses_stably_or_is_refused(text):
    try:
        schema = parse_schema("f(" + text)
    except OpdocsError:
        return
    assert parse_schema(str(schema)) == schema
