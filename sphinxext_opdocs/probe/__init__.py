"""Measuring operators by running them.

In go the overloads of a library that can be imported. Out comes, for each overload and device, a
row of dtypes with an example, and whether the overload is differentiable. ``docs/dtypes.md``
describes the method for users.

The modules here run in the calling process, which never imports torch: ``jobs`` makes a job of
each overload and device, ``pool`` hands the jobs to worker processes, ``supervision`` deals with
their crashes and hangs, and ``protocol`` has what passes between them. The folders are the steps
that a worker takes. Start reading at ``worker/torch_procedure.py``, which takes them in order.

These terms are used throughout:

trial
    One run of code that may raise, crash or hang, usually one call of the operator. Its result
    is written to the ``journal``, so that a new worker can go on where a dead one stopped.
recipe
    The arguments of a call as plain values, from which real tensors are built for each trial.
fill
    The rule by which a tensor of a recipe gets its elements, such as ``ones``.
work
    A score for how much a call's results show that the kernel ran. An empty result, a constant or
    a copy of an input scores low, because the operator may have returned early.
main tensor, T
    The argument that holds the operator's data. T is its dtype, which a row's columns vary.
sibling
    For an ``out=`` overload, the overload that returns the same results.
"""
