"""Finding the tables of operators in a file of any format.

Each format's parser is imported only when a file needs it, since every build imports this module.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import TYPE_CHECKING

from sphinxext_opdocs.model import Location, Problem
from sphinxext_opdocs.overlays.overlay_file import OverlayFile, SupportClaim, one_overload
from sphinxext_opdocs.overlays.tables import claims, columns, csv_text
from sphinxext_opdocs.overlays.tables.columns import IsOperator
from sphinxext_opdocs.overlays.tables.table import Table
from sphinxext_opdocs.support.errors import OpdocsError, choose_from
from sphinxext_opdocs.support.files import read_text
from sphinxext_opdocs.support.limits import check_count

if TYPE_CHECKING:
    from sphinxext_opdocs.support.yaml_text import Value

#: A title or a row of grouping headings may stand above the real header.
_MAX_ROWS_ABOVE_HEADER = 2


def read(file: OverlayFile, is_operator: IsOperator) -> tuple[list[SupportClaim], list[Problem]]:
    """Return what the tables of a CSV, Markdown or rst file claim, and what could not be used."""
    text = read_text(file.path)
    check_count(text.count("\n"), Location(str(file.path)))
    problems: list[Problem] = []
    suffix = file.path.suffix.lower()
    if suffix in (".md", ".markdown", ".mdx"):
        from sphinxext_opdocs.overlays.tables import markdown_tables

        all_tables, problems = markdown_tables.read(text, str(file.path))
        tables = list(_of_operators(all_tables, file, is_operator))
    elif suffix == ".rst":
        from sphinxext_opdocs.overlays.tables import rst_tables

        tables = list(_of_operators(rst_tables.read(text, file.path), file, is_operator))
    else:
        table = csv_text.read(text, str(file.path), partial(columns.is_header, file))
        tables = [table] if table else []
    if not tables:
        raise OpdocsError(_no_table_message(file), Location(str(file.path)))

    by_table = []
    for table in _in_section(tables, file):
        found, unused = claims.of_table(table, file, is_operator)
        by_table.append((table, found))
        problems += unused
    _refuse_rival_tables(by_table)
    return [claim for _, found in by_table for claim in found], problems


def read_keyed(
    document: Value, file: OverlayFile, is_operator: IsOperator
) -> tuple[list[SupportClaim], list[Problem]]:
    """Like ``read``, for YAML with an entry for each operator. Other YAML gives no claims."""
    from sphinxext_opdocs.overlays.tables import keyed_yaml

    tables = [
        t for t in keyed_yaml.read(document, file) if columns.has_operators(t, 0, is_operator)
    ]
    # The keys were given their roles when they became cells.
    with_usual_headings = replace(file, columns={})
    found: list[SupportClaim] = []
    problems: list[Problem] = []
    for table in _in_section(tables, file):
        more, unused = claims.of_table(table, with_usual_headings, is_operator)
        found += more
        problems += unused
    # In a file that names overloads, a name without one is that of the default overload.
    if any("." in claim.name for claim in found):
        found = [replace(claim, name=one_overload(claim.name)) for claim in found]
    return found, problems


def _of_operators(
    tables: list[Table], file: OverlayFile, is_operator: IsOperator
) -> Iterator[Table]:
    """Those of a page's tables that have a column of operators, without the rows above it."""
    for table in tables:
        all_rows = [table.header, *table.rows]
        candidates = [
            replace(table, header=header, rows=all_rows[position + 1 :])
            for position, header in enumerate(all_rows[: _MAX_ROWS_ABOVE_HEADER + 1])
        ]
        by_heading = (one for one in candidates if columns.is_header(file, one.header))
        chosen = next(by_heading, table)
        position = columns.operator_column(chosen, file, is_operator)
        # A heading such as "Name" may as well be that of a table of options.
        if position is not None and any(map(is_operator, chosen.column(position))):
            yield chosen


def _in_section(tables: list[Table], file: OverlayFile) -> list[Table]:
    if not file.section or not tables:
        return tables
    wanted = file.section.strip().lower()
    chosen = [table for table in tables if wanted in map(str.lower, table.sections)]
    if not chosen:
        remedy = choose_from(file.section, {title for t in tables for title in t.sections})
        message = f"no table of operators stands under the heading {file.section!r}. {remedy}"
        raise OpdocsError(message, Location(str(file.path)))
    return chosen


def _refuse_rival_tables(by_table: list[tuple[Table, list[SupportClaim]]]) -> None:
    """Two tables with mostly the same operators are for different devices, modes or versions."""
    listings = [
        (table, {(claim.namespace, claim.name, claim.availability.device) for claim in found})
        for table, found in by_table
    ]
    for (first, in_first), (second, in_second) in combinations(listings, 2):
        is_repeat = 2 * len(in_first & in_second) > min(len(in_first), len(in_second))
        if is_repeat and first.sections != second.sections:
            title = next(iter(first.sections[-1:] or second.sections[-1:]))
            raise OpdocsError(
                f"this table lists the same operators as that on line {first.header.location.line}."
                f" Choose one by its heading, as in {{'section': {title!r}}}.",
                second.header.location,
            )


def _no_table_message(file: OverlayFile) -> str:
    if not file.device:
        return f"no row has an operator column and a dtype. {claims.SHAPE}. {claims.OR_DEVICE}"
    wanted = "the headings that 'columns' names" if file.columns else "an operator column"
    return f"no row has {wanted}. Name its heading in 'columns', as in {{'operator': 'Kernel'}}."
