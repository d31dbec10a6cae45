"""Which addresses may become live links.

An operator's text can come from somebody else's code, and an address such as ``javascript:...``
would run that person's script in the reader's browser.
"""

from __future__ import annotations

import html
import re

#: ``file`` and ``vscode`` are for a ``source_url`` that opens a checkout.
SAFE_SCHEMES = frozenset({"file", "ftp", "http", "https", "mailto", "vscode"})

#: All that comes before the first colon, unless the path, query or fragment starts earlier.
_SCHEME = re.compile(r"([^/?#:]*):")
#: Spaces and control characters, which can disguise a scheme: a tab inside one is ignored.
_IGNORED_BY_BROWSERS = re.compile(r"[\x00-\x20]")
#: SVG is left out, because it can hold a script.
_EMBEDDED_PICTURE = re.compile(r"data:image/(gif|jpeg|png|webp);")
#: An ``\href`` whose address does not start with ``http://`` or ``https://``.
_TEX_LINK_OFF_THE_WEB = re.compile(r"\\href(?![A-Za-z]|\{https?://)")


def scheme_of(url: str) -> str:
    """Return the scheme of *url* in lower case, or "" for a relative address.

    HTML entities and white space do not hide it: ``Java&#115;cript:x`` gives ``javascript``.
    """
    found = _SCHEME.match(_IGNORED_BY_BROWSERS.sub("", html.unescape(url)))
    return found[1].lower() if found else ""


def is_safe(url: str, *, is_image: bool = False) -> bool:
    """Whether *url* may be the address of a link or, with *is_image*, of a picture."""
    if is_image and _EMBEDDED_PICTURE.match(url):
        return True
    scheme = scheme_of(url)
    return not scheme or scheme in SAFE_SCHEMES


def runs_a_script(url: str) -> bool:
    """Whether following *url* could run a script.

    This is the milder test, for the project's own rst, which may use any other scheme.
    """
    return scheme_of(url) in ("data", "javascript", "vbscript")


def without_unsafe_links(latex: str) -> str:
    r"""Turn each ``\href`` in a formula into ``\text``, unless it has a web address.

    MathJax would make a link of it, whatever its scheme is.
    """
    return _TEX_LINK_OFF_THE_WEB.sub(r"\\text", latex)
