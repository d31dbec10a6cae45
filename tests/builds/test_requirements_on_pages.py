"""Requirements from a kernel's file to its page, its snapshot and a diff."""

import json

URL = "https://example.org/{path}#L{line}"
CODE = """at::Tensor blur(const at::Tensor& x) {
  TORCH_CHECK(x.dim() == 2, "x must be a *matrix* of <b>rows_, not `that`");
  %s
  return x;
}
PYBIND11_MODULE(ops, m) { m.def_submodule("image").def("blur", &blur); }
"""


def test_requirements_are_linked_and_stored_but_are_no_prose(site):
    (site.root / ".git").mkdir()
    site.write("csrc/ops.cpp", CODE % "")
    site.configure({"ops": {"kind": "source", "path": ["csrc"], "source_url": URL}})
    site.summary("ops::image.*", options=())
    [warning] = site.build().warnings
    assert "undocumented" in warning
    link = site.html().select_one('li a[href="https://example.org/docs/csrc/ops.cpp#L2"]')
    assert link.parent.text == (
        "x must be a *matrix* of <b>rows_, not `that`: x.dim() == 2. ops.cpp:2"
    )

    old, new = site.root / "old.json", site.root / "new.json"
    site.opdocs("snapshot", "ops", "-c", site.docs, "-o", old)
    [stored] = json.loads(old.read_text())["operators"][0]["overloads"][0]["availability"]["cpu"][
        "requirements"
    ]
    assert (stored["condition"], stored["origin"]) == ("x.dim() == 2", "ops.cpp:2")
    site.write("csrc/ops.cpp", CODE % "TORCH_CHECK(x.is_contiguous());")
    site.opdocs("snapshot", "ops", "-c", site.docs, "-o", new)
    assert "cpu: now requires x.is_contiguous()" in site.opdocs("diff", old, new).out
