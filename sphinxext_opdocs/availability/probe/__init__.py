"""Measuring operators by running them.

``jobs`` and ``pool`` run in the calling process. The other modules run in workers, and import
torch: ``worker`` takes a job, ``search`` finds a call that works, ``roles`` settles which tensors
carry the data, ``cells`` varies their dtype, and ``autograd`` runs backward.
"""
