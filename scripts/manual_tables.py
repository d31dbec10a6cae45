"""Write the tables of keys in ``docs/settings.md`` from the keys' declarations."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from sphinxext_opdocs.catalog.spec import KIND, PROBE_KEYS, SourceSpec
from sphinxext_opdocs.overlays.files import OverlayFile
from sphinxext_opdocs.sources.kinds import KINDS
from sphinxext_opdocs.support.keys import Key, keys_of

PAGE = Path(__file__).resolve().parent.parent / "docs" / "settings.md"


def table(keys: Iterable[tuple[Key, str]]) -> str:
    rows = (f"| `{key.name}` | {key.default_text} | {key.meaning}{more} |\n" for key, more in keys)
    return "| Key | Default | Meaning |\n|---|---|---|\n" + "".join(rows)


def source_keys() -> Iterator[tuple[Key, str]]:
    """Each key, with the kinds that take it unless all do."""
    yield KIND, ""
    by_kind = {name: list(keys_of(kind.spec).values()) for name, kind in KINDS.items()}
    distinct = {key.meaning: key for keys in by_kind.values() for key in keys}
    for key in sorted(distinct.values(), key=lambda key: key.name != "path"):
        kinds = [f"`{name}`" for name, keys in by_kind.items() if key in keys]
        yield key, "" if len(kinds) == len(KINDS) else f" For {', '.join(kinds)}."
    yield from ((key, "") for key in keys_of(SourceSpec).values())


def updated(text: str) -> str:
    others = (
        table((key, "") for key in keys.values()) for keys in (PROBE_KEYS, keys_of(OverlayFile))
    )
    tables = iter([table(source_keys()), *others])
    return re.sub(r"^\| Key \|.*\n(\|.*\n)+", lambda _: next(tables), text, flags=re.MULTILINE)


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text("utf-8")), "utf-8")
