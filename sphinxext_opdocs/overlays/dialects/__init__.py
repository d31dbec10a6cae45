"""Reading the YAML files in which backends list their operators.

A file goes in, and a ``SupportClaim`` comes out for each overload that it lists. Each module is
one format. Its ``fits`` recognizes a parsed document, and its ``read`` yields the claims. Start
with ``torchgen_backend``, the simplest. A new format is a new module, and one more name in
``read`` below.
"""

from __future__ import annotations

from sphinxext_opdocs.model import Location
from sphinxext_opdocs.overlays.dialects import edge, sections, torchgen_backend
from sphinxext_opdocs.overlays.overlay_file import OverlayFile, SupportClaim
from sphinxext_opdocs.support import yaml_text
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.files import read_text


def read(file: OverlayFile, version: str = "") -> list[SupportClaim] | None:
    """Return the claims of *file*, or None if it is in none of the formats.

    *version* is that of torch, for a file that lists operators for several versions.
    """
    document, _repeated_keys = yaml_text.parse(read_text(file.path), Location(str(file.path)))
    for dialect in edge, torchgen_backend, sections:
        if dialect.fits(document):
            try:
                return list(dialect.read(document, file, version))
            except OpdocsError as error:
                location = error.location or Location(str(file.path))
                raise OpdocsError(f"{error.message}. Correct the file.", location) from None
    return None
