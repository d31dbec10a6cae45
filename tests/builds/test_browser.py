"""The pages in a real browser."""

import json
import os
import shutil

import pytest
from sites import needs

IS_FOCUS_ON_TOP = """() => {
    const box = document.activeElement.getClientRects()[0];
    return document.elementFromPoint(box.left + 2, box.top + 2) === document.activeElement;
}"""
LINES_OF_TEXT = """element => {
    const lines = new Map(), range = document.createRange();
    const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    for (let text; (text = texts.nextNode()); ) {
        for (let i = 0; i < text.length; i++) {
            range.setStart(text, i);
            range.setEnd(text, i + 1);
            const top = range.getBoundingClientRect().top;
            lines.set(top, (lines.get(top) ?? "") + text.data[i]);
        }
    }
    return [...lines.values()];
}"""


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if not os.environ.get("OPDOCS_REQUIRE_BROWSER"):
        pytest.importorskip("playwright")
        if not chromium:
            pytest.skip("chromium is not on the path")
    from playwright.sync_api import sync_playwright

    assert chromium, "OPDOCS_REQUIRE_BROWSER is set, but chromium is not on the path"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def built(site):
    def operator(name, **supported):
        rows = {
            device: {"evidence": "stated", "supported": names}
            for device, names in supported.items()
        }
        arguments = [
            {"name": f"a_long_argument_name_{n}", "type": "Tensor", "default": None}
            for n in range(6)
        ]
        return {
            "name": name,
            "overloads": [{"name": "", "arguments": arguments, "availability": rows}],
        }

    operators = [
        operator("add", cpu=["int8", "uint16"], cuda=["float16"]),
        operator("absorb_add", cpu=["float16"]),
    ]
    operators += [operator(f"other{n}", cpu=["bool"]) for n in range(40)]
    site.write("ops.json", json.dumps({"format": 1, "namespace": "ops", "operators": operators}))
    site.configure({"ops": {"kind": "snapshot", "path": "ops.json", "check": "none"}})
    site.summary("*add", more=".. opmatrix::\n\n   *")
    site.build().passed()
    return site.out


def test_the_matrix_filters_and_its_header_sticks(browser, built):
    page = browser.new_page()
    page.goto((built / "index.html").as_uri())
    shown = page.locator(".op-matrix tbody tr:visible th")
    top = page.locator(".op-matrix thead th").first.bounding_box()["y"]
    assert (
        page.locator(".op-matrix .op-scroll").evaluate(
            "box => (box.scrollTop = 300, box.scrollTop)"
        )
        == 300
    )
    assert abs(page.locator(".op-matrix thead th").first.bounding_box()["y"] - top) < 2
    page.fill("[name=operator]", "ops::ADD")
    assert shown.all_inner_texts() == ["absorb_add", "add", "add"]
    page.select_option("[name=dtype]", "float16")
    assert shown.all_inner_texts() == ["absorb_add", "add"]
    page.select_option("[name=device]", "cuda")
    assert (shown.all_inner_texts(), page.inner_text("output")) == (["add"], "1 of 43 rows")


def test_the_matrix_reads_without_javascript(browser, built):
    page = browser.new_page(java_script_enabled=False)
    page.goto((built / "index.html").as_uri())
    assert (
        page.locator(".op-matrix tbody tr:visible").count(),
        page.locator(".op-filters").count(),
    ) == (43, 0)


def test_search_puts_the_operator_first(browser, built):
    page = browser.new_page()
    page.goto((built / "search.html").as_uri() + "?q=add")
    assert "gen/ops.add.html" in page.locator("ul.search li a").first.get_attribute("href")


def test_a_phone_needs_no_sideways_scrolling_and_no_other_host(browser, built):
    page = browser.new_page(viewport={"width": 380, "height": 700})
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    for name in "index.html", "gen/ops.add.html":
        page.goto((built / name).as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 380
    assert requested and all(url.startswith("file:") for url in requested)


def test_a_long_name_wraps_on_a_phone(browser, site):
    words = ["quantize", "blockwise", "transposed", "grouped", "weights", "forward", "unpadded"]
    site.declarations("_".join(words))
    site.configure({"ops": {"kind": "native_functions", "path": "ops.yaml", "check": "none"}})
    site.summary("*", options=())
    site.build().passed()
    page = browser.new_page(viewport={"width": 380, "height": 700})
    page.goto((site.out / "index.html").as_uri())
    heading = page.locator("dl.operator .descname").bounding_box()
    assert heading["x"] + heading["width"] <= 380
    lines = page.locator(".op-summary td code").first.evaluate(LINES_OF_TEXT)
    assert len(lines) > 1 and all(line.endswith("_") for line in lines[:-1])


def test_filters_take_any_answer_and_spelling_and_live_in_the_url(browser, built):
    page = browser.new_page()
    page.goto((built / "index.html").as_uri())
    shown = page.locator(".op-matrix tbody tr:visible th")
    for spelling in "torch.ops.ops.add.default", "ops.add", "ad?":
        page.fill("[name=operator]", spelling)
        assert shown.all_inner_texts() == ["add", "add"]
    page.select_option("[name=dtype]", "int8")
    page.select_option("[name=answer]", "unknown")
    assert page.locator(".op-matrix tbody tr:visible td").first.inner_text() == "cuda"
    shared = browser.new_page()
    shared.goto(page.url)
    assert shared.inner_text("output") == "1 of 43 rows"
    for _ in range(3):
        page.go_back()
    assert (page.input_value("[name=operator]"), page.inner_text("output")) == ("", "43 of 43 rows")


def test_names_stay_in_view_on_a_phone_and_the_search_finds_them(browser, built):
    page = browser.new_page(viewport={"width": 380, "height": 700})
    page.goto((built / "index.html").as_uri())
    name = page.locator(".op-matrix tbody th").first
    left = name.bounding_box()["x"]
    assert (
        page.locator(".op-matrix .op-scroll").evaluate(
            "box => (box.scrollLeft = 20, box.scrollLeft)"
        )
        == 20
    )
    assert abs(name.bounding_box()["x"] - left) < 2
    page.goto((built / "search.html").as_uri() + "?q=other17")
    assert "index.html" in page.locator("ul.search li a").first.get_attribute("href")


@pytest.mark.parametrize("width", [380, 1100])
def test_the_sticky_header_never_hides_the_focused_row(browser, site, built, width):
    site.summary("*", more=".. opmatrix::\n\n   *")
    site.build().passed()
    page = browser.new_page(viewport={"width": width, "height": 600})
    page.goto((built / "index.html").as_uri())
    links = page.locator(".op-matrix tbody a")
    links.last.focus()
    for _ in range(links.count() - 1):
        page.keyboard.press("Shift+Tab")
        assert page.evaluate(IS_FOCUS_ON_TOP), page.evaluate("document.activeElement.textContent")


def test_reasons_open_by_keyboard_and_by_touch_without_javascript(browser, site):
    row = {
        "evidence": "measured",
        "supported": ["int8"],
        "unsupported": ["bool"],
        "errors": {"bool": "no kernel for Bool"},
    }
    operator = {
        "name": "f",
        "overloads": [{"name": "", "arguments": [], "availability": {"cpu": row}}],
    }
    site.write("ops.json", json.dumps({"format": 1, "namespace": "ops", "operators": [operator]}))
    site.configure({"ops": {"kind": "snapshot", "path": "ops.json", "check": "none"}})
    site.summary("f", options=())
    site.build().passed()
    page = browser.new_page(java_script_enabled=False, has_touch=True)
    page.goto((site.out / "index.html").as_uri())
    reason, opener = page.get_by_text("no kernel for Bool"), page.get_by_text("Reasons")
    assert not reason.is_visible()
    opener.press("Enter")
    assert reason.is_visible()
    opener.tap()
    assert not reason.is_visible()


@pytest.fixture
def matrix_only(site):
    """The address of a page with a matrix and a support table, whose operators have no entries."""

    def operator(name, *wrappers):
        row = {
            "evidence": "measured",
            "supported": ["float32", "uint16"],
            "unsupported": ["bool", "uint8", "int8", "int16", "int32", "int64", "float16"],
            "errors": {"bool": f"<b>{name}</b> has no kernel for Bool " + "and so on " * 20},
        }
        overloads = [{"name": "", "arguments": [], "availability": {"cpu": row}}]
        return {"name": name, "overloads": overloads, "wrappers": [{"name": w} for w in wrappers]}

    operators = [
        operator("svd", "torch.svd"),
        operator("linalg_svd", "torch.linalg.svd"),
        operator("linalg_svdvals", "torch.linalg.svdvals"),
        operator("determinant", "torch.linalg.det"),
        operator("special_erf"),
    ]
    site.write("ops.json", json.dumps({"format": 1, "namespace": "ops", "operators": operators}))
    site.configure({"ops": {"kind": "snapshot", "path": "ops.json", "check": "none"}})
    site.page("index", ".. opmatrix::\n\n   *\n\n.. opsupport::\n\n   *")
    site.build().passed()
    return (site.out / "index.html").as_uri()


def test_a_rows_reasons_open_by_keyboard_and_by_touch(browser, matrix_only):
    page = browser.new_page(has_touch=True, viewport={"width": 380, "height": 700})
    page.goto(matrix_only)
    opened = page.locator("tr.op-reasons:visible ul")
    page.get_by_role("button", name="Reasons for svd on cpu").press("Enter")
    assert "bool: no. <b>svd</b> has no kernel" in opened.inner_text()
    page.fill("[name=operator]", "erf")
    assert opened.count() == 0
    mark = page.locator(".op-dtypes tr:visible .op-no").last
    mark.tap()
    assert "<b>special_erf</b>" in opened.inner_text()
    box = opened.bounding_box()
    assert 0 <= box["x"] < box["x"] + box["width"] <= 380
    mark.tap()
    assert opened.count() == 0


def test_a_matrix_has_its_reasons_without_javascript_and_in_text(browser, site, matrix_only):
    page = browser.new_page(java_script_enabled=False)
    page.goto(matrix_only)
    page.get_by_text("Reasons").press("Enter")
    assert page.get_by_text("<b>svd</b> has no kernel").is_visible()
    site.build(builder="text").passed()
    assert "cpu, svd, bool: no. <b>svd</b> has no" in (site.out / "index.txt").read_text("utf-8")


def test_the_name_filter_takes_python_spellings(browser, matrix_only):
    page = browser.new_page()
    page.goto(matrix_only)
    expected = {
        "linalg.svd": {"linalg_svd"},
        "torch.svd": {"svd"},
        "ops.svd.default": {"svd"},
        "torch.linalg.det": {"determinant"},
        "torch.linalg.sv": {"linalg_svd", "linalg_svdvals"},
        "linalg.d*": {"determinant"},
        "torch.special.erf": {"special_erf"},
        "fft.svd": set(),
    }
    for table in page.locator(".op-matrix").all():
        for spelling, names in expected.items():
            table.get_by_label("Name").fill(spelling)
            assert set(table.locator("tbody tr:visible th").all_inner_texts()) == names, spelling


def test_the_answer_starts_at_any_and_a_dtype_alone_asks_for_yes(browser, built):
    page = browser.new_page()

    def state():
        return page.inner_text("[name=answer] option:checked"), page.inner_text("output")

    page.goto((built / "index.html").as_uri())
    assert state() == ("any", "43 of 43 rows")
    page.goto(page.url + "?dtype=int8")
    assert state() == ("yes", "1 of 43 rows")
    page.select_option("[name=answer]", label="any")
    page.reload()
    assert state() == ("any", "43 of 43 rows")


def test_an_unknown_value_in_the_url_is_said(browser, built):
    page = browser.new_page()
    page.goto((built / "index.html").as_uri() + "?dtype=<i>float7&device=cuda")
    assert 'no dtype "<i>float7"' in page.get_by_role("alert").inner_text()
    assert page.inner_text("output") == "1 of 43 rows"
    page.select_option("[name=device]", "cpu")
    assert "float7" not in page.url + page.inner_text(".op-filters")


def test_arrow_keys_are_one_step_for_back(browser, built):
    page = browser.new_page()
    page.goto((built / "index.html").as_uri())
    for _ in range(3):
        page.press("[name=dtype]", "ArrowDown")
    assert page.url.endswith("?dtype=float16")
    page.go_back()
    assert (page.input_value("[name=dtype]"), page.inner_text("output")) == ("", "43 of 43 rows")


def test_marks_go_under_the_sticky_names(browser, matrix_only):
    page = browser.new_page(viewport={"width": 380, "height": 700})
    page.goto(matrix_only)
    page.locator(".op-scroll").first.evaluate("box => box.scrollLeft = box.scrollWidth")
    row = page.locator(".op-dtypes tbody tr").first
    name = row.locator("th").bounding_box()
    marks = [mark.bounding_box() for mark in row.locator(".op-no span").all()]
    points = [(mark["x"] + 2, mark["y"] + mark["height"] / 2) for mark in marks]
    covered = [(x, y) for x, y in points if name["x"] < x < name["x"] + name["width"]]
    on_top = "([x, y]) => document.elementFromPoint(x, y).tagName"
    assert {page.evaluate(on_top, list(point)) for point in covered} == {"TH"}


@pytest.mark.parametrize("markup", ["{}", "``{}``", "*{}*"])
def test_a_long_url_in_a_summary_leaves_the_dtypes_in_view(browser, site, built, markup):
    url = markup.format("https://example.org/" + "a1b2c3d4" * 20)
    site.summary("add", options=(), more=f".. autoop:: add\n\n   Adds as {url} says.")
    site.build().passed()
    page = browser.new_page(viewport={"width": 900, "height": 700})
    page.goto((built / "index.html").as_uri())
    assert "a1b2c3d4" in page.inner_text(".op-summary")
    box = page.locator(".op-scroll:has(.op-summary)")
    assert box.evaluate("box => box.scrollWidth <= box.clientWidth")


@needs("torch")
@needs("onnxruntime")
def test_axe_finds_no_fault_in_the_example_site(browser, site):
    axe = pytest.importorskip("axe_playwright_python.sync_playwright").Axe()
    site.copy_examples()
    site.build("-D", "html_theme=furo").passed()
    names = ["index", "matrix", "status", "losses", "kinds/onnx", "generated/tinyvision.saturate"]
    faults = []
    for scheme, width in ("light", 1100), ("dark", 380):
        page = browser.new_page(color_scheme=scheme, viewport={"width": width, "height": 700})
        for name in names:
            page.goto((site.out / f"{name}.html").as_uri())
            page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
            page.evaluate("document.querySelector('.op-why button')?.click()")
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            # Highlighted code is the theme's, and a toctree's caption is Sphinx's.
            found = axe.run(
                page, context={"include": ["article"], "exclude": [".highlight", ".caption"]}
            )
            faults += [
                (scheme, name, violation["id"], node["html"][:100])
                for violation in found.response["violations"]
                for node in violation["nodes"]
            ]
    assert faults == []
