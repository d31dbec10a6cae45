"""Recording and measuring lose nothing of the user's, and publish nothing private."""

import json
import platform
import sys

import pytest
from sites import needs

pytestmark = needs("torch")
TOKEN = "correcthorse"


def record(site, script):
    site.environment["PYTHONPATH"] = str(site.docs)
    command = [sys.executable, "-c", f"import os, torch, mylib; ops = torch.ops.mylib; {script}"]
    run = site.opdocs("record", "mylib", "-o", "docs/mylib.calls", "--", *command).passed()
    return run.err, (site.docs / "mylib.calls").read_text()


def measure(site):
    """The snapshot's text, and each operator's row."""
    text = site.opdocs("show", "mylib", "-c", site.docs, "--format", "json").passed().out
    operators = json.loads(text)["operators"]
    return text, {op["name"]: op["overloads"][0]["availability"]["cpu"] for op in operators}


def test_a_recorded_call_replays_its_mode_and_nothing_that_reaches_outside(site):
    results, log = site.write("results.txt", ""), site.write("log.txt", "")
    library = f"""
        def note(*arguments):
            with open({str(log)!r}, "a") as file:
                file.write("called")
        def save(x, target):
            torch.save(x, target)
            return x + 1
        def sign(x, label):
            return x * len(label)
        def resize(x, size, mode):
            assert size == 37 and mode[::-1] == "raenilib"
            return x * 2
        def checked(x, size, dump_path=None):
            assert size == 37
            if dump_path is not None:
                note()
            return x * 2
        for schema, kernel in {{
            "save(Tensor x, str target) -> Tensor": save,
            "sign(Tensor x, str label) -> Tensor": sign,
            "tagged(Tensor x, str label) -> Tensor": sign,
            "resize(Tensor x, int size, str mode) -> Tensor": resize,
            "checked(Tensor x, int size, str? dump_path=None) -> Tensor": checked,
            "report(Tensor x) -> ()": note,
            "send(Tensor x, int fd) -> Tensor": lambda x, fd: note() or x + 1,
        }}.items():
            lib.impl(lib.define(schema), kernel, "CPU")
    """
    site.library(library, probe={"calls": ["mylib.calls"]})
    site.environment["SETTING"] = TOKEN
    printed, calls = record(
        site,
        f"x = torch.rand(4, 5); ops.save(x, {str(results)!r}); ops.sign(x, os.environ['SETTING']); "
        "ops.tagged(x, 'swordfish'); ops.resize(x, 37, 'bilinear'); ops.checked(x, 37); "
        "ops.report(x); ops.send(x, 9)",
    )
    assert "strings kept: 'bilinear', 'swordfish'" in printed
    assert "values withheld: fd of send, label of sign, target of save" in printed
    assert TOKEN not in calls and "results.txt" not in calls

    results.write_text("mine")
    log.write_text("")
    snapshot, rows = measure(site)
    assert (results.read_text(), log.read_text()) == ("mine", "")
    assert {name for name, row in rows.items() if row["supported"]} == {
        "sign",
        "tagged",
        "resize",
        "checked",
    }
    assert "mode='bilinear'" in rows["resize"]["example"]
    assert "'target' refers to something outside" in rows["save"]["note"]
    assert [word for word in (TOKEN, "swordfish", "results.txt") if word in snapshot] == []


def test_an_output_buffer_is_stored_without_its_contents_even_if_the_schema_hides_it(site):
    library = """
        def fill(x, out, key):
            assert key == 499500
            out.copy_(x.sign())
        lib.impl(lib.define("declared(Tensor x, Tensor(a!) out, int key) -> ()"), fill, "CPU")
        lib.impl(lib.define("hidden(Tensor x, Tensor out, int key) -> ()"), fill, "CPU")
    """
    site.library(library, probe={"calls": ["mylib.calls"]})
    call = "ops.{}(torch.randn(20), torch.full((20,), 31337), 499500)"
    _, calls = record(site, f"{call.format('declared')}; {call.format('hidden')}")
    assert "31337" not in calls
    assert all("float32" in row["supported"] for row in measure(site)[1].values())


def test_recording_again_cleans_a_file_of_format_1(site):
    bytes_ = {"dtype": "uint8", "shape": [16], "values": list(b"password=hunter2")}
    arguments = {"out": bytes_, "table": "/home/alice/t"}
    call = {"operator": "old", "arguments": arguments, "kind": "table=/home/alice/t", "size": 16}
    site.write("mylib.calls", json.dumps({"format": 1, "namespace": "mylib", "calls": [call]}))
    site.opdocs("record", "mylib", "-o", "docs/mylib.calls", "--", sys.executable, "-c", "pass")
    assert json.loads((site.docs / "mylib.calls").read_text())["calls"] == [
        {
            "operator": "old",
            "arguments": {
                "out": {"dtype": "uint8", "shape": [16]},
                "table": {"withheld": "reference"},
            },
        }
    ]


def test_no_secret_gets_out_through_a_sample_a_default_an_error_or_the_cache(site):
    library = """
        import os
        SECRET = os.environ["MY_TOKEN"]
        @torch.library.custom_op("mylib::defaulted", mutates_args=())
        def defaulted(x: Tensor, label: str = SECRET) -> Tensor:
            assert x.is_floating_point(), f"wrong dtype for {SECRET}"
            return x * 2
        lib.impl(lib.define("sampled(Tensor x, str[] labels) -> Tensor"), lambda x, _: x + x, "CPU")
        def samples(operator, device, dtype):
            return [(torch.ones(4).to(dtype), [SECRET])] if "sampled" in operator else None
        def plain(x, label=SECRET): ...
    """
    site.library(library, probe={"samples": "mylib.samples"})
    site.environment["MY_TOKEN"] = TOKEN
    snapshot, rows = measure(site)
    assert "wrong dtype for ..." in snapshot and "float32" in rows["sampled"]["supported"]
    as_python = site.opdocs("show", "mylib::plain", "-c", site.docs, "--kind=python", "--no-probe")
    assert "label" in as_python.passed().out
    cached = [file.read_bytes() for file in (site.root / "cache").rglob("*") if file.is_file()]
    assert cached
    assert not any(
        TOKEN.encode() in data for data in (*cached, (snapshot + as_python.out).encode())
    )


def test_a_kernel_cannot_overwrite_move_or_delete_a_file_that_was_there(site):
    file = site.write("data/checkpoint.txt", "mine")
    library = f"""
        import os, pathlib, shutil
        file = pathlib.Path({str(file)!r})
        for name, action in {{
            "overwrites": lambda: file.write_text("lost"),
            "deletes": lambda: file.unlink(),
            "moves": lambda: file.rename("elsewhere"),
            "clears": lambda: shutil.rmtree(file.parent),
            "scribbles": lambda: pathlib.Path("scratch.txt").write_text("its own"),
            "only_in_int8": lambda: None,
        }}.items():
            def kernel(x, name=name, action=action):
                action()
                if name == "only_in_int8" and x.dtype == torch.int8:
                    file.write_text("lost")
                return x + x
            lib.impl(lib.define(name + "(Tensor x) -> Tensor"), kernel, "CPU")
    """
    site.library(library, probe=True)
    rows = measure(site)[1]
    assert file.read_text() == "mine"
    assert {name for name, row in rows.items() if row["supported"]} == {"scribbles", "only_in_int8"}
    assert "int8" not in rows["only_in_int8"]["supported"] + rows["only_in_int8"]["unsupported"]


def test_a_made_up_length_has_room_for_the_indices_and_replaces_no_default(site):
    library = """
        def histogram(weights, index, n=None):
            assert index.dtype == torch.int64 and index.shape == weights.shape
            n = int(index.max()) + 1 if n is None else n
            # As on the heap, a stray write lands behind the result and raises nothing.
            memory = weights.new_zeros(*weights.shape[:-1], n + 64).scatter_add_(-1, index, weights)
            return memory[..., :n].clone()
        for name, length in ("required", "int n"), ("optional", "int? n=None"):
            schema = f"{name}(Tensor weights, Tensor index, {length}) -> Tensor"
            lib.impl(lib.define(schema), histogram, "CPU")
    """
    site.library(library, probe=True)
    rows = measure(site)[1]
    assert "n=" not in rows["optional"]["call"]
    check = "\nassert index.max() < result.shape[-1] < 60"
    site.environment["PYTHONPATH"] = str(site.docs)
    site.run_python("\n".join(row["example"] + check for row in rows.values()))


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc's heap checks")
def test_a_call_that_writes_past_its_result_is_no_working_call(site):
    library = """
        import ctypes
        def scale(x, depth):
            result = x * 2
            if depth < 3:
                # glibc can take other bytes for its own mark, but never a one.
                ctypes.memset(result.data_ptr(), 1, result.nbytes + 1)
            return result
        lib.impl(lib.define("scale(Tensor x, int depth) -> Tensor"), scale, "CPU")
    """
    site.library(library, probe=True)
    assert measure(site)[1]["scale"]["call"] == "scale(x=T[4, 4], depth=4)"


def test_a_missing_kernel_that_is_met_between_crashes_gives_no_noes(site):
    library = """
        import os
        lib.impl(lib.define("on_gpu(Tensor x) -> Tensor"), torch.clone, "CUDA")
        def stray(x, count):
            return torch.ops.mylib.on_gpu(x) if count % 2 else os.abort()
        lib.impl(lib.define("stray(Tensor x, int count) -> Tensor"), stray, "CPU")
    """
    site.library(library, probe=True)
    row = measure(site)[1]["stray"]
    assert (row["unsupported"], row["note"]) == ([], "No working call was found.")
