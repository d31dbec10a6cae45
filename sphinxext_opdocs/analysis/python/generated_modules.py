"""The Python modules that a build writes, and that a checkout therefore lacks.

Hugging Face's kernel-builder puts ``_ops.py`` into the package under ``torch-ext``. All the other
modules reach the operators through it, because their namespace has a new suffix in every build.
Here the package's name stands for that namespace.
"""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from sphinxext_opdocs.support.memo import Memo

BUILD_FILE = "build.toml"
OPERATORS_MODULE = "_ops"
_FOLDER_OF_PACKAGES = "torch-ext"
_TEXT = """\
import torch
ops = torch.ops.{namespace}
def add_op_namespace_prefix(op_name):
    return "{namespace}::" + op_name
"""


class GeneratedModule(NamedTuple):
    file: str
    #: What stands for the namespace that the build makes up. No caller can use it.
    namespace: str

    @property
    def text(self) -> str:
        return _TEXT.format(namespace=self.namespace)


def generated_modules(files: Iterable[Path], memo: Memo) -> list[GeneratedModule]:
    """The modules that a build would add to the packages that *files* are in."""
    folders = {file.parent for file in files if file.suffix == ".py"}
    packages = {
        package
        for folder in folders
        for package in (folder, *folder.parents)
        if package.parent.name == _FOLDER_OF_PACKAGES and package.name.isidentifier()
    }
    modules = []
    for package in sorted(packages):
        file = str(package / f"{OPERATORS_MODULE}.py")
        if memo.is_file(str(package.parents[1] / BUILD_FILE)) and not memo.is_file(file):
            modules.append(GeneratedModule(file, package.name))
    return modules
