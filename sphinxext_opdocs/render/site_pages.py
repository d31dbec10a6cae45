"""A source as a folder of Markdown pages, which MkDocs and GitHub both show as they are meant."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sphinxext_opdocs.plan.page_names import page_name
from sphinxext_opdocs.prose.rst import standalone
from sphinxext_opdocs.prose.safe_links import is_safe, scheme_of
from sphinxext_opdocs.render.markdown import Markdown
from sphinxext_opdocs.render.plain.entries import entry_text
from sphinxext_opdocs.render.plain.passages import restyled
from sphinxext_opdocs.render.plain.style import BULLET, Item, stacked
from sphinxext_opdocs.render.views.entry import EntryView
from sphinxext_opdocs.render.views.tables import without_empty_columns

INDEX = "index.md"


def pages_of(source: str, namespace: str, views: Sequence[EntryView]) -> dict[str, str]:
    """Each file's text, by its name."""
    files = {view.operator.name: f"{page_name(source, view.operator.name)}.md" for view in views}
    targets = {
        spelling: files[view.operator.name]
        for view in views
        for spelling in (
            view.operator.name,
            view.address,
            f"{namespace}::{view.operator.name}",
            *view.calls,
        )
    }
    style = _OnSite(targets)
    back = f"[All operators of {style.text(source)}]({INDEX})\n"
    pages = {files[v.operator.name]: f"{entry_text(v, style)}\n{back}" for v in views}
    has_dtypes = any(view.has_dtypes for view in views)
    rows = [
        [
            style.reference(view.operator.name, view.address),
            restyled(standalone(view.summary.rst), style.in_cell),
            style.text(view.dtypes_in_brief) if has_dtypes else "",
        ]
        for view in views
    ]
    table = style.table(without_empty_columns(["Operator", "Summary", "Dtypes"], rows))
    return {INDEX: stacked([style.heading(f"Operators of {source}"), table]) + "\n", **pages}


@dataclass(frozen=True)
class _OnSite(Markdown):
    #: The file of each operator, by every name that an author may call it.
    targets: Mapping[str, str]

    def heading(self, text: str) -> str:
        return f"# {self.text(text)}"

    def may_link(self, url: str, *, is_image: bool) -> bool:
        """A path is relative to a file that is not among these pages."""
        scheme = scheme_of(url)
        is_absolute = bool(scheme) and url.lower().startswith(f"{scheme}:")
        return is_absolute and is_safe(url, is_image=is_image)

    def reference(self, title: str, target: str) -> str:
        file = self.targets.get(target.removesuffix("()"))
        return f"[{self.code(title)}]({file})" if file else self.code(title)

    def marked_items(self, items: Sequence[Item]) -> str:
        # MkDocs would count from 1, whatever the first number is.
        if items and items[0][0] not in (BULLET, "1."):
            return self.labelled_paragraphs(items)
        return super().marked_items(items)
