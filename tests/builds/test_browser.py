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
