"""Making one call of an operator safely, and saying how it ended.

In goes a recipe, and out comes an ``Outcome``. Start at ``trials``, through which every other step
runs its calls. ``recipes`` describes a call as plain values, ``tensors`` builds the real arguments,
and ``observation`` scores what the call left. ``safety``, ``file_guard`` and ``memory`` limit the
harm that a call can do.
"""
