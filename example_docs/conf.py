import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "lib"))

project = "tinyvision"
copyright = "the sphinxext-opdocs contributors"
version = "1.0"
extensions = ["sphinxext_opdocs"]
exclude_patterns = ["_build"]

PYTORCH = "https://github.com/pytorch/pytorch/blob/v2.13.0"
opdocs_sources = {
    "tinyvision": {
        "kind": "torch",
        "version": version,
        "history": {"0.9": "declarations/tinyvision-0.9.json"},
        "descriptions": "descriptions",
        "availability": [{"path": "declarations/npu.csv", "device": "npu", "unlisted": "fallback"}],
    },
    "aten": {
        "kind": "torch",
        "check": "listed",
        "source_url": f"{PYTORCH}/aten/src/ATen/native/native_functions.yaml#L{{line}}",
    },
    "native": {"kind": "native_functions", "path": "declarations/native_functions.yaml"},
    "generated": {"kind": "declarations", "path": "declarations/Declarations.yaml"},
    "legacy": {"kind": "cwrap", "path": "declarations/Image.cwrap"},
    "cuda": {"kind": "cpp", "path": ["declarations/*.cpp"]},
    "onnx": {"kind": "onnx", "runtime": "onnxruntime", "check": "listed"},
    "tinycolour": {"kind": "python"},
    "released": {
        "kind": "snapshot",
        "path": "declarations/tinyvision-{version}.json",
        "version": "0.9",
        "check": "none",
    },
}
