"""The pages of ``opdocs export``: an index, and a Markdown file for each operator."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sphinxext_opdocs.plan.page_names import page_name
from sphinxext_opdocs.prose.safe_links import is_safe, scheme_of
from sphinxext_opdocs.render.markdown.markdown_style import Markdown
from sphinxext_opdocs.render.plain.entries import PartWriter, entry_text
from sphinxext_opdocs.render.plain.style import BULLET, Item, stacked
from sphinxext_opdocs.render.views.entry import EntryView
from sphinxext_opdocs.render.views.summary_table import summary_row, summary_table

INDEX = "index.md"


def pages_of(source: str, namespace: str, views: Sequence[EntryView]) -> dict[str, str]:
    """Return the text of each file, by the file's name."""
    files = {view.operator.name: f"{page_name(source, view.operator.name)}.md" for view in views}
    targets = {}
    for view in views:
        name = view.operator.name
        for spelling in name, view.address, f"{namespace}::{name}", *view.calls:
            targets[spelling] = files[name]
    style = _OnSite(targets)

    table = PartWriter(style).table(summary_table([summary_row(view) for view in views]))
    pages = {INDEX: stacked([style.heading(f"Operators of {source}"), table]) + "\n"}
    link_to_index = f"[All operators of {style.text(source)}]({INDEX})\n"
    for view in views:
        pages[files[view.operator.name]] = f"{entry_text(view, style)}\n{link_to_index}"
    return pages


@dataclass(frozen=True)
class _OnSite(Markdown):
    """Markdown for a page among other pages, so that a reference to an operator is a link."""

    #: The file of each operator, by every name that an author may call it.
    targets: Mapping[str, str]

    def heading(self, text: str) -> str:
        return f"# {self.text(text)}"

    def may_link(self, url: str, *, is_image: bool) -> bool:
        """Allow only absolute addresses. A relative one starts from a file that is not exported."""
        scheme = scheme_of(url)
        is_absolute = bool(scheme) and url.lower().startswith(f"{scheme}:")
        return is_absolute and is_safe(url, is_image=is_image)

    def reference(self, title: str, target: str) -> str:
        file = self.targets.get(target.removesuffix("()"))
        return f"[{self.code(title)}]({file})" if file else self.code(title)

    def marked_items(self, items: Sequence[Item]) -> str:
        first_marker = items[0][0] if items else BULLET
        if first_marker in (BULLET, "1."):
            return super().marked_items(items)
        # MkDocs would count from 1, whatever the first number is.
        return self.labelled_paragraphs(items)
