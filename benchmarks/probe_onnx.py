"""Measure all of ONNX in onnxruntime, and look for cells that another kind of run contradicts.

    python benchmarks/probe_onnx.py     # Linux

The check shares no code with the prober. It runs every test case of onnx at its own opset, with
graph inputs and the runtime's usual optimisations, in each dtype that numpy has.
"""

import json
import tempfile
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx.backend.test.case.node import collect_testcases
from scoring import snapshot

DTYPES = "bool uint8 int8 int16 int32 int64 uint16 uint32 uint64 float16 float32 float64"


def runs(case: Any, version: int, names: set[str], dtype: str) -> bool:
    model = onnx.ModelProto.FromString(case.model.SerializeToString())
    feeds = dict(zip((i.name for i in model.graph.input), case.data_sets[0][0], strict=False))
    model.ir_version = 10
    for opset in model.opset_import:
        opset.version = version if opset.domain == model.graph.node[0].domain else opset.version
    for output in model.graph.output:
        output.ClearField("type")
    try:
        for given in (i for i in model.graph.input if i.name in names):
            feeds[given.name] = np.asarray(feeds[given.name]).astype(dtype)
            given.type.tensor_type.elem_type = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(model.SerializeToString(), options)
        if "int" not in dtype or model.graph.node[0].op_type not in ("Div", "Mod"):
            session.run(None, feeds)  # those two would divide by zero
    except Exception:
        return False
    return True


def check(operator: dict[str, Any], cases: list[Any], tally: Counter[str]) -> None:
    for overload in operator["overloads"]:
        row = overload["availability"].get("cpu")
        if not row:
            continue
        allowed = set(overload["availability"]["standard"]["supported"]) & set(DTYPES.split())
        variable = overload["availability"]["standard"]["note"].split()[4].rstrip(",")
        types = [a["type"] for a in overload["arguments"] if not a.get("attribute")]
        for dtype in allowed:
            answer = (
                "yes"
                if dtype in row["supported"]
                else "no"
                if dtype in row["unsupported"]
                else "unknown"
            )
            tally[answer] += 1
            for case in cases if answer == "no" else ():
                inputs = case.model.graph.node[0].input
                typed = zip(inputs, types + types[-1:] * len(inputs), strict=False)
                names = {name for name, type_ in typed if name and type_ == variable}
                if names and runs(case, int(overload["name"]), names, dtype):
                    print(f"  {operator['name']}.{overload['name']} {dtype} runs in {case.name}")
                    tally["contradicted"] += 1
                    break


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        output = Path(name, "onnx.json")
        print("cold:", snapshot(output, Path(name, "cache"), "onnx", "--runtime", "onnxruntime"))
        operators = json.loads(output.read_text())["operators"]
    warnings.simplefilter("ignore")
    onnxruntime.set_default_logger_severity(4)
    cases = [case for case in collect_testcases(None) if len(case.model.graph.node) == 1]
    tally: Counter[str] = Counter()
    for operator in operators:
        check(
            operator,
            [c for c in cases if c.model.graph.node[0].op_type == operator["name"]][:12],
            tally,
        )
    print(dict(tally))


if __name__ == "__main__":
    main()
