from dataclasses import replace

from sphinxext_opdocs.model import (
    Amendment,
    Argument,
    ArgumentText,
    Availability,
    Link,
    Location,
    Operator,
    Overload,
    Prose,
    TypeConstraint,
    Wrapper,
)

extensions = ["sphinxext_opdocs"]
templates_path = ["_templates"]
opdocs_baseline = "known.txt"
opdocs_autodoc_tables = True
opdocs_sources = {
    "kernels": {
        "kind": "snapshot",
        "path": "kernels.json",
        "version": "1.0",
        "descriptions": "about",
        "availability": ["npu.csv"],
        "implementation": "https://example.org/{snake_name}.cpp",
        "detail": "full",
        "private": False,
        "probe": False,
    },
    "earlier": {
        "kind": "snapshot",
        "path": "kernels.json",
        "include": ["*"],
        "exclude": ["ramp"],
        "check": "none",
    },
    "graphs": {"kind": "snapshot", "path": "graphs.json", "check": "listed"},
    "legacy": {"kind": "snapshot", "path": "legacy.json"},
}


def built_from_nothing():
    x = Argument("x", "Tensor", None, False, False, False, False, ("a note",), "From a record.")
    mode = Argument("mode", "string", keyword_only=True, notes=("attribute",))
    out = Argument("out", "Tensor", keyword_only=True, mutated=True)
    dtype = Argument("dtype", "ScalarType?", "None", keyword_only=True)
    row = Availability(
        "cpu",
        "stated",
        ("int8", "float32"),
        ("bool",),
        "a handler",
        errors=(("bool", "refused"),),
        amendments=(Amendment("measured", "a trial", ("int8",)),),
    )
    plain = Overload(
        "",
        "Unbuilt(Tensor x, *, string mode, ScalarType? dtype=None) -> Tensor",
        (x, mode, dtype),
        (Argument("", "Tensor"),),
        constraints=(TypeConstraint("T", ("int8",), "Small ones."),),
        backends=("CompositeExplicitAutograd", "CUDA"),
        availability=(row,),
    )
    writing = Overload("out", "Unbuilt.out(Tensor x, *, string mode, Tensor out)", (x, mode, out))
    texts = (ArgumentText("mode", "How to build."), ArgumentText("out", "The buffer."))
    prose = Prose("Built by a handler.", "Built by a handler.", texts, "A tensor.")
    links = (Link("Design", "https://example.org/design"),)
    wrappers = (Wrapper("kernels.unbuilt", (x,)),)
    return Operator("Unbuilt", (plain, writing), prose, wrappers, links, Location(__file__, 1))


def process(app, source, operator):
    if (source, operator.name) == ("kernels", "Unbuilt"):
        return built_from_nothing()
    if (source, operator.name) == ("earlier", "soften"):
        return replace(operator, name="softens")
    if (source, operator.name) == ("earlier", "cap"):
        return replace(operator, overloads=operator.current_overloads[:1])
    if (source, operator.name) == ("earlier", "cap_"):
        return False
    return None


def setup(app):
    app.connect("opdocs-process-operator", process)
