"""Random Python kernels, to hold what is read from their source against what they really do.

``constructs`` has the templates, ``functions`` fills them in, and ``comparison`` calls each
function in every dtype with torch and judges its row.
"""
