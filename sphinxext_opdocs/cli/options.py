"""Options that several commands share."""

from __future__ import annotations

from pathlib import Path

from sphinxext_opdocs.render.markdown import Markdown
from sphinxext_opdocs.render.plain.style import Style
from sphinxext_opdocs.render.text import Text
from sphinxext_opdocs.support.errors import OpdocsError

STYLES: dict[str, Style] = {"text": Text(), "markdown": Markdown()}


def conf_file(folder: str) -> Path:
    conf = Path(folder, "conf.py").resolve()
    if not conf.is_file():
        raise OpdocsError(f"there is no {conf}. Name the folder that holds conf.py.")
    return conf
