"""Reading ``conf.py``: our settings, and the handlers that it connects to our event."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.errors import ConfigError

from sphinxext_opdocs.catalog.source_settings import DEFAULT_SOURCES, line_of, parse_sources
from sphinxext_opdocs.catalog.source_spec import SourceSpec
from sphinxext_opdocs.checks import baseline
from sphinxext_opdocs.extension.internals import application, events
from sphinxext_opdocs.model import Location, Operator
from sphinxext_opdocs.prose.docstrings import NapoleonSettings, napoleon_settings
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.files import read_text
from sphinxext_opdocs.support.importing import describe, raised_at

PROCESS_EVENT = "opdocs-process-operator"


def source_specs(app: Sphinx) -> dict[str, SourceSpec]:
    """Check ``opdocs_sources``, and return the settings of each source by its name."""
    raw = app.config.opdocs_sources
    base = Path(app.confdir)
    if raw in (None, {}):
        raw = DEFAULT_SOURCES
    specs = parse_sources(raw, base, base / "conf.py", napoleon_of(app.config))
    for spec in specs.values():
        if spec.descriptions == Path(app.srcdir):
            raise OpdocsError(
                f"source {spec.name!r}: 'descriptions' is the folder of the pages themselves. "
                "Give description files a folder of their own.",
                spec.location,
            )
    return specs


def napoleon_of(config: Config) -> NapoleonSettings:
    """Return the project's napoleon settings, or their defaults if it does not use napoleon."""
    return napoleon_settings(lambda name, default: getattr(config, name, default))


def settings_in(conf: Path) -> tuple[Any, NapoleonSettings]:
    """Run *conf* without Sphinx, and return its ``opdocs_sources`` and its napoleon settings."""
    try:
        names = application.run_conf(conf)
    except ConfigError as error:
        raise conf_error(error, conf) from None
    return names.get("opdocs_sources") or DEFAULT_SOURCES, napoleon_settings(names.get)


def has_markdown_descriptions(app: Sphinx) -> bool:
    """Whether any source has a description file in Markdown."""
    for spec in source_specs(app).values():
        if spec.descriptions and any(spec.descriptions.glob("*.md")):
            return True
    return False


def conf_error(error: Exception, conf: Path) -> OpdocsError:
    """Turn Sphinx's *error* about *conf* into ours, at the line that caused it if that is known."""
    cause = error.__cause__ or error.__context__ or error
    location = raised_at(cause) if cause is not error else None
    return OpdocsError(f"{describe(cause)}. Correct conf.py.", location or Location(str(conf)))


def baseline_path(app: Sphinx) -> Path | None:
    """Return the file that ``opdocs_baseline`` names, if it is set. It may not exist yet."""
    name = app.config.opdocs_baseline
    if name and not isinstance(name, (str, Path)):
        location = line_of(Path(app.confdir, "conf.py"), "opdocs_baseline")
        raise OpdocsError(f"opdocs_baseline is {name!r}. Make it a file's name.", location)
    return Path(app.confdir, name) if name else None


def known_gaps(app: Sphinx) -> list[baseline.Line]:
    """Return the lines of the baseline, which are the findings that the project has accepted."""
    path = baseline_path(app)
    if path is None:
        return []
    if not path.exists():
        location = line_of(Path(app.confdir, "conf.py"), "opdocs_baseline")
        raise OpdocsError(
            f"there is no {path}. Create it with 'opdocs baseline {app.confdir}'.", location
        )
    return baseline.parse(read_text(path), str(path))


def process_operator(app: Sphinx, source: str, operator: Operator) -> Operator | None:
    """Pass *operator* through the user's handlers. Return the result, or None if one drops it.

    Each handler gets what the one before it returned. ``app.emit`` cannot do that, so they are
    called directly.
    """
    for handler in events.handlers(app, PROCESS_EVENT):
        try:
            result = handler(app, source, operator)
        except Exception as error:
            raise OpdocsError(
                f"the {PROCESS_EVENT} handler failed on {operator.name!r} with "
                f"{describe(error)}. Correct the handler.",
                raised_at(error),
            ) from None
        if result is False:
            return None
        if result is not None and not isinstance(result, Operator):
            raise OpdocsError(
                f"the {PROCESS_EVENT} handler returned {type(result).__name__} for "
                f"{operator.name!r}. Return an Operator, None to keep it, or False to drop it."
            )
        operator = result or operator
    return operator
