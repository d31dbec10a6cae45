"""Measuring ONNX operators by running models of one node in onnxruntime. No torch is imported.

In goes a job whose overload has a row from the runtime's kernel table, and out comes a measured
row. Start at ``onnx_procedure``. In place of a search, ``seeds`` takes valid nodes from onnx's own
test cases, and ``models`` runs them in each dtype.
"""
