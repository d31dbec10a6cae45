"""What runs in a worker process.

``main`` takes a job and ``procedure`` sees it through: ``search`` finds a call that works,
``roles`` settles which tensors carry the data, ``cells`` varies their dtype, and ``autograd`` runs
backward.
"""
