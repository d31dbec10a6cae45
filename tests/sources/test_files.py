"""What holds for every kind of file: encodings, bad input, limits, and real projects' files."""

import contextlib
import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st
from readers import read_path, read_text

from sphinxext_opdocs.sources.common.collector import Collector
from sphinxext_opdocs.sources.common.reader_spec import source_files
from sphinxext_opdocs.sources.cwrap.blocks import read_blocks
from sphinxext_opdocs.support.errors import OpdocsError

#: The text around the entries, a good entry, and bad ones.
KINDS = {
    "native_functions": (
        "# café\n{}",
        '- func: NAME(Tensor x, str s="é") -> Tensor\n',
        [
            "- func: bad(Tensor\n",
            "- func: [unclosed\n",
            "- just text\n",
            "- func: {a: b}\n",
            "- fnuc: f() -> ()\n",
        ],
    ),
    "declarations": (
        "# café\n{}",
        "- name: NAME\n  method_of: [namespace]\n  arguments:\n  - {name: é, type: int64_t}\n",
        [
            "- name: bad\n",
            "- {name: bad, arguments: 3}\n",
            "- {name: bad, arguments: [{name: x}]}\n",
        ],
    ),
    "cwrap": (
        "// café\n{}",
        "[[\n  name: NAME\n  arguments:\n    - THTensor* é\n]]\n",
        [
            "[[\n  cname: x\n]]\n",
            "[[\n  name: x\n  return: argument 3\n]]\n",
            "[[\n  name: x\n  defined_if: A &&\n]]\n",
            "[[\n  name: x\n",
        ],
    ),
    "cpp": (
        "TORCH_LIBRARY(n, m) {{\n{}}}",
        '// Café.\nm.def("NAME(Tensor x) -> Tensor");\n',
        ["m.def(name);\n", 'm.def("bad(Tensor");\n', 'm.def("bad() -> ()";\n'],
    ),
}


def text_of(kind, middle=""):
    frame, good, _ = KINDS[kind]
    return frame.format(good.replace("NAME", "a") + middle + good.replace("NAME", "b"))


@pytest.mark.parametrize("kind", KINDS)
def test_a_bom_and_crlf_change_nothing(tmp_path, kind):
    plain = read_text(tmp_path, kind, text_of(kind))
    windows = tmp_path / "from Windows é.txt"
    windows.write_bytes(text_of(kind).replace("\n", "\r\n").encode("utf-8-sig"))
    saved = read_path(kind, windows)
    assert saved == plain and len(plain.operators) == 2
    assert [op.location.line for op in saved.operators] == [
        op.location.line for op in plain.operators
    ]


@pytest.mark.parametrize(
    ("kind", "bad"), [(kind, bad) for kind, (*_, bads) in KINDS.items() for bad in bads]
)
def test_one_bad_entry_costs_itself(tmp_path, kind, bad):
    library = read_text(tmp_path, kind, text_of(kind, bad))
    assert [operator.name for operator in library.operators] == ["a", "b"]
    assert [problem.location.line for problem in library.problems] == [
        KINDS[kind][1].count("\n") + 2
    ]


def test_a_bad_entry_fails_every_build(site):
    site.write("ops.yaml", text_of("native_functions", "- func: bad(\n"))
    site.configure({"ops": {"kind": "native_functions", "path": "ops.yaml", "check": "none"}})
    site.summary("*")
    for _ in range(2):
        [warning] = site.build().warnings
        assert "ops.yaml:3" in warning and "[opdocs.source]" in warning


@pytest.mark.parametrize("kind", [*KINDS, "snapshot"])
def test_missing_empty_and_wrong_files(tmp_path, kind):
    with pytest.raises(OpdocsError, match=r"absent\.txt"):
        read_path(kind, tmp_path / "absent.txt")
    with pytest.raises(OpdocsError, match=r"a file\.txt"):
        read_text(tmp_path, kind, "")
    for other in KINDS.keys() - {kind}:
        with pytest.raises(OpdocsError, match=f"a file.txt.*'kind': '{other}'"):
            read_text(tmp_path, kind, text_of(other))


def test_several_namespaces_are_listed(tmp_path):
    text = "- func: x::f() -> ()\n- func: y::g() -> ()"
    with pytest.raises(OpdocsError, match="one of: x, y"):
        read_text(tmp_path, "native_functions", text)
    assert read_text(tmp_path, "native_functions", text, namespace="y").operators[0].name == "g"


def test_version_selects_the_file(site):
    site.write("D-1.2.yaml", text_of("declarations"))
    site.configure(
        {
            "ops": {
                "kind": "declarations",
                "path": "D-{version}.yaml",
                "version": "1.2",
                "check": "none",
            }
        }
    )
    site.summary("a", options=())
    site.build().passed()
    assert "ops::a 1.2" in site.text()


BOMB = "- &a0 [x, x]\n" + "".join(f"- &a{n + 1} [*a{n}, *a{n}, *a{n}, *a{n}]\n" for n in range(30))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "text", "limit"),
    [
        ("native_functions", BOMB, "64 MiB"),
        ("native_functions", "- func: f()\n" * 200_001, "200,000"),
        ("native_functions", "- func: f(int x=" + "[" * 200 + ")", "100 levels"),
        ("declarations", "[" * 100_000, "100 levels"),
        ("cwrap", "!!inc a file.txt\n", "cycle"),
        ("cwrap", "#if A\n" * 200, "100 levels"),
        ("cwrap", "[[\n  name: f\n]]\n" * 200_001, "200,000"),
        ("cpp", "TORCH_LIBRARY(n, m) { m.def(" + "(" * 200, "100 levels"),
        ("cpp", "TORCH_LIBRARY(n, m) {" + 'm.def("f");' * 200_001, "200,000"),
    ],
    ids=lambda value: value[:16],
)
def test_limits(tmp_path, kind, text, limit):
    with pytest.raises(OpdocsError, match=limit):
        read_text(tmp_path, kind, text)


def test_linked_folders_and_files_are_listed_once(tmp_path):
    for name in "tree/z/own.cpp", "shared/linked.cpp", "beside.cpp":
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    links = {
        "tree/a": "z",
        "tree/a.cpp": "z/own.cpp",
        "tree/common": "../shared",
        "tree/common_again": "../shared",
        "tree/up": "..",
        "tree/broken": "absent",
        "tree/loop": "loop",
        "shared/back": "../tree",
    }
    for name, target in links.items():
        (tmp_path / name).symlink_to(target)
    tree = tmp_path / "tree"
    assert list(source_files(tree)) == [tree / "z/own.cpp", tree / "common/linked.cpp"]


def test_a_huge_file_and_multiplying_includes_are_refused(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(65 * 2**20)
    for level in range(40):
        (tmp_path / str(level)).write_text(f"!!inc {level + 1}\n" * 2 * (level < 39))
    for name in "huge", "0":
        with pytest.raises(OpdocsError, match="64 MiB"):
            read_path("cwrap", tmp_path / name)


@pytest.mark.parametrize("kind", KINDS)
@given(data=st.data())
def test_damage_never_gives_a_traceback(tmp_path_factory, kind, data):
    text = text_of(kind)
    for _ in range(3):
        start = data.draw(st.integers(0, len(text)))
        piece = data.draw(st.sampled_from(["", *"\n[]{}():,\"'#*&!-\t\0", "#if", "#else\n", "- "]))
        text = text[:start] + piece + text[start + data.draw(st.integers(0, 4)) :]
    with contextlib.suppress(OpdocsError):
        assert read_text(tmp_path_factory.mktemp("damaged"), kind, text).operators


def corpus(shared):
    with (shared / "corpus/SOURCES.tsv").open() as table:
        for row in csv.DictReader(table, delimiter="\t"):
            kind = row["file"].partition("/")[0].replace("rename", "native_functions")
            yield kind, shared / "corpus" / row["file"], int(row["declarations"])


def test_no_real_declaration_is_lost(shared):
    for kind, path, count in corpus(shared):
        namespaces = ["aten", "dim_order_ops", "et_copy"] if "portable" in path.name else ["aten"]
        libraries = [read_path(kind, path, name=name) for name in namespaces]
        overloads = [o for library in libraries for op in library.operators for o in op.overloads]
        assert (path, libraries[0].problems) == (path, ())
        if kind == "cwrap":  # options are split apart, and equal signatures are merged
            blocks = read_blocks(path, Collector())
            names = {block.record.get("python_name") or block.record["name"] for block in blocks}
            assert (len(blocks), len(libraries[0].operators)) == (count, len(names))
        else:
            assert (path, len(overloads)) == (path, count)


# The files are versions of each other. An operator is built if some part of it is new in its kind.
WITH_A_NEW_PART = """
seen = set()
def keep_if_new(app, source, operator):
    parts = {source, operator.name.startswith("_"), len(operator.overloads)}
    for o in operator.overloads:
        parts.update(o.arguments, o.returns, [(o.backends, o.tags, o.condition, o.availability)])
    parts = {(app.config.opdocs_sources[source]["kind"], part) for part in parts}
    is_known = parts <= seen
    seen.update(parts)
    return False if is_known else None
def setup(app):
    app.connect("opdocs-process-operator", keep_if_new)
"""


@pytest.mark.parametrize("half", [0, 1])
def test_real_files_build(site, shared, half):
    files = list(corpus(shared))[half::2]
    keys = {"check": "none", "private": True, "namespace": "aten"}
    site.configure(
        {
            f"s{n}": {"kind": kind, "path": str(path), **keys}
            for n, (kind, path, _) in enumerate(files)
        },
        WITH_A_NEW_PART,
    )
    site.page("index", ".. toctree::\n   :glob:\n\n   s*")
    for number in range(len(files)):
        site.page(f"s{number}", f".. opsummary::\n\n   s{number}::*")
    site.build("-n", builder="dummy").passed()
