"""The dtypes of PyTorch's own operators, from ``native_functions.yaml`` and ATen's source.

The entries of that file and the C++ files go in, and declared rows come out. The walk is that of
``cpp.kernel_walk``. This package adds what ATen's build generates, and ATen's own machinery.

Each overload is walked once for each device, with any dtype for each tensor. That gives its row,
and a *summary*, which stands in for its code wherever another operator calls it.

- Start with ``native_operators``, which runs the walks, and ``entries``, which is its input.
- From an entry to its code: ``kernel_entry``, ``structured``, ``stubs`` and ``macro_index``.
- What the walk knows without reading it: ``walker``, ``iterators``, ``promotion`` and ``runtime``.
- Calls of other operators: ``operator_calls``, ``operator_summaries`` and ``relations``.
- From the finished runs to cells: ``closed_paths``, ``closed_verdict`` and ``rows``.
"""
