"""Reading which operators a model uses, without running it or loading its weights.

A ``.pt2`` file, an ``.onnx`` file or a list of names goes in, and the ``Graph`` of ``calls`` comes
out. Start with ``calls``, and then the module of a format. ``lowering`` finds out which overloads a
call of a composite reaches. It and ``onnx_model`` import torch or onnx, so they run in a child.
"""
