"""What the directives share that the template helpers write."""

from __future__ import annotations

import json
import re
from typing import Any

from docutils import nodes
from sphinx.util.docutils import SphinxDirective

from sphinxext_opdocs.extension.internals import warnings
from sphinxext_opdocs.extension.nodes import excerpts

#: Docstrings write an argument's name as ``:attr:`dim```, although no such attribute exists.
_ATTR_ROLE = re.compile(r":attr:`(\w+)`")


class HelperDirective(SphinxDirective):
    """A directive whose content may start on its own line, right after the colons."""

    has_content = True

    def data(self) -> Any:
        """Return the whole content, read as JSON."""
        return self.from_json(" ".join(self.content))

    def from_json(self, text: str) -> Any:
        try:
            return json.loads(text)
        except ValueError:
            raise self.error(f"{self.name!r} is written by a template helper. Use that.") from None

    def parsed_content(self) -> list[nodes.Node]:
        """Return the whole content, read as rst."""
        holder = nodes.Element()
        holder.document = self.state.document
        self.state.nested_parse(self.content, self.content_offset, holder)
        return holder.children

    def paragraph(self, text: str, line: int, *classes: str) -> nodes.paragraph:
        """Parse *text* for inline markup only, which is much faster than parsing it as a block."""
        children, messages = self.state.inline_text(text, line)
        paragraph = nodes.paragraph("", "", *children, *messages, classes=list(classes))
        source, paragraph.line = self.state.reporter.get_source_and_line(line)
        paragraph.source = str(source)
        return paragraph

    def excerpt(self, text: str, line: int) -> nodes.paragraph:
        """Parse a paragraph that was cut from a longer text, without giving any warning."""
        with warnings.silenced(self.state.document.reporter):
            paragraph = self.paragraph(_ATTR_ROLE.sub(r"``\1``", text), line)
        excerpts.prevent_warnings(paragraph, self.state.document)
        return paragraph

    def extract(self) -> list[nodes.Node]:
        """Parse the whole content like an ``excerpt``, but as blocks."""
        # The escaped spaces keep each line as long as it was, which a table needs.
        self.content.data = [_ATTR_ROLE.sub(r"\\ \\ ``\1``", line) for line in self.content.data]
        with warnings.silenced(self.state.document.reporter):
            holder = nodes.container("", *self.parsed_content())
        excerpts.prevent_warnings(holder, self.state.document)
        return holder.children
