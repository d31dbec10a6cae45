"""Recognising a call of a registering helper that is defined outside the files.

Its body cannot be seen, so it is judged by its name and its arguments. The bar is high, because
libraries are full of registries that have nothing to do with torch's operators.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from sphinxext_opdocs.analysis.python import torch_names
from sphinxext_opdocs.analysis.python.modules import is_standard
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
_QUALIFIED_NAME = re.compile(r"(?!aten::|prims::)\w+::\w+")


def sites_in(symbols: Symbols) -> Iterator[Site]:
    """Yield each use of a function from a module that is neither in the files nor standard."""
    candidates: dict[Use, None] = {}
    names = [word for word in symbols.words() if "_op" in word and _is_op_like(word)]
    for name in sorted(names):
        for file in symbols.files_with(name):
            if f"def {name}(" not in symbols.modules.text(file):
                for word in symbols.spellings(file, name):
                    candidates.update(dict.fromkeys(symbols.outline(file).uses.get(word, ())))
    for keyword in _TELLING_KEYWORDS:
        for file in symbols.files_with(keyword):
            for uses in symbols.outline(file).uses.values():
                candidates.update(dict.fromkeys(filter(_has_telling_keyword, uses)))
    for use in candidates:
        if use.is_call and use.chain[0] and (site := _site_of(symbols, use)):
            yield site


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
