"""What runs in a process that has torch.

``main`` takes a job and ``procedure`` sees it through. A working call comes from a recording, from
``relatives`` or from ``search``. ``roles`` finds its main data, ``cells`` varies that dtype,
``numbers`` checks the results, ``others`` varies the remaining tensors, and ``autograd`` runs
backward.
"""
