"""What a pull request runs: the diff against its base, annotations, and the checks of stored files."""

import subprocess

import pytest


def library(site, *lines, **keys):
    site.write("src/ops.cpp", "TORCH_LIBRARY(my, m) {\n" + "\n".join(lines) + "\n}\n")
    site.configure({"my": {"kind": "cpp", "path": ["src/ops.cpp"], **keys}})
    site.summary("my::*", options=())


def blur(default=1, text="Smooth the image."):
    return f'// {text}\nm.def("blur(Tensor x, int radius={default}) -> Tensor");'


def git(site, *arguments):
    identity = "-c", "user.name=A", "-c", "user.email=a@example.org"
    subprocess.run(["git", *identity, *arguments], cwd=site.root, check=True, capture_output=True)


def test_a_snapshot_against_its_base(site):
    snapshot = "snapshot", "my", "-c", "docs", "-o", "docs/my.json"
    library(site, blur())
    site.opdocs(*snapshot).passed()
    git(site, "init")
    git(site, "add", "docs/my.json")
    git(site, "commit", "-m", "base")
    diff = "diff", "HEAD:docs/my.json", "docs/my.json", "--fail-on", "breaking"
    site.opdocs(*diff).passed()

    library(site, blur(text="Soften the image."))
    run = site.opdocs(*snapshot, "--check")
    assert run.status == 1 and "Differs in blur: prose.text" in run.err
    library(site, blur(2))
    assert "radius: default 1 → 2 (breaking)" in site.opdocs(*snapshot, "--check").err
    site.opdocs(*snapshot).passed()
    run = site.opdocs(*diff)
    assert run.status == 1 and run.out.startswith("Breaking for callers of blur.")
    site.opdocs(*diff[:3]).passed()
    site.opdocs("diff", "HEAD:docs/other.json", "docs/my.json").refused(
        "HEAD has no file docs/other.json"
    )
    site.opdocs("diff", "main2:docs/my.json", "docs/my.json").refused("knows no commit 'main2'")


def test_exported_pages_say_what_differs(site):
    export = "export", "my", "-c", "docs", "-o", "pages"
    library(site, blur())
    site.opdocs(*export).passed()
    library(
        site, blur(text="Soften the image."), '// Cut it down.\nm.def("crop(Tensor x) -> Tensor");'
    )
    lines = site.opdocs(*export, "--check").err.splitlines()
    assert {"-Smooth the image.", "+Soften the image.", "my.crop.md is missing."} <= set(lines)


def test_annotations(site):
    library(site, blur(), 'm.def("crop(Tensor x) -> Tensor");')
    (site.docs / "src").rename(site.docs / "a,b")
    site.configure({"my": {"kind": "cpp", "path": ["a,b/ops.cpp"]}})
    git(site, "init")
    run = site.opdocs("check", "docs", "--format", "github")
    [line] = run.out.splitlines()
    assert run.status == 1 and "'opdocs stubs my'" in line
    assert line.startswith(
        "::error file=docs/a%2Cb/ops.cpp,line=4,title=opdocs.undocumented::my::crop "
    )


@pytest.mark.parametrize(
    ("existing", "text", "stub", "line"),
    [
        ("other.txt", "", "crop.rst", ":param size:"),
        ("blur.md", "Smooth it.", "crop.md", ":param size:"),
        ("blur.rst", "Smooth it.\n\nArgs:\n    x: The image.", "crop.rst", "    size:"),
    ],
)
def test_a_stub_fails_the_gate_until_someone_writes_in_it(site, existing, text, stub, line):
    library(site, blur(), 'm.def("crop(Tensor x, int size) -> Tensor");', descriptions="texts")
    site.write(f"texts/{existing}", text)
    assert site.opdocs("stubs", "my", "-c", "docs").passed().out.strip().endswith(stub)
    path = site.docs / "texts" / stub
    assert line in path.read_text().splitlines()
    [warning] = site.build().warnings
    assert "my::crop is undocumented" in warning and "Replace this line" not in site.text()

    path.write_text(path.read_text() + "\n")
    edited = path.read_text()
    assert "0 stubs written" in site.opdocs("stubs", "my", "docs").passed().err
    assert path.read_text() == edited
    path.write_text("Cut the image down.\n" + edited.partition("\n")[2])
    site.build().passed()


def test_stubs_need_a_folder_and_make_it(site):
    library(site, 'm.def("crop(Tensor x) -> Tensor");')
    site.opdocs("stubs", "my", "docs").refused("conf.py:", "Set 'descriptions'")
    library(site, 'm.def("crop(Tensor x) -> Tensor");', descriptions="new/texts")
    site.opdocs("stubs", "my::c*", "docs").passed()
    assert (site.docs / "new/texts/crop.rst").exists()
