"""The dtypes of the tensors besides the main one, once a row's cells are decided.

``argument_dtypes`` tries each other argument in each dtype. ``result_dtypes`` says what dtype each
result has, and which arguments change that.
"""
