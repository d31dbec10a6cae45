"""Which addresses may become live links.

An operator's text can come from somebody else's code, and an address such as ``javascript:...``
would run that person's script in the reader's browser.
"""

from __future__ import annotations

import html
import re

#: ``file`` and ``vscode`` are for a ``source_url`` that opens a checkout.
SAFE_SCHEMES = frozenset({"file", "ftp", "http", "https", "mailto", "vscode"})

_SCHEME = re.compile(r"([^/?#:]*):")
_IGNORED_BY_BROWSERS = re.compile(r"[\x00-\x20]")
#: These formats cannot hold a script, as SVG can.
_EMBEDDED_PICTURE = re.compile(r"data:image/(gif|jpeg|png|webp);")
_TEX_LINK_OFF_THE_WEB = re.compile(r"\\href(?![A-Za-z]|\{https?://)")


def scheme_of(url: str) -> str:
    """In lower case, and with its disguises removed. A relative path has none."""
    found = _SCHEME.match(_IGNORED_BY_BROWSERS.sub("", html.unescape(url)))
    return found[1].lower() if found else ""


def is_safe(url: str, *, is_image: bool = False) -> bool:
    if is_image and _EMBEDDED_PICTURE.match(url):
        return True
    scheme = scheme_of(url)
    return not scheme or scheme in SAFE_SCHEMES


def runs_a_script(url: str) -> bool:
    return scheme_of(url) in ("data", "javascript", "vbscript")


def without_unsafe_links(latex: str) -> str:
    r"""MathJax makes a link of any ``\href``. Unless it is a web address, it is shown as text."""
    return _TEX_LINK_OFF_THE_WEB.sub(r"\\text", latex)
