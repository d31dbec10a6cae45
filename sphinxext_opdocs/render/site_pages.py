"""A source as a folder of Markdown pages, which MkDocs and GitHub both show as they are meant."""

from __future__ import annotations

import html
import re
import textwrap
from collections.abc import Mapping, Sequence
from urllib.parse import urlsplit

from sphinxext_opdocs.plan.naming import page_name
from sphinxext_opdocs.prose.rst import hang, one_line, standalone
from sphinxext_opdocs.render.markdown import Markdown
from sphinxext_opdocs.render.plain.entries import entry_text
from sphinxext_opdocs.render.plain.passages import restyled
from sphinxext_opdocs.render.plain.style import stacked
from sphinxext_opdocs.render.views.entry import EntryView
from sphinxext_opdocs.render.views.tables import without_empty_columns

INDEX = "index.md"
_FENCED = re.compile(r"^(`{3,})\w*\n(.*?)\n\1$", re.DOTALL | re.MULTILINE)
#: MkDocs knows no backslash before these.
_NEEDS_ENTITY = re.compile(r"\\(?:([<&~$=])|.)")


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
    style = _Portable(targets)
    back = f"[All operators of {style.text(source)}]({INDEX})\n"
    pages = {files[v.operator.name]: f"{entry_text(v, style)}\n{back}" for v in views}
    has_dtypes = any(view.has_dtypes for view in views)
    rows = [
        [
            style.reference(view.operator.name, view.address),
            restyled(standalone(view.summary.rst), style),
            style.text(view.dtypes_in_brief) if has_dtypes else "",
        ]
        for view in views
    ]
    table = style.table(without_empty_columns(["Operator", "Summary", "Dtypes"], rows))
    return {INDEX: stacked([style.heading(f"Operators of {source}"), table]) + "\n", **pages}


class _Portable(Markdown):
    """MkDocs reads an older Markdown than GitHub does."""

    def __init__(self, targets: Mapping[str, str]) -> None:
        self._targets = targets

    def text(self, text: str) -> str:
        return _with_entities(super().text(text))

    def paragraph(self, inner: str) -> str:
        return re.sub(r"(?m)^\\=", "&#61;", super().paragraph(inner))

    def code(self, text: str) -> str:
        if "|" not in text:
            return super().code(text)
        # In a table, one needs a backslash before the bar, and the other shows it.
        escaped = re.sub(r"[|*_`\\\[\]]", lambda m: f"&#{ord(m[0])};", html.escape(one_line(text)))
        return f"<code>{escaped}</code>"

    def heading(self, text: str) -> str:
        return f"# {self.text(text)}"

    def link(self, inner: str, url: str, *, is_image: bool = False) -> str:
        """A path is relative to a file that is not among these pages."""
        if urlsplit(url.partition("[")[0]).scheme:
            return super().link(inner, url, is_image=is_image)
        return f"{inner} ({self.code(url)})" if inner else self.code(url)

    def reference(self, title: str, target: str) -> str:
        file = self._targets.get(target.removesuffix("()"))
        return f"[{self.code(title)}]({file})" if file else self.code(title)

    def item(self, marker: str, inner: str) -> str:
        return hang(f"{marker:3} ", _unfenced(inner)) + "\n" * ("\n\n" in inner)

    def quote(self, inner: str) -> str:
        return super().quote(_unfenced(inner))


def _with_entities(escaped: str) -> str:
    return _NEEDS_ENTITY.sub(lambda m: f"&#{ord(m[1])};" if m[1] else m[0], escaped)


def _unfenced(inner: str) -> str:
    return _FENCED.sub(lambda block: textwrap.indent(block[2], "    "), inner)
