"""Loading and running the Jinja templates. An error is reported at the template's own line."""

from __future__ import annotations

import traceback
from collections.abc import Sequence
from pathlib import Path

import jinja2

from sphinxext_opdocs.model import Location
from sphinxext_opdocs.prose import rst
from sphinxext_opdocs.render.rst.helpers import Helpers
from sphinxext_opdocs.render.rst.inline import phrase
from sphinxext_opdocs.render.views import report_wording
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.files import read_text
from sphinxext_opdocs.support.importing import describe

BUILT_IN = Path(__file__).parent / "templates"
ENTRY_TEMPLATE = "opdocs/operator.rst"


class Templates:
    """The built-in templates, and those of the user in *folders*, which take precedence."""

    def __init__(self, helpers: Helpers, folders: Sequence[Path] = ()) -> None:
        self.helpers = helpers
        self._user_folders = folders
        self._folders = [*folders, BUILT_IN]
        self._jinja = jinja2.Environment(
            loader=jinja2.FunctionLoader(self._find),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._jinja.filters.update(
            literal=rst.literal,
            phrase=phrase,
            text=rst.escape,
            underline=rst.underlined,
        )
        self._jinja.globals["wording"] = report_wording
        for name in dir(helpers):
            if not name.startswith("_"):
                self._jinja.globals[name] = getattr(helpers, name)

    def overrides(self) -> list[tuple[str, bytes]]:
        """Return the path and content of each of the user's files that a template could use.

        A build reads its pages again when these change. HTML files belong to the theme.
        """
        paths = sorted(path for folder in self._user_folders for path in folder.rglob("*"))
        files = [path for path in paths if path.is_file() and path.suffix != ".html"]
        return [(str(file), file.read_bytes()) for file in files]

    def render(self, name: str, asked_at: Location | None = None, **context: object) -> str:
        """Run the template *name*, which may leave out ``opdocs/``, and return its rst.

        *asked_at* is the directive that named the template. An error is reported there if it has no
        line in a template.
        """
        try:
            return self._jinja.select_template([name, f"opdocs/{name}"]).render(context)
        except jinja2.TemplateNotFound as error:
            missing = name if isinstance(error, jinja2.TemplatesNotFound) else error.name
            raise OpdocsError(
                f"there is no template {missing!r}. Put it in a folder that templates_path "
                "names, or correct the name.",
                self._line_of(error) or asked_at,
            ) from None
        except OpdocsError:
            raise
        except RecursionError as error:
            raise OpdocsError(
                "the template uses itself without end. To extend the built-in one, put '!' "
                'before its name: {% extends "!opdocs/operator.rst" %}.',
                self._line_of(error) or asked_at,
            ) from None
        except Exception as error:  # a template can call anything in its context
            raise OpdocsError(
                f"the template {name!r} failed: {describe(error)}. Correct that line; its "
                f"context has: {', '.join(context)}.",
                self._line_of(error) or asked_at,
            ) from None

    def _find(self, name: str) -> tuple[str, str, None] | None:
        """Load a template for Jinja. As elsewhere in Sphinx, ``!name`` means the built-in one."""
        for folder in [BUILT_IN] if name.startswith("!") else self._folders:
            path = folder / name.removeprefix("!")
            if path.is_file():
                return read_text(path), str(path), None
        return None

    def _line_of(self, error: Exception) -> Location | None:
        """Return the innermost template line of the traceback, preferring the user's templates."""
        lines = [
            Location(frame.f_code.co_filename, line)
            for frame, line in traceback.walk_tb(error.__traceback__)
        ]
        for folder in self._folders:
            inside = [place for place in lines if Path(place.file).is_relative_to(folder)]
            if inside:
                return inside[-1]
        return None
