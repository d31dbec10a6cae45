"""The YAML files in which backends list their operators. Each module has ``fits`` and ``read``."""

from __future__ import annotations

from sphinxext_opdocs.model import Location
from sphinxext_opdocs.overlays.dialects import edge, sections, torchgen_backend
from sphinxext_opdocs.overlays.overlay_file import OverlayFile, SupportClaim
from sphinxext_opdocs.support import yaml_text
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.files import read_text


def read(file: OverlayFile, version: str = "") -> list[SupportClaim] | None:
    """None for a file in none of the dialects. *version* is torch's."""
    document = yaml_text.parse(read_text(file.path), Location(str(file.path)))[0]
    for dialect in edge, torchgen_backend, sections:
        if dialect.fits(document):
            try:
                return list(dialect.read(document, file, version))
            except OpdocsError as error:
                place = error.location or Location(str(file.path))
                raise OpdocsError(f"{error.message}. Correct the file.", place) from None
    return None
