"""What each of torch's common calls does with the dtypes of its tensors.

A call is known here by one name, whether it is a function or a method, in C++ or in Python. The
table only vouches for the dtypes in ``takes``: any other may or may not work. Tests call each
entry on the CPU. A dtype that CUDA is known to lack, such as an integer for ``mm``, is left out.
"""

from __future__ import annotations

from typing import Literal, NamedTuple

from sphinxext_opdocs.analysis.kernels.dtype_properties import BOOL, DOMAIN
from sphinxext_opdocs.model import dtypes

#: ``same`` is the dtype of the data. ``widened`` makes integers int64, and ``floating`` makes them
#: the default dtype. ``real`` is that of a complex number's parts. A ``number`` is no tensor.
Result = Literal["same", "widened", "floating", "real", "bool", "int64", "number"]


class TorchCall(NamedTuple):
    #: The dtypes of the data with which it is sure to run.
    takes: frozenset[str]
    results: tuple[Result, ...] = ("same",)
    #: A letter for each tensor among its arguments, where the last also stands for any more.
    #: ``T`` is data, all of one dtype. ``P`` is data that is promoted with the rest, and ``C`` data
    #: that is converted to the first's dtype. ``I`` is an int64 index, ``J`` an int32 or int64
    #: index, and ``M`` a bool mask. Of ``_``, only the shape is used.
    tensors: str = "T"
    #: Whether the result has the shape of the first tensor.
    keeps_shape: bool = False
    #: Whether a dtype among its arguments is the one that it computes in.
    takes_dtype: bool = False
    #: Whether the result holds the first tensor's elements unchanged.
    keeps_elements: bool = False


#: A call that takes this never looks at the dtype, and runs no kernel of its own.
ANY = frozenset(DOMAIN)
MEASURED = frozenset(dtypes.MEASURED)
COMMON = frozenset(dtypes.COMMON)
NUMBERS = COMMON - BOOL
REAL = COMMON - frozenset(dtypes.COMPLEX)
REAL_NUMBERS = REAL - BOOL
FLOATS = frozenset(dtypes.FLOATS)
INEXACT = FLOATS | frozenset(dtypes.COMPLEX)
BITS = BOOL | frozenset(dtypes.INTEGERS)

_ROWS: list[tuple[str, TorchCall]] = [
    # Views and copies.
    (
        "contiguous expect_contiguous clone detach alias pin_memory data",
        TorchCall(ANY, keeps_shape=True, keeps_elements=True),
    ),
    (
        "view reshape flatten unflatten ravel squeeze squeeze_ unsqueeze unsqueeze_ slice select "
        "narrow t transpose transpose_ permute movedim expand broadcast_to as_strided unfold "
        "diagonal resize_ record_stream conj",
        TorchCall(ANY, keeps_elements=True),
    ),
    (
        "view_as reshape_as expand_as resize_as_",
        TorchCall(ANY, tensors="T_", keeps_elements=True),
    ),
    ("requires_grad_ set_requires_grad", TorchCall(INEXACT, keeps_shape=True, keeps_elements=True)),
    ("repeat tile", TorchCall(MEASURED, keeps_elements=True)),
    ("flip roll triu tril diag constant_pad_nd", TorchCall(COMMON)),
    ("cat concat stack hstack vstack", TorchCall(COMMON, tensors="P")),
    ("copy_", TorchCall(MEASURED, tensors="TC", keeps_shape=True)),
    ("zero_", TorchCall(MEASURED, keeps_shape=True)),
    ("fill_", TorchCall(COMMON, keeps_shape=True)),
    # Indexing.
    ("index_select", TorchCall(COMMON, tensors="TJ")),
    ("gather take", TorchCall(COMMON, tensors="TI")),
    ("scatter scatter_ scatter_add scatter_add_", TorchCall(REAL_NUMBERS, tensors="TIT")),
    ("index_copy index_copy_ index_fill index_fill_", TorchCall(COMMON, tensors="TIT")),
    ("index_add index_add_", TorchCall(NUMBERS, tensors="TJT")),
    ("masked_fill masked_fill_", TorchCall(COMMON, tensors="TMT", keeps_shape=True)),
    ("masked_select", TorchCall(COMMON, tensors="TM")),
    ("where", TorchCall(COMMON, tensors="MP")),
    ("nonzero argwhere count_nonzero", TorchCall(COMMON, ("int64",))),
    # Element by element.
    ("add mul", TorchCall(COMMON, tensors="P", keeps_shape=True)),
    ("sub", TorchCall(NUMBERS, tensors="P", keeps_shape=True)),
    ("div true_divide", TorchCall(COMMON, ("floating",), tensors="P", keeps_shape=True)),
    ("add_ mul_ sub_", TorchCall(NUMBERS, keeps_shape=True)),
    ("div_ true_divide_", TorchCall(INEXACT, keeps_shape=True)),
    (
        "maximum minimum remainder fmod floor_divide clamp clamp_min clamp_max",
        TorchCall(REAL_NUMBERS, tensors="P", keeps_shape=True),
    ),
    ("clamp_ clamp_min_ clamp_max_", TorchCall(REAL_NUMBERS, keeps_shape=True)),
    ("pow", TorchCall(FLOATS, tensors="P", keeps_shape=True)),
    ("neg neg_ square", TorchCall(NUMBERS, keeps_shape=True)),
    ("abs", TorchCall(NUMBERS, ("real",), keeps_shape=True)),
    ("relu relu_ floor ceil round trunc sign", TorchCall(REAL_NUMBERS, keeps_shape=True)),
    (
        "exp exp2 expm1 log log2 log1p sqrt rsqrt sin cos tanh sigmoid reciprocal",
        TorchCall(COMMON, ("floating",), keeps_shape=True),
    ),
    ("erf", TorchCall(REAL, ("floating",), keeps_shape=True)),
    ("pow_ exp_ log_ sqrt_ gelu silu uniform_ normal_", TorchCall(FLOATS, keeps_shape=True)),
    ("softmax log_softmax", TorchCall(FLOATS, keeps_shape=True, takes_dtype=True)),
    (
        "bitwise_and bitwise_or bitwise_xor bitwise_not",
        TorchCall(BITS, tensors="P", keeps_shape=True),
    ),
    (
        "bitwise_left_shift bitwise_right_shift",
        TorchCall(BITS - BOOL, tensors="P", keeps_shape=True),
    ),
    ("eq ne", TorchCall(COMMON, ("bool",), tensors="P", keeps_shape=True)),
    ("lt le gt ge", TorchCall(REAL, ("bool",), tensors="P", keeps_shape=True)),
    (
        "isnan isinf isfinite logical_not logical_and logical_or",
        TorchCall(COMMON, ("bool",), keeps_shape=True),
    ),
    # Reductions, scans and sorting.
    ("sum prod cumsum cumprod", TorchCall(COMMON, ("widened",), takes_dtype=True)),
    ("logsumexp var std", TorchCall(FLOATS)),
    ("diff", TorchCall(COMMON)),
    ("mean", TorchCall(INEXACT, takes_dtype=True)),
    ("max min amax amin", TorchCall(REAL)),
    ("argmax argmin argsort", TorchCall(REAL_NUMBERS, ("int64",))),
    ("sort topk cummax cummin", TorchCall(REAL_NUMBERS, ("same", "int64"))),
    # For uint8, these two return uint8.
    ("any all", TorchCall(COMMON - {"uint8"}, ("bool",))),
    ("item equal is_nonzero", TorchCall(REAL, ("number",))),
    # Products.
    ("mm bmm matmul addmm baddbmm mv dot linear", TorchCall(FLOATS)),
]
CALLS = {name: call for names, call in _ROWS for name in names.split()}

#: These convert a number to the tensor's dtype, and fail if it does not fit.
STORES_NUMBERS = frozenset(
    "full scalar_tensor arange linspace fill_ masked_fill masked_fill_ index_fill index_fill_ "
    "scatter scatter_ constant_pad_nd where clamp clamp_ clamp_min clamp_min_ clamp_max "
    "clamp_max_".split()
)
#: With a dimension, ``max`` and ``min`` also return the indices.
REDUCTION_WITH_INDICES = TorchCall(REAL, ("same", "int64"))
#: These return a list of views.
SPLITTING_CALLS = frozenset(["split", "split_with_sizes", "chunk", "unbind", "tensor_split"])

#: The functions that make a tensor, each with the dtypes that it is sure to make. Their forms with
#: ``new_`` in front or ``_like`` behind start from the dtype of a tensor.
FACTORIES = {
    **dict.fromkeys(["empty", "empty_strided", "from_blob"], ANY),
    **dict.fromkeys(["zeros", "ones"], MEASURED),
    **dict.fromkeys(["full", "eye", "scalar_tensor", "tensor"], COMMON),
    **dict.fromkeys(["arange", "linspace", "randperm"], REAL_NUMBERS),
    **dict.fromkeys(["rand", "randn"], FLOATS),
}
#: Without a dtype, these take one from their arguments' types.
FACTORIES_THAT_INFER = frozenset(["full", "tensor", "arange", "linspace", "randperm"])
DEFAULT_DTYPE = "float32"
