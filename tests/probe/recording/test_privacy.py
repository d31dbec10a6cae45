"""What a recorded call keeps, and what it loses."""

import random
import struct

import pytest

from sphinxext_opdocs.probe.recording.privacy import WITHHELD_REFERENCE, WITHHELD_TEXT, cleaned
from sphinxext_opdocs.probe.recording.private_scalars import Redactor

MODES = """
    bilinear nearest-exact reflect NCHW SAME_UPPER RoundToEven int4 e4m3fnuz fp8_e4m3 w4a16 Q4_K_M
    gelu_new ReLU SiLU LeakyReLU torch.float16 cuda:0 per_token int4_weight_only L2 2 0.5 nf4
    ij,jk->ik ...ij,...jk->...ik bshd 2:4
"""
SECRET = b"password=hunter2;user=alice;port=5432;debug=no;;"


@pytest.mark.parametrize("mode", [*MODES.split(), "", "batch h w -> batch w h", "1, 2"])
def test_a_mode_is_kept(mode):
    call = {"mode": mode, "modes": [mode, mode]}
    assert cleaned(call) == call


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("table", "/home/alice/tables"),
        ("target", "results.txt"),
        ("target", "../out"),
        ("target", "~"),
        ("target", "C:\\Users\\alice"),
        ("server", "https://example.org"),
        ("server", "192.0.2.7"),
        ("to", "alice@example.org"),
        ("path", "results"),
        ("outputDir", "results"),
        ("fd", 3),
        ("workspace", 0x7F12_3456_7800),
    ],
)
def test_a_reference_is_withheld(name, value):
    assert cleaned({name: value}) == {name: WITHHELD_REFERENCE}
    assert cleaned({name: [value]}) == {name: [WITHHELD_REFERENCE]}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("label", "tok_MADEUP123456"),
        ("label", "9f86d081884c7d659a2feaa0"),
        ("label", "aXb7QzLm0pTk"),
        ("label", "123e4567-e89b-12d3-a456-426614174000"),
        ("prompt", "what my doctor said"),
        ("password", "swordfish"),
        ("apiKey", "swordfish"),
        ("user_name", "alice"),
    ],
)
def test_private_text_is_withheld(name, value):
    assert cleaned({name: value}) == {name: WITHHELD_TEXT}


@pytest.mark.parametrize(
    ("variable", "value", "passed"),
    [
        ("ANYTHING", "swordfish", "swordfish"),
        ("MY_TOKEN", "swordfish", "bearer_swordfish"),
        ("DATABASE", "postgres://me:swordfish@db/x", "swordfish"),
    ],
    ids=["whole", "part", "url"],  # pytest puts the id in the environment.
)
def test_a_word_from_the_environment_is_withheld(monkeypatch, variable, value, passed):
    assert cleaned({"label": passed}) == {"label": passed}
    monkeypatch.setenv(variable, value)
    assert cleaned({"label": passed}) == {"label": WITHHELD_TEXT}


def test_a_mode_that_the_environment_only_mentions_is_kept(monkeypatch):
    monkeypatch.setenv("PYTEST_CURRENT_TEST", "test_resize[bilinear] (call)")
    monkeypatch.setenv("VISIBLE_DEVICES", "none")
    call = {"mode": "bilinear", "reduction": "none"}
    assert cleaned(call) == call


def test_a_message_loses_secrets_and_the_home_folder(monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "swordfish")
    monkeypatch.setenv("USE_AUTH", "True")
    monkeypatch.setenv("HOME", "/home/al")
    text = "True: swordfish in /home/al/x, /home/alice"
    assert Redactor().redact(text) == "True: ... in ~/x, /home/alice"


def tensor(dtype, values):
    return {"dtype": dtype, "shape": [len(values)], "values": list(values)}


@pytest.mark.parametrize(
    ("dtype", "code"),
    [
        ("uint8", "B"),
        ("int8", "b"),
        ("int16", "h"),
        ("int32", "i"),
        ("int64", "q"),
        ("float16", "e"),
        ("float32", "f"),
        ("float64", "d"),
    ],
)
def test_memory_that_held_text_is_left_out_in_any_dtype(dtype, code):
    memory = bytes(8) + SECRET + bytes(8)
    values = [value for (value,) in struct.iter_unpack(f"<{code}", memory)]
    assert "values" not in cleaned({"x": tensor(dtype, values)})["x"]


def test_text_with_one_character_in_each_element_is_left_out():
    assert "values" not in cleaned({"x": tensor("int64", SECRET)})["x"]


def test_indices_offsets_packed_bytes_and_boxes_are_kept():
    chance = random.Random(0)
    call = {
        "permutation": tensor("int64", chance.sample(range(200), 200)),
        "offsets": tensor("int32", range(40, 120, 5)),
        "packed": tensor("uint8", chance.randbytes(2048)),
        "ramp": tensor("uint8", range(256)),
        "boxes": tensor("float32", [0.0, 0.5, 640.0, 480.0, 1e-8, "inf"]),
    }
    assert cleaned(call) == call


def test_a_tensor_that_is_written_keeps_only_its_outline():
    outline = {"dtype": "int64", "shape": [2], "written": True}
    assert cleaned({"out": [tensor("int64", [4, 2])]}, {"out"}) == {"out": [outline]}


@pytest.mark.parametrize(
    ("name", "pair", "expected"),
    [
        ("options", ["mode", "bilinear"], ["mode", "bilinear"]),
        ("options", ["/home/alice", 1], [WITHHELD_REFERENCE, 1]),
        ("options", ["my own words", "results.txt"], [WITHHELD_TEXT, WITHHELD_REFERENCE]),
        ("options", ["db-password", ["hunter"]], ["db-password", [WITHHELD_TEXT]]),
        ("options", ["fd", 3], ["fd", WITHHELD_REFERENCE]),
        ("passwords", ["alice", "hunter"], [WITHHELD_TEXT, WITHHELD_TEXT]),
        (
            "parts",
            [1, {"dtype": "uint8", "shape": [len(SECRET)], "values": list(SECRET)}],
            [1, {"dtype": "uint8", "shape": [len(SECRET)]}],
        ),
    ],
)
def test_the_rules_hold_for_the_keys_and_values_of_a_dict(name, pair, expected):
    once = cleaned({name: {"dict": [pair]}})
    assert once == cleaned(once) == {name: {"dict": [expected]}}
