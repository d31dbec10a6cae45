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
from sphinxext_opdocs.render.views import unknown_reasons
from sphinxext_opdocs.render.views.phrases import some_of
from sphinxext_opdocs.support.errors import OpdocsError

logger = logging.getLogger(__name__)
_NAMES_IN_ADVICE = 10


def warn(app: Sphinx, finding: Finding) -> None:
    """Log a finding of the gate as a Sphinx warning."""
    location = str(finding.location) if finding.location else None
    messages.warn(app, finding.message, finding.subtype, location)


def closing_line(coverage: Sequence[Coverage], known_gaps: int) -> None:
    """Log the counts that end every build."""
    logger.info(
        "opdocs: %d documented, %d generated only, %d absent, %d in the baseline",
        sum(len(source.documented) for source in coverage),
        sum(len(source.generated_only) for source in coverage),
        sum(len(source.absent) for source in coverage),
        known_gaps,
    )


def advise(operators: Mapping[Address, Operator]) -> None:
    """Log what the author could do about unknown dtypes, and why a kernel left some unknown."""
    names_by_advice: dict[str, list[str]] = {}
    for address, operator in operators.items():
        for advice in _advice_on(operator):
            names_by_advice.setdefault(advice, []).append(str(address))
    for advice, names in names_by_advice.items():
        logger.info("opdocs: no dtypes for %s. %s", some_of(names, _NAMES_IN_ADVICE), advice)
    for address, operator in operators.items():
        for reason in unknown_reasons.of_operators([operator]):
            logger.info("opdocs: %s::%s", address.source, reason)


def _advice_on(operator: Operator) -> set[str]:
    rows = (row for overload in operator.overloads for row in overload.availability)
    return {row.advice for row in rows if row.advice}


def progress(label: str, names: Iterable[str], count: int) -> Iterable[str]:
    """Yield *names*, and show Sphinx's progress line while they are worked through."""
    return status_iterator(names, f"{label}... ", "darkgreen", count)


@contextlib.contextmanager
def stopping_on_error() -> Iterator[None]:
    """Stop the build with a plain message, and exit status 2, on an error that the user can mend.

    If the exception reached Sphinx, it would print a traceback and ask for a bug report.
    """
    try:
        yield
    except OpdocsError as error:
        messages.fatal(error.message, str(error.location) if error.location else None)
        raise SystemExit(2) from error
    except OSError as error:
        message = f"opdocs cannot go on: {error}. Make that path usable, or build elsewhere."
        messages.fatal(message, None)
        raise SystemExit(2) from error
