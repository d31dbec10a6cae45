"""``opdocs init``: finding the operators in a repository, and proposing settings for them."""

from __future__ import annotations

import argparse
import ast
import itertools
import json
import os
import re
from pathlib import Path

from sphinxext_opdocs.catalog import pyproject
from sphinxext_opdocs.sources.common.reader_spec import source_files
from sphinxext_opdocs.sources.source.survey import SurveyedNamespace, namespaces_in
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.files import read_text, rewrite_text

HELP = "print the settings and the page that would document a repository"
_CONF_PLACES = ("docs", "docs/source", "doc", "doc/source", "docs/src")
_PAGE = "Operators\n=========\n\n.. opsummary::\n   :toctree: generated\n\n"
_COPY_BY_HAND = "nothing was written. Run this without --write, and copy what you need."

Sources = dict[str, dict[str, object]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("root", metavar="REPOSITORY", nargs="?", default=".", type=Path)
    parser.add_argument("--write", action="store_true", help="add them to the repository's files")


def run(options: argparse.Namespace) -> int:
    root: Path = options.root.resolve()
    found = namespaces_in(list(source_files(root)))
    if not found:
        raise OpdocsError(
            f"{root} has no C++ or Python file that defines a torch operator. Name the "
            "repository's folder, or choose another kind of source from the manual."
        )
    conf = _find_conf(root)
    base = conf.parent if conf else root
    sources = {name: _keys(namespace, root, base) for name, namespace in found.items()}
    additions = _for_sphinx(conf, sources) if conf else _for_markdown(root, sources)
    if options.write:
        _append(additions)
    for file, text in additions.items():
        print(f"# {'Added to' if options.write else 'Add to'} {os.path.relpath(file)}:\n{text}")
    if conf:
        print("# Then put the page in a toctree.")
    else:
        exports = (f"'opdocs export {name} -o docs/{name}'" for name in sources)
        print(f"# Then run {' and '.join(exports)}.")
    return 0


def _find_conf(root: Path) -> Path | None:
    for place in _CONF_PLACES:
        if (root / place / "conf.py").is_file():
            return root / place / "conf.py"
    return None


def _keys(namespace: SurveyedNamespace, root: Path, base: Path) -> dict[str, object]:
    keys: dict[str, object] = {"kind": "source", "path": _folders(namespace.files, root, base)}
    # A source with no operator left is an error.
    if all(name.startswith("_") for name in namespace.operators):
        keys["private"] = True
    return keys


def _folders(files: set[Path], root: Path, base: Path) -> list[str]:
    """The top-level folders that hold *files*, as paths from *base*.

    They are taken whole, since a kernel's helpers lie beside it and its macros in headers.
    """
    tops = {root / file.relative_to(root).parts[0] for file in files if file.is_relative_to(root)}
    if (root / "include").is_dir():
        tops.add(root / "include")
    return sorted(Path(os.path.relpath(top, base)).as_posix() for top in tops)


def _for_sphinx(conf: Path, sources: Sources) -> dict[Path, str]:
    lines = "".join(f'    "{name}": {_python_dict(keys)},\n' for name, keys in sources.items())
    enable = 'extensions = [*globals().get("extensions", ()), "sphinxext_opdocs"]'
    return {
        conf: f"{enable}\nopdocs_sources = {{\n{lines}}}\n",
        _new_page(conf.parent): _PAGE + "".join(f"   {name}::*\n" for name in sources),
    }


def _python_dict(keys: dict[str, object]) -> str:
    values = {key: "True" if value is True else _literal(value) for key, value in keys.items()}
    return "{" + ", ".join(f'"{key}": {value}' for key, value in values.items()) + "}"


def _new_page(folder: Path) -> Path:
    """A file whose name no page has, in any format or letter case, and no folder of pages."""
    taken = {entry.name.partition(".")[0].lower() for entry in folder.iterdir()}
    numbered = (f"operator-reference-{number}" for number in itertools.count(2))
    names = itertools.chain(["operators", "operator-reference"], numbered)
    return folder / f"{next(name for name in names if name not in taken)}.rst"


def _for_markdown(root: Path, sources: Sources) -> dict[Path, str]:
    tables = (
        f"[tool.opdocs.sources.{name if name.isascii() else _literal(name)}]\n"
        + "".join(f"{key} = {_literal(value)}\n" for key, value in keys.items())
        for name, keys in sources.items()
    )
    return {root / pyproject.FILE_NAME: "\n".join(tables)}


def _literal(value: object) -> str:
    """*value* as Python and TOML both read it.

    That is its JSON, but without the escapes beyond ASCII, whose surrogates neither accepts.
    """
    return json.dumps(value, ensure_ascii=False)


def _append(additions: dict[Path, str]) -> None:
    """Add each text to its file. If one of the files would not be valid, none is written."""
    texts = {}
    for file, addition in additions.items():
        before = read_text(file) if file.exists() else ""
        if re.search("opdocs_sources|tool.opdocs", before):
            raise OpdocsError(f"{file} has settings for opdocs already, so {_COPY_BY_HAND}")
        texts[file] = f"{before.rstrip()}\n\n{addition}" if before.strip() else addition
        _check_syntax(file, texts[file])
    for file, text in texts.items():
        rewrite_text(file, text)


def _check_syntax(file: Path, text: str) -> None:
    """Refuse a *text* that does not parse.

    TOML forbids adding a table to an inline one, and the file may have been invalid before.
    """
    try:
        text.encode()  # A folder's name need not be text at all.
        if file.suffix == ".toml":
            pyproject.parse(text)
        elif file.suffix == ".py":
            ast.parse(text)
    except (ValueError, SyntaxError) as error:
        message = f"{file} would be invalid with the settings at its end ({error})"
        raise OpdocsError(f"{message}, so {_COPY_BY_HAND}") from None
