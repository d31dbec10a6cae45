"""Writing the example that an operator's page shows.

In goes a working recipe. Out comes Python that a reader can paste, with the dtypes and shapes of
its results as comments. Start at ``verification``, which runs the text that ``example_code``
writes, and drops it unless it is safe and true.

A call that the search found is fit for measuring, but its square tensors and odd options teach
little. So ``teaching`` first changes it step by step. The dtypes have been measured by then.
"""
