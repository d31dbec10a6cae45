"""An entry names its declaration, and an ONNX page lists its versions."""

import pytest
from sites import needs

URL = "https://example.org/{path}#L{line}"


def configure(site, **keys):
    site.declarations("first", "second")
    source = {"kind": "native_functions", "path": "ops.yaml", "check": "none", **keys}
    site.configure({"ops": source})
    site.summary("ops::*")


def test_the_file_and_line_are_named_without_a_url_and_follow_an_edit(site):
    configure(site)
    site.build().passed()
    assert "Source: ops.yaml:2" in site.text("gen/ops.second")
    site.opdocs("snapshot", "ops", "-c", site.docs, "-o", "ops.json").passed()
    site.write("ops.yaml", "# A title\n" + (site.docs / "ops.yaml").read_text())
    site.build().passed()
    assert "Source: ops.yaml:3" in site.text("gen/ops.second")
    site.opdocs("snapshot", "ops", "-c", site.docs, "-o", "ops.json", "--check").passed()


@pytest.mark.parametrize("mark", [".git", "PKG-INFO"])
def test_a_url_outside_a_checkout_is_a_warning(site, mark):
    configure(site, source_url=URL)
    [warning] = site.build().warnings
    assert "ops.yaml:1" in warning and "no links from 'source_url'" in warning
    (site.root / mark).touch()
    site.build().passed()
    link = site.html("gen/ops.second").select_one("a[href^='https://example.org']")
    assert (link.get_text(), link["href"]) == (
        "Source: ops.yaml:2",
        "https://example.org/docs/ops.yaml#L2",
    )


@needs("onnx")
def test_onnxs_versions_are_in_the_contents_and_date_the_deprecation(site):
    site.configure({"onnx": {"kind": "onnx", "check": "none"}}, "html_theme = 'furo'")
    site.summary("onnx::Upsample")
    site.build().passed()
    page = site.html(f"gen/{site.generated()[0]}")
    links = {a.get_text(): a["href"] for a in page.select(".toc-tree li li li a")}
    assert list(links) == ["Opset 10", "Opset 9", "Opset 7", "Opset 1"]
    assert all(page.find(id=href[1:]) for href in links.values())
    assert page.select_one(".op-badges").get_text().endswith("deprecated · since opset 10")


@needs("onnx")
def test_a_url_for_declarations_without_a_file_is_a_warning(site):
    site.configure({"onnx": {"kind": "onnx", "check": "none", "source_url": URL}})
    site.summary("onnx::Abs")
    [warning] = site.build().warnings
    assert "no links from 'source_url'" in warning and "not on this machine" in warning
