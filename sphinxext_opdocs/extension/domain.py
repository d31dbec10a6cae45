"""The ``op`` domain: keeps what pages said, and resolves references to operators."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import TYPE_CHECKING, Any, ClassVar, cast

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.builders import Builder
from sphinx.domains import Domain, ObjType
from sphinx.environment import BuildEnvironment
from sphinx.roles import XRefRole
from sphinx.util.nodes import make_refnode

from sphinxext_opdocs.extension.records import Mention, PageRecord, Request
from sphinxext_opdocs.extension.template_directives import DIRECTIVES
from sphinxext_opdocs.model import Location

if TYPE_CHECKING:
    from sphinxext_opdocs.extension.build import Build
    from sphinxext_opdocs.extension.contents import Piece
    from sphinxext_opdocs.extension.links import Links
    from sphinxext_opdocs.extension.placement import Slot


class OpRole(XRefRole):
    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        self.name = "op:op"  # whichever way it was spelled
        return super().run()

    def process_link(
        self,
        env: BuildEnvironment,
        refnode: nodes.Element,
        has_explicit_title: bool,
        title: str,
        target: str,
    ) -> tuple[str, str]:
        if target.startswith("~"):
            target = target[1:]
            if not has_explicit_title:
                title = re.sub(r"^.*::|^torch\.ops\.\w+\.|^\w+\.(?=[a-z_])", "", target)
        refnode["refexplicit"] = True  # intersphinx would replace the title
        source, line = self.get_source_info()
        location = Location(str(source or env.doc2path(env.docname)), line or 1)
        domain_of(env).current_page.references.append(Mention(target, location))
        return title, target


class OpDomain(Domain):
    name = "op"
    label = "Operators"
    object_types: ClassVar[dict[str, ObjType]] = {"operator": ObjType("operator", "op")}
    roles: ClassVar[dict[str, Any]] = {"op": OpRole()}
    directives: ClassVar[dict[str, Any]] = DIRECTIVES
    initial_data: ClassVar[dict[str, Any]] = {"records": {}, "generated": []}

    build: Build

    def __init__(self, env: BuildEnvironment) -> None:
        super().__init__(env)
        # Sphinx pickles only `data`, so operators stay out of the environment.
        self.pieces: Mapping[Slot, Sequence[Piece]] = {}
        self.links: Links | None = None
        self.is_rendering = False
        self.writes_html = False

    @property
    def records(self) -> dict[str, PageRecord]:
        return cast("dict[str, PageRecord]", self.data["records"])

    @property
    def current_page(self) -> PageRecord:
        return self.records.setdefault(self.env.docname, PageRecord())

    def ask(self, request: Request) -> Sequence[Piece]:
        """Record a directive of the current page, and return its pieces once they exist."""
        requests = self.current_page.requests
        requests.append(request)
        return self.pieces.get((self.env.docname, len(requests) - 1), ())

    @contextlib.contextmanager
    def rendering(self) -> Iterator[None]:
        """What an entry holds must not change where entries go."""
        self.is_rendering = True
        try:
            yield
        finally:
            self.is_rendering = False

    def clear_doc(self, docname: str) -> None:
        self.records.pop(docname, None)

    def merge_domaindata(self, docnames: Set[str], otherdata: dict[str, Any]) -> None:
        others = otherdata["records"]
        self.records.update({name: others[name] for name in docnames if name in others})

    def get_objects(self) -> Iterator[tuple[str, str, str, str, str, int]]:
        for name, target in self.links.targets.items() if self.links else ():
            # The search ranks by what follows the last dot. Overloads would only crowd it.
            shown, priority = name.replace("::", "."), -1 if target.is_overload else 1
            yield name, shown, "operator", target.docname, target.anchor, priority

    def resolve_xref(
        self,
        env: BuildEnvironment,
        fromdocname: str,
        builder: Builder,
        typ: str,
        target: str,
        node: pending_xref,
        contnode: nodes.Element,
    ) -> nodes.reference | None:
        assert self.links is not None
        if found := self.links.resolve(target):
            return make_refnode(builder, fromdocname, found.docname, found.anchor, contnode)
        if external := self.links.external(target):
            node["reftarget"] = external
        elif not self.links.exists(target):
            node["opdocs_quiet"] = True  # it is reported as stale
        return None

    def resolve_any_xref(
        self,
        env: BuildEnvironment,
        fromdocname: str,
        builder: Builder,
        target: str,
        node: pending_xref,
        contnode: nodes.Element,
    ) -> list[tuple[str, nodes.reference]]:
        found = self.links.resolve(target) if self.links else None
        # The Python domain answers to the dotted name itself, and two answers are a warning.
        if not found or (found.is_python and "::" not in target):
            return []
        reference = make_refnode(builder, fromdocname, found.docname, found.anchor, contnode)
        return [("op:op", reference)]


def domain_of(env: BuildEnvironment) -> OpDomain:
    return cast("OpDomain", env.get_domain("op"))
