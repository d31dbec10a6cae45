"""Where the modules of a project lie on disk."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from sphinxext_opdocs.analysis.python.modules import Modules
from sphinxext_opdocs.support.errors import OpdocsError, choose_from
from sphinxext_opdocs.support.memo import Memo


@dataclass(frozen=True)
class ModuleFiles:
    """The files of one module. A package without an ``__init__.py`` has neither."""

    #: The ``.py`` file.
    source: str | None
    #: The ``.pyi`` file, which is all that can be read of a compiled module.
    stub: str | None
    is_package: bool


class Layout:
    """The modules of the top-level package of *namespace*, and of the others among the files.

    A module of these packages is found on disk even if ``path`` names only a part of its package.
    It must not be shared between two results of a ``Memo``.
    """

    def __init__(self, modules: Modules, memo: Memo, namespace: str) -> None:
        self._modules = modules
        self._memo = memo
        self._paths = {_module_path(Path(file)): file for file in modules.files}
        self.files_of = cache(self._files_of)
        #: The name of the top-level package.
        self.package = namespace.partition(".")[0]
        self._root = self._import_root(namespace)

    def _files_of(self, module: str) -> ModuleFiles | None:
        """Return the files of *module*, or None if it is compiled or not the project's."""
        top_level, *rest = module.split(".")
        is_own = top_level.lstrip("_") == self.package.lstrip("_")
        root = self._root if is_own else self._root_of_other(top_level)
        if root is None or not all(part.isidentifier() for part in rest):
            return None
        path = root.joinpath(top_level, *rest)
        for stem, is_package in (f"{path / '__init__'}", True), (str(path), False):
            source, stub = self._existing(f"{stem}.py"), self._existing(f"{stem}.pyi")
            if source or stub:
                return ModuleFiles(source, stub, is_package)
        return ModuleFiles(None, None, True) if path in self._folders else None

    def is_own(self, dotted: str) -> bool:
        """Whether a name is the package's. A compiled part may be ``_mylib`` or ``mylib_C``."""
        top_level = dotted.partition(".")[0].lstrip("_")
        own = self.package.lstrip("_")
        return top_level == own or top_level.startswith(f"{own}_")

    def files_under(self, module: str) -> Iterator[tuple[str, str]]:
        """Yield the name and the file of *module* and of each submodule that is in ``path``."""
        folder = self._root.joinpath(*module.split("."))
        for path, file in self._paths.items():
            if path.is_relative_to(folder):
                yield ".".join(path.relative_to(self._root).parts), file

    def submodules(self, module: str) -> list[str]:
        """Return the public modules directly under *module*."""
        depth = module.count(".") + 2
        names = {".".join(name.split(".")[:depth]) for name, _ in self.files_under(module)}
        return sorted(name for name in names - {module} if "._" not in name)

    @cached_property
    def _folders(self) -> set[Path]:
        return {above for folder in {path.parent for path in self._paths} for above in _up(folder)}

    def _existing(self, file: str) -> str | None:
        return file if self._memo.is_file(file) else None

    def _root_of_other(self, top_level: str) -> Path | None:
        """A loose file such as ``examples/triton.py`` is not what ``import triton`` means."""
        if self._root / top_level in self._paths:
            return self._root
        file = self._modules.find(top_level)
        return Path(file).parents[1] if file and Path(file).stem == "__init__" else None

    def _import_root(self, namespace: str) -> Path:
        """Return the folder that has to be on ``sys.path`` for *namespace* to be imported."""
        candidates = [path for path in {*self._paths, *self._folders} if path.name == self.package]
        if not candidates:
            names = {self._modules.module_name(file).partition(".")[0] for file in self._files()}
            raise OpdocsError(
                f"'path' has no module or package {self.package!r}. "
                f"Correct 'path', or set 'namespace'. {choose_from(self.package, names)}"
            )
        ranks = {path: self._rank(path, namespace) for path in candidates}
        best, *others = sorted(candidates, key=lambda path: (ranks[path], path))
        if others and ranks[others[0]] == ranks[best]:
            raise OpdocsError(
                f"both {best} and {others[0]} could be {self.package!r}. Leave one out of 'path'."
            )
        return best.parent

    def _files(self) -> list[str]:
        """The files to suggest a namespace from: those of packages, if there are any."""
        packages = [file for file in self._modules.files if Path(file).stem == "__init__"]
        return packages or self._modules.files

    def _rank(self, top_level: Path, namespace: str) -> tuple[bool, bool, bool, bool, int]:
        """The smallest is the likeliest. A repository is often named like the package inside it."""
        below = top_level.joinpath(*namespace.split(".")[1:2])
        is_package = self._memo.is_file(str(top_level / "__init__.py"))
        return (
            self._memo.is_file(str(top_level.parent / "__init__.py")),
            below not in self._paths and below not in self._folders,
            not is_package,
            top_level not in self._paths,
            len(top_level.parts),
        )


def _module_path(file: Path) -> Path:
    return file.parent if file.stem == "__init__" else file.with_suffix("")


def _up(folder: Path) -> list[Path]:
    return [folder, *folder.parents]
