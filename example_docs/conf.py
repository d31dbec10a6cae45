import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "lib"))

project = "tinyvision"
copyright = "the sphinxext-opdocs contributors"
version = "1.0"
extensions = ["sphinxext_opdocs"]
exclude_patterns = ["_build"]

opdocs_sources = {
    "tinyvision": {"kind": "torch", "descriptions": "descriptions"},
    "aten": {"kind": "torch", "check": "listed"},
}
