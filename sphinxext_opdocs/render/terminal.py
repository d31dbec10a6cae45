"""Entries and tables as plain text or Markdown."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator, Sequence

from sphinxext_opdocs import dtypes
from sphinxext_opdocs.prose.rst import one_line
from sphinxext_opdocs.render.dtype_table import DtypeRow
from sphinxext_opdocs.render.entries import Entry
from sphinxext_opdocs.render.markup import dtype_lists, without_empty_columns

_INLINE_RST = re.compile(
    r"``(?P<code>.+?)``"
    r"|(?::[\w:.-]+:)?`~?(?P<role>(?:[^`\\]|\\.)+?)(?: <(?P<url>[^`>]+)>)?`_{0,2}"
    r"|\\(?P<escaped>.)|\*\*?(?P<stress>\w[^*]*?)\*\*?|(?P<other>[<>\[\]|*_`#&])",
    re.DOTALL,
)
_VERBATIM = re.compile(r"(\s+\S|>>>|\.\. )")


class Text:
    def heading(self, text: str) -> str:
        return f"{text}\n{'=' * len(text)}"

    def text(self, text: str) -> str:
        return one_line(text)

    def code(self, text: str) -> str:
        return one_line(text)

    def link(self, title: str, url: str) -> str:
        return f"{title} <{url}>"

    def verbatim(self, text: str) -> str:
        return text

    def table(self, cells: Sequence[Sequence[str]]) -> str:
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        rows = [
            cells[0],
            ["-" * width for width in widths[:-1]] + ["-" * len(cells[0][-1])],
            *cells[1:],
        ]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)

    def inline(self, rst: str) -> str:
        def convert(match: re.Match[str]) -> str:
            if match["code"] or match["role"]:
                content = match["code"] or re.sub(r"\\([\\`])", r"\1", match["role"])
                is_url = "//" in (match["url"] or "")
                return self.link(content, match["url"]) if is_url else self.code(content)
            if match["stress"]:
                return self.inline(match["stress"])
            return self.text(match["escaped"] or match["other"])

        return _INLINE_RST.sub(convert, rst)

    def prose(self, rst: str) -> str:
        blocks = re.split(r"\n\n+", rst)
        return "\n\n".join(
            self.verbatim(b) if _VERBATIM.match(b) else self.inline(b) for b in blocks
        )

    def dtypes(self, rows: Sequence[DtypeRow]) -> Iterator[str]:
        for row in rows:
            lines = [self.text(f"{', '.join((row.device, *row.overloads))}:")]
            if row.words:
                lines.append(f"  {row.words}")
            for answer in () if row.words else ("yes", "no", "unknown"):
                if names := row.listed(answer):
                    lines.append(f"  {answer}: {names}")
            yield "\n".join(lines)


class Markdown(Text):
    def heading(self, text: str) -> str:
        return f"## {self.text(text)}"

    def text(self, text: str) -> str:
        return re.sub(r"[\\`*\[\]<>|#&~$]|(?<!\w)_|_(?![^\W_])", r"\\\g<0>", one_line(text))

    def code(self, text: str) -> str:
        text = one_line(text)
        fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
        return f"{fence} {text} {fence}" if "`" in text else f"`{text}`" if text else ""

    def link(self, title: str, url: str) -> str:
        return f"[{self.text(title)}](<{url}>)"

    def verbatim(self, text: str) -> str:
        return textwrap.indent(textwrap.dedent(text), "    ")

    def table(self, cells: Sequence[Sequence[str]]) -> str:
        rows = [cells[0], ["---"] * len(cells[0]), *cells[1:]]
        escaped = ([re.sub(r"(?<!\\)\|", r"\\|", cell) for cell in row] for row in rows)
        return "\n".join(f"| {' | '.join(row)} |" for row in escaped)

    def dtypes(self, rows: Sequence[DtypeRow]) -> Iterator[str]:
        yield self.table([[self.text(cell) for cell in row] for row in dtype_lists(rows)])


STYLES = {"text": Text(), "markdown": Markdown()}


def entry_text(entry: Entry, style: Text) -> str:
    return "\n\n".join(filter(None, _blocks(entry, style))) + "\n"


def _blocks(entry: Entry, style: Text) -> Iterator[str]:
    def table(header: list[str], rows: Sequence[Sequence[str]]) -> str:
        cells = [[style.inline(one_line(cell)) for cell in row] for row in rows]
        return style.table(without_empty_columns(header, cells)) if cells else ""

    yield style.heading(one_line(entry.address))
    yield style.prose(entry.description) or "No description yet."
    yield style.text(", ".join(entry.badges))
    yield (entry.calls and f"Python: {', '.join(map(style.code, entry.calls))}") or ""
    for form in entry.forms:
        if form.overload.superseded:
            continue
        yield "\n\n".join(style.code(signature.text) for signature in form.signatures)
        yield table(["Argument", "Type", "Default", "Description"], form.argument_cells)
        results = table(["Result", "Type", "Description"], form.result_cells)
        yield results or (
            form.results_in_brief and f"Returns: {style.inline(form.results_in_brief)}"
        )
        yield table(["Type", "Allows", "Description"], form.constraint_cells)
        yield style.inline(" ".join(form.facts))
    yield style.prose(entry.returns)
    yield from style.dtypes(entry.dtypes) if entry.dtypes else ["Dtypes: unknown."]
    yield from map(style.inline, entry.evidence)
    reasons: dict[tuple[str, str], list[str]] = {}
    for row in entry.dtypes:
        for dtype, error in row.availability.errors:
            reasons.setdefault((", ".join((row.device, *row.overloads)), error), []).append(dtype)
    yield "\n".join(
        f"- {style.text(f'{subject}, {dtypes.in_brief(names)}')}: {style.code(error)}"
        for (subject, error), names in reasons.items()
    )
