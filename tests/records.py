"""Operators, sources and pages as records, for tests that need no file."""

from sphinxext_opdocs.catalog.lookup import Catalog, Source
from sphinxext_opdocs.model import Location, Operator, Prose
from sphinxext_opdocs.model.schema import parse_schema
from sphinxext_opdocs.plan.place_entries import place
from sphinxext_opdocs.plan.requests import AutoopRequest, Mention, PageRecord, Query, SummaryRequest
from sphinxext_opdocs.sources.common.aten_conventions import ATEN

HERE = Location("page.rst", 3)
PROSE = Prose("Does it.", "Does it.")


def operator(*schemas, conventions=ATEN, **fields):
    """A bare name stands for a function of one tensor."""
    parsed = [parse_schema(s if "(" in s else f"{s}(Tensor x) -> Tensor") for s in schemas]
    overloads = tuple(schema.to_overload() for schema in parsed)
    return Operator(parsed[0].name, overloads, conventions=conventions, **fields)


def source(*operators, name="ops", **fields):
    built = [operator(op) if isinstance(op, str) else op for op in operators]
    return Source(name, name, {op.name: op for op in built}, **fields)


def catalog(*operators, **fields):
    return Catalog({"ops": source(*operators, **fields)})


def query(*lines, **filters):
    return Query(tuple(Mention(line, HERE) for line in lines), **filters)


def summary(*lines, toctree=None, summary_only=False):
    return SummaryRequest(HERE, query(*lines), toctree, "operator.rst", summary_only)


def autoop(name, body=None):
    return AutoopRequest(HERE, name, body, "operator.rst")


def placed(found, written=(), **pages):
    """Each page is a list of requests, or a record."""
    records = {
        n: p if isinstance(p, PageRecord) else PageRecord(p) for n, p in sorted(pages.items())
    }
    return place(found, records, {*pages, *written})
