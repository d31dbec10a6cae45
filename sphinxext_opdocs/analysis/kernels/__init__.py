"""Reasoning about the dtypes that a kernel takes, whatever language it is written in.

An overload and its registered kernels go in, and a declared ``Availability`` comes out.
``kernel_choice`` picks the kernel of a device. The reader of the kernel's language takes
``declared_rows.starting_flow`` through the kernel's code, and narrows it at each check and switch.
``declared_rows.row_of`` turns what is left into a row. Start with ``dtype_facts``, then ``flow``.
"""
