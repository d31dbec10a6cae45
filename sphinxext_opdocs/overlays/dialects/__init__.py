"""Reading the YAML files in which backends list their operators.

A parsed file goes in, and a ``SupportClaim`` comes out for each overload that it lists. Each module
is one format. Its ``fits`` recognizes a document, and its ``read`` yields the claims. Start with
``torchgen_backend``, the simplest. A new format is a new module, and one more name in ``read``
below.
"""

from __future__ import annotations

from sphinxext_opdocs.model import Location
from sphinxext_opdocs.overlays.dialects import edge, kernel_list, sections, torchgen_backend
from sphinxext_opdocs.overlays.overlay_file import OverlayFile, SupportClaim
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.yaml_text import Value


def read(document: Value, file: OverlayFile, version: str = "") -> list[SupportClaim] | None:
    """Return the claims of *document*, or None if it is in none of the formats.

    *version* is that of torch, for a file that lists operators for several versions.
    """
    for dialect in edge, kernel_list, torchgen_backend, sections:
        if dialect.fits(document):
            try:
                return list(dialect.read(document, file, version))
            except OpdocsError as error:
                location = error.location or Location(str(file.path))
                raise OpdocsError(f"{error.message}. Correct the file.", location) from None
    return None
