"""What the pages of one small project say. Change ``wording.json`` when the wording changes."""

import json
import shutil

from sites import DATA, ROOT, text_of


def test_the_text_and_links_of_each_page(site):
    shutil.copytree(ROOT / "tests/release/73b899e/project", site.docs, dirs_exist_ok=True)
    site.build().passed()
    for name, expected in json.loads((DATA / "wording.json").read_text("utf-8")).items():
        main = site.html(name).select_one("[role=main]")
        assert sorted({a["href"] for a in main.select("a.reference")}) == expected["links"]
        texts = [text_of(element) for element in main.select("h1, dt, p:not(td p), tr")]
        assert texts == expected["text"]
