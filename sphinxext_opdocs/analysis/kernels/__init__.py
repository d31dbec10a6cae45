"""Reasoning about the dtypes that a kernel takes, whatever language it is written in.

An overload and its registered kernels go in, and a declared ``Availability`` comes out.

A *run* is one way in which a call can go: a dtype for each tensor argument, and an answer to each
question that the code asks. The reader of a language goes through the kernel once, for all runs
together, and ``Paths`` keeps the set of runs that are still alive. A question is either the
caller's choice, such as a flag or a size, or a *doubt*, such as whether an unknown function throws.
A dtype is a no if no run with it finishes. It is a yes if the caller can choose a run that names it
and finishes, however the doubts turn out.

Start with ``values``, then ``paths``. ``torch_table`` says what torch's own calls do, and
``declared_rows`` makes the row. ``overload_rows`` starts each walk, and ``dispatcher`` hands each
kernel to the reader of its language.
"""
