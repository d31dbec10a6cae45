"""The process in which operators are called.

In goes a ``Job`` from the pool, and out comes a ``Reply``. ``main`` loads the library and serves
the pool. Start reading at ``torch_procedure``, which takes one overload through the steps of the
method: ``search``, ``dtypes``, ``numbers`` and ``examples``.
"""
