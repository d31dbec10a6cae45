"""Which modules hold the public API of a package of Python or Triton kernels.

An *entry point* is a public function that launches a kernel, directly or through other functions.
A module is proposed if it gathers entry points, as an ``__init__.py`` or a ``functional.py`` does.
All of this goes by the text alone, since parsing a large package takes too long.
"""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from sphinxext_opdocs.survey.python_packages import PythonPackages
from sphinxext_opdocs.survey.repository import KERNEL_DECORATOR, Repository

_DEFINITION = re.compile(r"^(def|class) (\w+)(.*)", re.MULTILINE)
_DECORATOR = re.compile(r"^@", re.MULTILINE)
_CALLED_NAME = re.compile(r"\b(\w+)(?:\(|\[|\.apply\b)")
#: A result, a tensor or the launch of a kernel.
_COMPUTES = re.compile(r"\n    return \S|Tensor|\]\(|\.shape\b|\.apply\(")
_ALL = re.compile(r"^__all__[^=\n]*=\s*[\[(]([^\])]*)", re.MULTILINE)
_INTERNAL_MODULE = re.compile(r"\.(_\w*|backends?|impl|internal|legacy|(\w+_)?details?)\b")
#: The names of modules that are an API by convention.
_API_NAMES = ("functional", "ops", "api", "interface")
#: A module is worth a source if it has this share of the entry points of the best one.
_LEAST_SHARE = 0.2
_MOST_IMPORT_STEPS = 5


@dataclass(frozen=True, eq=False)
class _Definition:
    name: str
    is_plain_function: bool
    #: Whether it is a kernel, or has one as a method or an inner function.
    has_kernel: bool
    called: frozenset[str]


@dataclass(frozen=True)
class ApiModule:
    file: Path
    name: str
    entry_points: frozenset[str]


class KernelPackage:
    """The top-level package in *folder*."""

    def __init__(self, folder: Path, repository: Repository, packages: PythonPackages) -> None:
        self._folder = folder
        self._repository = repository
        self._packages = packages
        self._files = [
            file
            for file in repository.under(folder)
            if file.suffix == ".py" and file in repository.own
        ]
        self._public_files = [
            file for file in self._files if not _INTERNAL_MODULE.search(packages.module_name(file))
        ]
        self._launching = cache(self._find_launching)
        self._definitions = cache(self._read_definitions)
        self._imports = cache(lambda file: list(packages.imports(file)))

    def top_module(self) -> ApiModule:
        return self._module(self._folder / "__init__.py", self._launching())

    def offered_modules(self) -> list[ApiModule]:
        """The submodules that the package's ``__all__`` names."""
        top = self._folder / "__init__.py"
        names = (f"{self._folder.name}.{name}" for name in sorted(self._listed_names(top)))
        files = filter(None, (self._packages.file_of(name, top) for name in names))
        return [self._module(file, self._launching()) for file in files]

    def gathering_modules(self) -> list[ApiModule]:
        """The modules that gather entry points, with the outermost first."""
        launching = self._launching()
        files = [file for file in self._public_files if file.stem in ("__init__", *_API_NAMES)]
        return self._outermost([self._module(file, launching) for file in files])

    def kernel_modules(self, chosen: list[ApiModule]) -> list[ApiModule]:
        """The modules with an entry point that only users call, and that no *chosen* one has."""
        launching = self._launching()
        known = {name for one in launching for name in one.called - {one.name}}
        known.update(*(module.entry_points for module in chosen))
        modules = [self._module(file, launching) for file in self._public_files]
        return [module for module in modules if module.entry_points - known]

    def share_reached(self, modules: list[ApiModule]) -> float:
        """The share of the package's kernels that the entry points of *modules* lead to."""
        called: dict[str, set[str]] = defaultdict(set)
        for definition in self._launching():
            called[definition.name] |= definition.called
        reached = [name for module in modules for name in module.entry_points]
        for name in reached:  # grows by what each calls
            reached += called.pop(name, ())
        kernels = {one.name for one in self._launching() if one.has_kernel}
        return len(kernels.intersection(reached)) / max(len(kernels), 1)

    def _outermost(self, modules: list[ApiModule]) -> list[ApiModule]:
        """Leave out the small modules, and those that mostly repeat one that is further out."""
        most = max((len(module.entry_points) for module in modules), default=0)
        chosen: list[ApiModule] = []
        for module in sorted(modules, key=lambda one: (one.name.count("."), one.name)):
            new = module.entry_points.difference(*(one.entry_points for one in chosen))
            is_inside = any(
                module.name.startswith(f"{one.name}.") and len(one.entry_points) >= len(new)
                for one in chosen
                if "." in one.name and module.file.stem != "functional"
            )
            is_large = len(new) >= _LEAST_SHARE * most
            if 2 * len(new) > len(module.entry_points) and is_large and not is_inside:
                chosen.append(module)
        return chosen

    def _module(self, file: Path, launching: set[_Definition]) -> ApiModule:
        listed = self._listed_names(file)
        names = listed or set(self._definitions(file))
        if not listed and file.stem == "__init__":
            for module, name, alias in self._imports(file):
                origin = self._packages.file_of(module, file)
                names.update(self._definitions(origin) if name == "*" and origin else [alias])
        entry_points = frozenset(
            name
            for name in names
            if not name.startswith("_")
            and (found := self._resolve(file, name))
            and found.is_plain_function
            and found in launching
        )
        return ApiModule(file, self._packages.module_name(file), entry_points)

    def _listed_names(self, file: Path) -> set[str]:
        listed = _ALL.search(self._repository.text(file))
        return set(re.findall(r"""["'](\w+)["']""", listed[1] if listed else ""))

    def _resolve(self, file: Path, name: str, steps: int = 0) -> _Definition | None:
        """The definition that *name* stands for in *file*."""
        if name in self._definitions(file) or steps == _MOST_IMPORT_STEPS:
            return self._definitions(file).get(name)
        for module, imported, alias in self._imports(file):
            origin = self._packages.file_of(module, file) if alias in (name, "*") else None
            wanted = name if alias == "*" else imported
            if origin and (found := self._resolve(origin, wanted, steps + 1)):
                return found
        return None

    def _find_launching(self) -> set[_Definition]:
        """The kernels, and all that leads to one. A call is matched by its name alone."""
        definitions = [one for file in self._files for one in self._definitions(file).values()]
        callers = defaultdict(list)
        for definition in definitions:
            for name in definition.called:
                callers[name].append(definition)
        found = [definition for definition in definitions if definition.has_kernel]
        for definition in found:  # grows by its callers
            found += callers.pop(definition.name, [])
        return set(found)

    def _read_definitions(self, file: Path) -> dict[str, _Definition]:
        text = self._repository.text(file)
        heads = list(_DEFINITION.finditer(text))
        ends = [head.start() for head in heads[1:]] + [len(text)]
        definitions = {}
        before = text[: heads[0].start()] if heads else ""
        for head, end in zip(heads, ends, strict=False):
            keyword, name, rest = head.groups()
            body = text[head.end(2) : end]
            is_function = keyword == "def"
            # Its decorators are at the end of the text that follows the definition before it.
            decorators = "@" + "@".join(_DECORATOR.split(before)[1:])
            own_body = _DECORATOR.split(body, maxsplit=1)[0]
            is_kernel = bool(KERNEL_DECORATOR.search(decorators))
            # Building a layer or patching a model launches nothing.
            is_followed = bool(_COMPUTES.search(own_body)) if is_function else "Function" in rest
            definitions[name] = _Definition(
                name,
                is_plain_function=is_function and not is_kernel,
                has_kernel=is_kernel or bool(KERNEL_DECORATOR.search(own_body)),
                called=frozenset(_CALLED_NAME.findall(own_body) if is_followed else ()),
            )
            before = body
        return definitions
