"""Recognising a call of a registering helper that is defined outside the files.

Its body cannot be seen, so it is judged by its name and its arguments. The bar is high, because
libraries are full of registries that have nothing to do with torch's operators.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from sphinxext_opdocs.analysis.python import torch_names
from sphinxext_opdocs.analysis.python.modules import Modules, is_standard
from sphinxext_opdocs.analysis.python.outline import Use
from sphinxext_opdocs.analysis.python.sites import Site
from sphinxext_opdocs.analysis.python.symbols import Symbols

#: A name that says all by itself, such as ``register_torch_op``.
_TELLING_NAME = re.compile(
    r"_*(\w*(register|define)\w*_)?(custom|triton)_op|\w*(register|define)\w*_torch_op"
)
#: A name that needs an argument to confirm it, such as ``register_op``.
_SUGGESTIVE_NAME = re.compile(r"\w*(register|define|make|create|declare)\w*_(op|operator)s?")
#: Keywords that only the definition of an operator needs.
_TELLING_KEYWORDS = ("mutates_args", "fake_impl")
#: The most characters that a call may have before such a keyword.
_LONGEST_CALL = 1000
_FROM_IMPORT = re.compile(r"from +(\.*)([\w.]*) +import +(\([^)]*|.*)")
_QUALIFIED_NAME = re.compile(r"(?!aten::|prims::)\w+::\w+")


def sites_in(symbols: Symbols) -> Iterator[Site]:
    """Yield each use of a function from a module that is neither in the files nor standard."""
    names = [word for word in symbols.words() if "_op" in word and _is_op_like(word)]
    mentions = {(file, name) for name in names for file in symbols.files_with(name)}
    for keyword in _TELLING_KEYWORDS:
        for file in symbols.files_with(keyword):
            mentions.update(
                (file, name) for name in _callees_with(symbols.modules.text(file), keyword)
            )
    candidates: dict[Use, None] = {}
    for file, name in sorted(mentions):
        if not _is_plainly_own(symbols.modules, file, name):
            for word in symbols.spellings(file, name):
                candidates.update(dict.fromkeys(symbols.outline(file).uses.get(word, ())))
    for use in candidates:
        if use.is_call and use.chain[0] and (site := _site_of(symbols, use)):
            yield site


def _callees_with(text: str, keyword: str) -> Iterator[str]:
    """Yield the name before the open bracket that each ``keyword=`` in *text* stands in."""
    for found in re.finditer(rf"{keyword} ?=", text):
        before = text[max(found.start() - _LONGEST_CALL, 0) : found.start()]
        depth = 0
        for bracket in reversed(list(re.finditer(r"\b(\w+)\(|[()]", before))):
            depth += 1 if bracket[0] == ")" else -1
            if depth < 0:
                yield bracket[1] or ""
                break


def _is_plainly_own(modules: Modules, file: str, name: str) -> bool:
    """Whether the text alone shows that the project defines *name*, which saves parsing it."""
    text, definition = modules.text(file), f"def {name}("
    for dots, module, imported in _FROM_IMPORT.findall(text):
        if name in re.findall(r"\w+", imported):
            source = modules.find(modules.absolute(module, len(dots), file))
            return bool(source and definition in modules.text(source))
    return definition in text


def _is_op_like(name: str) -> bool:
    return bool(_TELLING_NAME.fullmatch(name) or _SUGGESTIVE_NAME.fullmatch(name))


def _site_of(symbols: Symbols, use: Use) -> Site | None:
    meanings = symbols.meanings(use.file, use.chain)
    if any(meaning.symbol for meaning in meanings):
        return None
    for _, parts in meanings:
        name = parts[-1]
        if is_standard(parts[0]):
            continue
        is_confirmed = _SUGGESTIVE_NAME.fullmatch(name) and _names_an_operator(symbols, use)
        if is_confirmed or _TELLING_NAME.fullmatch(name) or _has_telling_keyword(use):
            return Site(use, name, missing_module=".".join(parts[:-1]))
    return None


def _has_telling_keyword(use: Use) -> bool:
    keywords = use.node.keywords if isinstance(use.node, ast.Call) else []
    return any(keyword.arg in _TELLING_KEYWORDS for keyword in keywords)


def _names_an_operator(symbols: Symbols, use: Use) -> bool:
    """Whether it is given a schema, ``namespace::name``, or a name that the file calls as one."""
    constants = (one.value for one in use.arguments if isinstance(one, ast.Constant))
    texts = [text for text in constants if isinstance(text, str)]
    if any(torch_names.SCHEMA.match(text) or _QUALIFIED_NAME.fullmatch(text) for text in texts):
        return True
    texts += [use.decorated.name] if use.decorated else []
    uses = symbols.outline(use.file).uses
    chains = (other.chain for text in texts for other in uses.get(text, ()))
    return any(chain[:2] == ("torch", "ops") and "aten" not in chain for chain in chains)
