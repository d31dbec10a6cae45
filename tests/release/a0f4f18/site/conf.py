extensions = ["sphinxext_opdocs"]
templates_path = ["_templates"]
opdocs_sources = {
    "pixels": {
        "kind": "snapshot",
        "path": "../measured/pixels.json",
        "implementation": "https://example.org/{name}",
        "check": "none",
    },
    "graphs": {"kind": "snapshot", "path": "../../73b899e/project/graphs.json", "check": "none"},
}
