"""The kind ``snapshot``: a JSON file that ``opdocs snapshot`` wrote.

The file holds a whole ``Library``, with any dtypes that were measured, so the docs can be built
without the library. ``reader`` only calls ``model.snapshot_format``, which defines the format.
"""

from __future__ import annotations

from sphinxext_opdocs.sources.common.aten_conventions import ATEN
from sphinxext_opdocs.sources.common.kind import Kind
from sphinxext_opdocs.sources.common.reader_spec import FileSpec

# A snapshot does not record which kind it was made from. It gets ATen's conventions, because most
# kinds have them and they do no harm to the operators of the others.
KIND = Kind(__name__, FileSpec, ATEN, file_pattern=r'"operators": ?\[')
