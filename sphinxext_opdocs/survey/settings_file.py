"""Reading the sources that a ``conf.py`` or ``pyproject.toml`` has, and adding to them."""

from __future__ import annotations

import ast
import json
import re
import warnings
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sphinxext_opdocs.catalog import pyproject
from sphinxext_opdocs.catalog.source_settings import DEFAULT_SOURCES
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.files import read_text, rewrite_text
from sphinxext_opdocs.survey.builds.script_statements import parsed
from sphinxext_opdocs.survey.proposal import Proposal

Sources = Mapping[str, Mapping[str, Any]]

COPY_BY_HAND = "nothing was written. Run this without --write, and copy what you need."
_SETTING = "opdocs_sources"
_EXTENSION = "sphinxext_opdocs"
_LINE_LENGTH = 88


def existing_sources(file: Path) -> Sources | None:
    """The sources in *file*, or None if they are computed. ``conf.py`` is never run."""
    if file.suffix == ".toml":
        return _sources_in_toml(file) if pyproject.is_configured(file) else {}
    tree = parsed(file)
    if tree is None:
        return {}  # nothing can be appended to it, which is reported then
    sources: dict[str, Mapping[str, Any]] = {}
    mentions = sum(getattr(node, "id", "") == _SETTING for node in ast.walk(tree))
    for statement in tree.body:
        match statement:
            case (
                ast.Assign(targets=[ast.Name(id=name)], value=ast.Dict() as given)
                | ast.AnnAssign(target=ast.Name(id=name), value=ast.Dict() as given)
                | ast.AugAssign(target=ast.Name(id=name), value=ast.Dict() as given)
            ) if name == _SETTING:
                entries = _entries(given)
                if entries is None:
                    return None
                sources |= entries
                mentions -= 1
            case ast.ImportFrom(names=names) if any(one.name == _SETTING for one in names):
                return None
    return None if mentions else sources


def _sources_in_toml(file: Path) -> Sources:
    try:
        sources = pyproject.parse(read_text(file))["tool"]["opdocs"]["sources"]
        return {name: dict(keys) for name, keys in sources.items()}
    except (ValueError, LookupError, TypeError, AttributeError):
        return {}


def _entries(sources: ast.Dict) -> dict[str, Mapping[str, Any]] | None:
    """Each source with those of its keys that are plain strings."""
    entries: dict[str, Mapping[str, Any]] = {}
    for name, keys in zip(sources.keys, sources.values, strict=True):
        if name is None and _SETTING in ast.unparse(keys):
            continue  # the line that init writes to keep inherited sources
        if not isinstance(name, ast.Constant) or not isinstance(keys, ast.Dict):
            return None
        entries[str(name.value)] = {
            key.value: value.value
            for key, value in zip(keys.keys, keys.values, strict=True)
            if isinstance(key, ast.Constant)
            and isinstance(key.value, str)
            and isinstance(value, ast.Constant)
        }
    return entries


def missing(proposals: dict[str, Proposal], existing: Sources) -> list[Proposal]:
    """The *proposals* that no existing source stands for, whatever its kind and files."""
    namespaces = {str(keys.get("namespace", name)) for name, keys in existing.items()}
    # A module of bindings may be given by its last name. Several extensions may share that.
    last_names = Counter(one.namespace.rpartition(".")[2] for one in proposals.values())
    whole_names = Counter(one.namespace for one in proposals.values())

    def is_there(name: str, proposal: Proposal) -> bool:
        last_name = proposal.namespace.rpartition(".")[2]
        same_named = existing.get(name)
        if same_named is not None and same_named.get("namespace") in (None, proposal.namespace):
            return name == proposal.namespace or same_named.get("kind") == proposal.kind
        return (proposal.namespace in namespaces and whole_names[proposal.namespace] == 1) or (
            last_name in namespaces and last_names[last_name] == 1 and proposal.kind == "source"
        )

    return [proposal for name, proposal in proposals.items() if not is_there(name, proposal)]


def text_to_append(file: Path, sources: Sources) -> str:
    """What adds *sources* to *file*, and keeps all that it has."""
    if file.suffix == ".toml":
        return "\n".join(_toml_table(name, keys) for name, keys in sources.items())
    tree = parsed(file) or ast.Module([], [])
    nodes = list(ast.walk(tree))
    is_enabled = any(isinstance(one, ast.Constant) and one.value == _EXTENSION for one in nodes)
    has_setting = any(
        _SETTING in (getattr(one, "id", ""), getattr(one, "name", "")) for one in nodes
    )
    may_inherit = any(
        getattr(one, "name", "") == "*" or getattr(one, "id", "") == "exec" for one in nodes
    )
    if is_enabled and not has_setting and not may_inherit:
        sources = {**DEFAULT_SOURCES, **sources}  # the pages may be using it

    lines = (
        [] if is_enabled else [f'extensions = [*globals().get("extensions", ()), "{_EXTENSION}"]']
    )
    lines.append(f"{_SETTING} {'|=' if has_setting else '='} {{")
    for name, keys in sources.items():
        lines += _python_lines(f"{_python(name)}: ", keys, "    ")
    if may_inherit and not has_setting:
        lines.append(f'    **globals().get("{_SETTING}", {{}}),')
    return "\n".join([*lines, "}\n"])


def _python_lines(start: str, value: object, indent: str) -> list[str]:
    """An item of a dict or list on one line, or with a line for each of its own items."""
    line = f"{indent}{start}{_python(value)},"
    if len(line) <= _LINE_LENGTH or not isinstance(value, (dict, list)):
        return [line]
    if isinstance(value, dict):
        brackets, items = "{}", [(f"{_python(key)}: ", item) for key, item in value.items()]
    else:
        brackets, items = "[]", [("", item) for item in value]
    inner = [one for key, item in items for one in _python_lines(key, item, indent + "    ")]
    return [f"{indent}{start}{brackets[0]}", *inner, f"{indent}{brackets[1]},"]


def _python(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_python(k)}: {_python(v)}" for k, v in value.items()) + "}"
    return str(value) if isinstance(value, bool) else _literal(value)


def _toml_table(name: str, keys: Mapping[str, Any]) -> str:
    is_bare = re.fullmatch(r"[\w-]+", name, re.ASCII)
    lines = [f"[tool.opdocs.sources.{name if is_bare else _literal(name)}]"]
    for key, value in keys.items():
        text = _literal(value)
        if isinstance(value, dict):
            text = "{ " + ", ".join(f"{k} = {_literal(v)}" for k, v in value.items()) + " }"
        elif isinstance(value, list) and len(f"{key} = {text}") > _LINE_LENGTH:
            text = "[\n" + "".join(f"    {_literal(item)},\n" for item in value) + "]"
        lines.append(f"{key} = {text}")
    return "\n".join([*lines, ""])


def _literal(value: object) -> str:
    """*value* as Python and TOML both read it.

    That is its JSON, but without the escapes beyond ASCII, whose surrogates neither accepts.
    """
    return json.dumps(value, ensure_ascii=False)


def append(additions: dict[Path, str]) -> None:
    """Add each text to its file. If one of the files would not be valid, none is written."""
    texts = {}
    for file, addition in additions.items():
        before = read_text(file) if file.exists() else ""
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
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # of the file's own escape sequences
                ast.parse(text)
    except (ValueError, SyntaxError) as error:
        message = f"{file} would be invalid with the settings at its end ({error})"
        raise OpdocsError(f"{message}, so {COPY_BY_HAND}") from None
