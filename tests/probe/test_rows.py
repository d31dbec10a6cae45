"""What a row says besides yes and no: suspects, other arguments and results."""

import json
import re

from sites import dtype_marks, needs

pytestmark = needs("torch")

LIBRARY = """
    def define(schema, kernel):
        lib.define(schema)
        lib.impl(schema.partition("(")[0], kernel, "CPU")

    def floats(x):
        assert x.dtype in (torch.float16, torch.float32), "dtype"
        return x

    def careless(x):
        return x * (5 if floats(x).dtype == torch.float16 else 2)

    def gather(out, index, x):
        assert out.dtype == torch.float32
        out.copy_(floats(x).index_select(0, index))

    def scaled(x, scale):
        assert scale.dtype == torch.float32, "dtype"
        return floats(x) * scale.to(x.dtype), x.argmax(0), (x * scale).sum(0)

    def switched(x, is_on, shift):
        return floats(x) * 2 + floats(shift) if is_on.flatten()[0].item() == 1 else x.clone()

    def unchecked(x):
        halves = x.new_empty(0, dtype=torch.float16).set_(x.untyped_storage(), 0, x.shape)
        return halves.float().nan_to_num(0, 0, 0).clamp(-9, 9) * 2

    def raw_scale(x, scale):
        as_floats = x.new_empty(0, dtype=torch.float32)
        as_floats.set_(scale.untyped_storage(), 0, scale.shape)
        return floats(x) * as_floats.nan_to_num(0, 0, 0).clamp(-9, 9).to(x.dtype)

    def stepped(weights, gradient):
        floats(weights).sub_(floats(gradient))

    def ranked(a, b, c, d, e, f, g, h):
        for tensor, rank in zip((a, b, c, d, e, f, g, h), (1, 3, 1, 4, 3, 1, 5, 3)):
            if tensor.dim() != rank:
                raise RuntimeError(f"expected {rank} dims but tensor has {tensor.dim()}")
        return floats(a) * 2

    def masked(bits, logits):
        assert bits.dtype == torch.int32, "dtype"
        floats(logits).masked_fill_(bits % 2 == 0, -9)

    def rescaled(flag, grads):
        assert flag.dtype == torch.int32, "dtype"
        flag.fill_(int(floats(grads).mul_(3).isfinite().all()) + 4)

    def pixels(image, dtype):
        assert image.dtype in (torch.uint8, torch.float32) and dtype.is_floating_point, "dtype"
        return (image / (255 if image.dtype == torch.uint8 else 1) - 0.5).to(dtype)

    define("masked(Tensor bits, Tensor(a!) logits) -> ()", masked)
    define("rescaled_(Tensor(a!) flag, Tensor(b!) grads) -> ()", rescaled)
    define("pixels(Tensor image, ScalarType dtype) -> Tensor", pixels)
    define("unchecked(Tensor x) -> Tensor", unchecked)
    define("raw_scale(Tensor x, Tensor scale) -> Tensor", raw_scale)
    define("stepped(Tensor(a!) weights, Tensor gradient) -> Tensor?", stepped)
    define(f"ranked({', '.join(f'Tensor {name}' for name in 'abcdefgh')}) -> Tensor", ranked)
    define("careless(Tensor x) -> Tensor", careless)
    define("noisy(Tensor x) -> Tensor", lambda x: floats(x) * torch.rand_like(x))
    define("gather(Tensor(a!) out, Tensor index, Tensor x) -> ()", gather)
    define("scaled(Tensor x, Tensor scale) -> (Tensor, Tensor, Tensor)", scaled)
    define("switched(Tensor x, Tensor is_on, Tensor shift) -> Tensor", switched)
"""
BOTH = ["float16", "float32"]


def rows(site, *arguments):
    run = site.opdocs("show", "mylib", "-c", site.docs, "--format", "json", *arguments).passed()
    operators = json.loads(run.out)["operators"]
    return {op["name"]: op["overloads"][0]["availability"]["cpu"] for op in operators}


def test_rows(site):
    site.library(LIBRARY, probe=True)
    found = rows(site)
    careless, gather, scaled = found["careless"], found["gather"], found["scaled"]
    assert (careless["supported"], careless["suspect"]) == (["float32"], ["float16"])
    assert "float16" not in careless["unsupported"]
    assert found["unchecked"]["supported"] == ["float16"]
    assert {"float32", "bfloat16", "float8_e5m2"} <= set(found["unchecked"]["suspect"])
    assert found["raw_scale"]["supported"] == BOTH
    assert found["raw_scale"]["arguments"] == {"scale": ["float32"]}
    assert found["stepped"]["supported"] == found["ranked"]["supported"] == BOTH
    assert found["masked"]["supported"] == found["rescaled_"]["supported"] == BOTH
    assert found["pixels"]["supported"] == ["uint8", "float32"]
    assert found["noisy"]["supported"] == found["switched"]["supported"] == BOTH
    assert (gather["varied"], gather["supported"]) == (["x"], BOTH)
    assert gather["arguments"] == {"out": ["float32"], "index": ["int32", "int64"]}
    assert gather["results"] == ["float32"]
    assert (scaled["supported"], scaled["arguments"]) == (BOTH, {"scale": ["float32"]})
    assert scaled["results"] == ["T", "int64", "float32"]

    site.summary("mylib::careless", "mylib::scaled")
    site.build()
    [(_, marks)] = dtype_marks(site.html("gen/mylib.careless"))
    assert "suspect" in marks["float16"]
    assert marks["float16"] not in (marks["float32"], marks["float64"])


def test_an_optional_tensor_follows_only_if_the_call_looks_at_it(site):
    more = """
    def shifted(x, shift=None, starts=None, ends=None):
        assert shift is None or shift.dtype == x.dtype, "dtype"
        if starts is not None and ends is not None:
            assert starts.dtype == ends.dtype == torch.int64, "dtype"
        return floats(x) * 2 if shift is None else floats(x) + shift

    optional = ", ".join(f"Tensor? {name}=None" for name in ("shift", "starts", "ends"))
    define(f"shifted(Tensor x, {optional}) -> Tensor", shifted)
    """
    site.library(LIBRARY + more, probe=True)
    assert rows(site, "--include", "shifted")["shifted"]["followers"] == ["shift"]


def test_a_tolerance_can_be_set(site):
    site.library(LIBRARY, probe={"compare": {"fp16": 2}})
    assert rows(site, "--include", "careless")["careless"]["supported"] == BOTH


def test_a_snapshot_without_the_newer_keys_passes_the_check(site):
    site.library(LIBRARY, probe=True)
    command = "snapshot", "mylib", "-c", site.docs, "--include", "scaled", "-o", "ops.json"
    site.opdocs(*command).passed()
    path = site.root / "ops.json"
    older = json.loads(path.read_text())
    row = older["operators"][0]["overloads"][0]["availability"]["cpu"]
    del row["arguments"], row["results"]
    path.write_text(json.dumps(older))
    site.opdocs(*command, "--check").passed()
    row["supported"].pop()
    path.write_text(json.dumps(older))
    assert site.opdocs(*command, "--check").status == 1


def test_a_mistyped_device_is_an_error(site):
    site.library(LIBRARY, probe={"devices": ["cdua"]})
    run = site.opdocs("show", "mylib", "-c", site.docs)
    assert run.status == 2
    assert "no device 'cdua'" in run.err


def test_readers_get_reasons_and_the_author_gets_advice(site):
    never = 'define("never(Tensor x) -> Tensor", lambda x: 1 / 0)'
    url = "https://example.org/{path}#L{line}"
    site.library(f"{LIBRARY}    {never}", probe=True, source_url=url)
    (site.root / ".git").mkdir()
    site.summary("mylib::noisy", "mylib::never")
    advice = "Supply a call"
    assert f"no dtypes for mylib::never. {advice}" in site.build().out
    assert advice in site.opdocs("show", "mylib::never", "-c", site.docs).out
    assert advice not in site.text("gen/mylib.never")
    page = site.html("gen/mylib.noisy")
    assert re.search("float64.*: AssertionError: dtype", page.select_one("details li").text)
    assert page.select_one(".op-legend").text.startswith("✓ supported · ✕ not supported")
    link = page.select_one('a[href^="https://example.org/docs/mylib.py#L"]')
    assert link.text == "Source: mylib.py:6"
    site.build(builder="text", out=site.root / "text")
    assert "AssertionError: dtype" in " ".join(
        (site.root / "text/gen/mylib.noisy.txt").read_text().split()
    )
