"""Checking that a dtype which runs also computes the right numbers.

In go the cells that ran. Out come the *suspect* dtypes, each with a reason. Start at ``suspects``,
which combines the checks. ``comparison`` runs each dtype against a trusted one, ``tolerance`` says
when two results differ by more than rounding, and ``misreading`` finds kernels that ignore the
dtype of their input.
"""
