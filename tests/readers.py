"""Calling a reader directly, on a file made for the test."""

import textwrap

from sphinxext_opdocs.sources import kinds


def read_path(kind, *paths, name="aten", **keys):
    return kinds.read(kinds.KINDS[kind].spec(name=name, kind=kind, paths=paths, **keys))


def read_text(folder, kind, text, file="a file.txt", **keys):
    path = folder / file
    path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
    return read_path(kind, path, **keys)


def overloads_of(library):
    return {f"{op.name}.{o.name}".rstrip("."): o for op in library.operators for o in op.overloads}


def arguments_of(overload):
    return [(a.name, a.type, a.default) for a in overload.arguments]


def supported(overload):
    return {row.device: set(row.supported) for row in overload.availability if row.supported}
