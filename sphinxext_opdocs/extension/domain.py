"""The ``op`` domain, which keeps the requests of each page and resolves links to operators."""

from __future__ import annotations

import re
from collections.abc import Iterator, Set
from typing import Any, ClassVar, cast

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.builders import Builder
from sphinx.domains import Domain, ObjType
from sphinx.environment import BuildEnvironment
from sphinx.roles import XRefRole
from sphinx.util.nodes import make_refnode

from sphinxext_opdocs.extension.handover import PLAN
from sphinxext_opdocs.extension.nodes.helper_directives import DIRECTIVES
from sphinxext_opdocs.model import Location
from sphinxext_opdocs.plan.requests import Mention, PageRecord, Request, Slot

#: What ``~`` removes from the start of a title. In the last case, ``add.Tensor`` stays whole,
#: because a capital letter after the dot starts the name of an overload.
_QUALIFIER = re.compile(
    r"""
      ^.*::                 # aten::add
    | ^torch\.ops\.\w+\.    # torch.ops.aten.add
    | ^\w+\.(?=[a-z_])      # aten.add
    """,
    re.VERBOSE,
)
#: Sphinx's priorities for the search.
_SEARCHED, _NOT_SEARCHED = 1, -1


class OpRole(XRefRole):
    """The ``:op:`` role. It also records the reference, so that the gate can report a stale one."""

    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        self.name = "op:op"  # a page may write :op: or :op:op:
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
            target = target.removeprefix("~")
            if not has_explicit_title:
                title = _QUALIFIER.sub("", target)
        refnode["refexplicit"] = True  # intersphinx would replace the title
        source, line = self.get_source_info()
        location = Location(str(source or env.doc2path(env.docname)), line or 1)
        domain_of(env).current_page.references.append(Mention(target, location))
        return title, target


class OpDomain(Domain):
    """Stores only what the pages say. Where each link leads is in the build's ``Plan``."""

    name = "op"
    label = "Operators"
    object_types: ClassVar[dict[str, ObjType]] = {"operator": ObjType("operator", "op")}
    roles: ClassVar[dict[str, Any]] = {"op": OpRole()}
    directives: ClassVar[dict[str, Any]] = DIRECTIVES
    initial_data: ClassVar[dict[str, Any]] = {"records": {}}

    @property
    def records(self) -> dict[str, PageRecord]:
        """The requests, references and Python entries of each page, by the page's name."""
        return cast("dict[str, PageRecord]", self.data["records"])

    @property
    def current_page(self) -> PageRecord:
        return self.records.setdefault(self.env.docname, PageRecord())

    def note(self, request: Request) -> Slot:
        """Record a directive of the current page, and return the key that its rst will have."""
        requests = self.current_page.requests
        requests.append(request)
        return Slot(self.env.docname, len(requests) - 1)

    def clear_doc(self, docname: str) -> None:
        self.records.pop(docname, None)

    def merge_domaindata(self, docnames: Set[str], otherdata: dict[str, Any]) -> None:
        others = otherdata["records"]
        self.records.update({name: others[name] for name in docnames if name in others})

    def get_objects(self) -> Iterator[tuple[str, str, str, str, str, int]]:
        """Yield each operator and overload that has an anchor, for the inventory and the search."""
        plan = PLAN.take(self.env)
        if plan is None:
            return
        for name, target in plan.links.targets.items():
            shown = name.replace("::", ".")  # the search ranks by what follows the last dot
            # Overloads would only crowd the results.
            priority = _NOT_SEARCHED if target.is_overload else _SEARCHED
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
        plan = PLAN.take(env)
        if plan is None:
            return None
        if found := plan.links.resolve(target):
            return make_refnode(builder, fromdocname, found.docname, found.anchor, contnode)
        if external := plan.links.external(target):
            node["reftarget"] = external  # intersphinx resolves it next, by this name
        elif not plan.links.exists(target):
            node["opdocs_quiet"] = True  # the gate reports it, so Sphinx need not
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
        plan = PLAN.take(env)
        found = plan.links.resolve(target) if plan else None
        # The Python domain answers to the dotted name itself, and two answers are a warning.
        if not found or (found.is_python and "::" not in target):
            return []
        reference = make_refnode(builder, fromdocname, found.docname, found.anchor, contnode)
        return [("op:op", reference)]


def domain_of(env: BuildEnvironment) -> OpDomain:
    return cast("OpDomain", env.get_domain("op"))
