"""The directives of the ``op`` domain, which the template helpers write. Pages do not use them.

Each is the other half of a method of ``CompactHelpers``: it reads what that method wrote, and makes
the nodes.
"""

from __future__ import annotations

from docutils import nodes
from docutils.parsers.rst import Directive

from sphinxext_opdocs.extension.internals import local_names, myst
from sphinxext_opdocs.extension.nodes.compact import (
    dtype_table,
    folded,
    reasons,
    remainder,
    signature,
    support_table,
    text_line,
)
from sphinxext_opdocs.extension.nodes.directive_base import HelperDirective
from sphinxext_opdocs.extension.nodes.table_directives import RstTableDirective, TypedTableDirective


class NoteDirective(HelperDirective):
    """A paragraph of small print."""

    def run(self) -> list[nodes.Node]:
        return [self.paragraph("\n".join(self.content), self.lineno, "op-note")]


class ExcerptDirective(HelperDirective):
    """A paragraph that never gives a warning."""

    def run(self) -> list[nodes.Node]:
        return [self.excerpt(" ".join(self.content), self.lineno)]


class ExtractDirective(HelperDirective):
    """Any blocks of rst that never give a warning."""

    def run(self) -> list[nodes.Node]:
        return self.extract()


class RemainderDirective(HelperDirective):
    """What an abridged entry leaves out."""

    def run(self) -> list[nodes.Node]:
        return [remainder(**self.data())]


class LineDirective(HelperDirective):
    """A paragraph of our own words, such as a note or the badges."""

    def run(self) -> list[nodes.Node]:
        return [text_line(**self.data())]


class SignaturesDirective(HelperDirective):
    """A node for each signature. ``entry_frame.py`` gives them their anchors."""

    def run(self) -> list[nodes.Node]:
        return [
            signature("", item["text"], operator=item["operator"], overload=item["overload"])
            for item in self.data()
        ]


class BarDirective(HelperDirective):
    """A bar with a segment for each count. Only HTML has it, so the counts also stand as text."""

    def run(self) -> list[nodes.Node]:
        parts = "".join(
            f'<span class="op-{nodes.make_id(kind)}" style="flex-grow: {int(count)}"></span>'
            for kind, count in self.data().items()
        )
        html = f'<div class="op-coverage" aria-hidden="true">{parts}</div>'
        return [nodes.raw("", html, format="html")]


def _make_searchable(table: nodes.Element, column: int) -> None:
    """Let the search find the operators' names, which are in this *column* of the table's text.

    The search indexes only text nodes. So the names become a child, which no writer shows.
    """
    _header, *rows = table["lists"]
    names = dict.fromkeys(row[column] for row in rows)
    table += nodes.Text(" ".join(names))


class DtypesDirective(HelperDirective):
    """The dtype table of an entry, or the table of an ``opmatrix``."""

    def run(self) -> list[nodes.Node]:
        table = dtype_table(**self.data())
        if table["is_matrix"]:
            _make_searchable(table, column=1)  # the device comes first
        return [table]


class SupportDirective(HelperDirective):
    """The table of an ``opsupport``."""

    def run(self) -> list[nodes.Node]:
        table = support_table(**self.data())
        _make_searchable(table, column=0)
        return [table]


class ReasonsDirective(HelperDirective):
    """The errors behind the answers of a dtype table."""

    def run(self) -> list[nodes.Node]:
        return [reasons(lines=self.data())]


class FoldedDirective(HelperDirective):
    """rst that HTML shows on request. The argument is its title."""

    required_arguments = 1
    final_argument_whitespace = True

    def run(self) -> list[nodes.Node]:
        return [folded("", *self.parsed_content(), title=self.arguments[0])]


class body_placeholder(nodes.General, nodes.Element):
    """Marks where the Markdown body of an ``autoop`` goes, once the page's parser has read it."""


class BodyDirective(HelperDirective):
    """Leaves a ``body_placeholder``, which ``AutoOp`` replaces."""

    def run(self) -> list[nodes.Node]:
        return [body_placeholder()]


class MarkdownDirective(HelperDirective):
    """The text of a Markdown description file, which MyST parses."""

    def run(self) -> list[nodes.Node]:
        data = self.data()
        return myst.parse(data["text"], data["file"], self.state.document)


class ApartDirective(HelperDirective):
    """rst whose footnotes and link names must not clash with those of the entry around it."""

    def run(self) -> list[nodes.Node]:
        return local_names.parsed_apart(self.state.document, self.parsed_content)


DIRECTIVES: dict[str, type[Directive]] = {
    "apart": ApartDirective,
    "bar": BarDirective,
    "body": BodyDirective,
    "dtypes": DtypesDirective,
    "excerpt": ExcerptDirective,
    "extract": ExtractDirective,
    "folded": FoldedDirective,
    "line": LineDirective,
    "markdown": MarkdownDirective,
    "note": NoteDirective,
    "reasons": ReasonsDirective,
    "remainder": RemainderDirective,
    "signatures": SignaturesDirective,
    "support": SupportDirective,
    "table": RstTableDirective,
    "typed-table": TypedTableDirective,
}
