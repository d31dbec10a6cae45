"""Turning findings, errors and progress into Sphinx's log."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence

from sphinx.application import Sphinx
from sphinx.util import logging
from sphinx.util.display import status_iterator

from sphinxext_opdocs.catalog.lookup import Address
from sphinxext_opdocs.checks.findings import Finding
from sphinxext_opdocs.extension.internals import messages
from sphinxext_opdocs.model import Operator
from sphinxext_opdocs.plan.coverage import Coverage
from sphinxext_opdocs.support.errors import OpdocsError

logger = logging.getLogger(__name__)
_NAMES_IN_ADVICE = 10


def warn(app: Sphinx, finding: Finding) -> None:
    location = str(finding.location) if finding.location else None
    messages.warn(app, finding.message, finding.subtype, location)


def closing_line(coverage: Sequence[Coverage], known_gaps: int) -> None:
    logger.info(
        "opdocs: %d documented, %d generated only, %d absent, %d in the baseline",
        sum(len(source.documented) for source in coverage),
        sum(len(source.generated_only) for source in coverage),
        sum(len(source.absent) for source in coverage),
        known_gaps,
    )


def advise(operators: Mapping[Address, Operator]) -> None:
    """One line for each thing that the author could do about unknown dtypes."""
    names: dict[str, list[str]] = {}
    for address, operator in operators.items():
        for advice in {row.advice for o in operator.overloads for row in o.availability} - {""}:
            names.setdefault(advice, []).append(str(address))
    for advice, found in names.items():
        more = f" and {len(found) - _NAMES_IN_ADVICE} more" * (len(found) > _NAMES_IN_ADVICE)
        logger.info(
            "opdocs: no dtypes for %s%s. %s", ", ".join(found[:_NAMES_IN_ADVICE]), more, advice
        )


def progress(label: str, names: Iterable[str], count: int) -> Iterable[str]:
    return status_iterator(names, f"{label}... ", "darkgreen", count)


@contextlib.contextmanager
def stopping_on_error() -> Iterator[None]:
    """Sphinx answers any exception with a traceback and a request to report a bug."""
    try:
        yield
    except OpdocsError as error:
        messages.fatal(error.message, str(error.location) if error.location else None)
        raise SystemExit(2) from error
    except OSError as error:
        message = f"opdocs cannot go on: {error}. Make that path usable, or build elsewhere."
        messages.fatal(message, None)
        raise SystemExit(2) from error
