"""Finding out which dtypes an overload takes, given a call that works.

In goes a working recipe, or the user's ``samples`` function. Out come the facts of a row.
``main_tensor`` finds the argument whose dtype is T. ``judge`` then decides the ``Cell`` of each
dtype, and is the place to start reading. ``modes`` then tries the operator's other modes.
``autograd`` runs backward, and ``device_status`` says whether the device has a kernel of its own.
"""
