"""Operators that are hard to measure. EXPECTED has the common dtypes that each one supports."""

import os
import time

import numpy as np
import torch
from torch import Tensor

INTEGERS = {"uint8", "int8", "int16", "int32", "int64"}
FLOATS = {"float16", "bfloat16", "float32", "float64"}
COMPLEX = {"complex64", "complex128"}
ALL = {"bool"} | INTEGERS | FLOATS | COMPLEX
EXPECTED = {}


def operator(supported, unknown=(), mutates=()):
    def register(function):
        EXPECTED[function.__name__] = (supported, set(unknown))
        return torch.library.custom_op(f"awkward::{function.__name__}", mutates_args=mutates)(
            function
        )

    return register


@operator(ALL)
def lookup(a: Tensor, b: Tensor) -> Tensor:
    return torch.nn.functional.embedding(b, a)


@operator(ALL)
def index_first(p: Tensor, q: Tensor) -> Tensor:
    return q.index_select(0, p)


@operator(ALL)
def mask_first(p: Tensor, q: Tensor) -> Tensor:
    return q.masked_select(p)


@operator(FLOATS)
def masked_mean(p: Tensor, q: Tensor, r: Tensor) -> Tensor:
    assert q.dtype == torch.bool and r.dtype == torch.int32
    assert p.is_floating_point()
    return p.masked_fill(q, 0).flatten()[r.long()].mean()


@operator(INTEGERS)
def integer_table(a: Tensor, b: Tensor) -> Tensor:
    assert not (a.is_floating_point() or a.is_complex() or a.dtype == torch.bool)
    return a.gather(0, b)


@operator(FLOATS)
def float32_scale(x: Tensor, s: Tensor) -> Tensor:
    assert x.is_floating_point() and s.dtype == torch.float32
    return (x * s).to(x.dtype)


@operator({"float32"})
def only_float32(x: Tensor, w: Tensor) -> Tensor:
    assert x.dtype == torch.float32
    return x * w


@operator({"int32"})
def only_int32(x: Tensor, w: Tensor) -> Tensor:
    assert x.dtype == torch.int32
    return x * w


@operator({"int8"})
def quantised(x: Tensor, s: Tensor) -> Tensor:
    assert x.dtype == torch.int8
    assert s.dtype == torch.float32 and s.dim() == 1
    return x * s


@operator({"float16", "bfloat16"})
def tiles(x: Tensor, y: Tensor) -> Tensor:
    assert x.dtype in (torch.float16, torch.bfloat16) and x.dtype == y.dtype
    assert x.dim() == 2 and x.shape[1] % 32 == 0 and x.shape == y.shape
    return x + y


@operator({"float32", "float64"})
def rotated_boxes(image: Tensor, boxes: Tensor, k: int) -> Tensor:
    assert image.dim() == 4 and image.shape[1] == 3
    assert boxes.dim() == 2 and boxes.shape[1] == 5
    assert k % 2 == 1 and k > 1
    assert image.dtype in (torch.float32, torch.float64) and boxes.dtype == image.dtype
    return image.sum() + boxes


@operator(ALL - {"bfloat16"})
def in_numpy(x: Tensor) -> Tensor:
    return torch.from_numpy(np.flip(x.numpy(), 0).copy())


@operator(ALL - {"bfloat16", "float16"})
def numpy_inverse(x: Tensor) -> Tensor:
    return torch.from_numpy(np.linalg.inv(x.numpy()))


@operator({"float32", "float64"} | COMPLEX)
def needs_positive_definite(x: Tensor) -> Tensor:
    return torch.linalg.cholesky(x)


@operator(FLOATS)
def with_mode(x: Tensor, how: str) -> Tensor:
    if how not in ("nearest", "cubic"):
        raise ValueError("bad value")
    return torch.softmax(x, 0)


@operator(FLOATS | COMPLEX, mutates=["y"])
def writes_into(x: Tensor, y: Tensor) -> None:
    torch.sin(x, out=y)


@operator(ALL - {"int16"}, unknown=["int16"])
def aborts(x: Tensor) -> Tensor:
    if x.dtype == torch.int16:
        os.abort()
    return x.clone()


@operator(ALL - {"float32"}, unknown=["float32"])
def aborts_first(x: Tensor) -> Tensor:
    if x.dtype == torch.float32:
        os.abort()
    return x.clone()


@operator(ALL - {"int8"}, unknown=["int8"])
def hangs(x: Tensor) -> Tensor:
    if x.dtype == torch.int8:
        time.sleep(600)
    return x.clone()


@operator(ALL - {"uint8"}, unknown=["uint8"])
def allocates(x: Tensor) -> Tensor:
    if x.dtype == torch.uint8:
        torch.ones(2**29)  # 2 GiB, which the machine could give
    return x.clone()


@operator(ALL)
def litters(x: Tensor) -> Tensor:
    print("noise")
    with open("litter.txt", "w") as file:
        file.write("litter")
    return x.clone()


@operator(set(), unknown=ALL)
def saves(x: Tensor, path: str) -> Tensor:
    open(os.environ["TRIPWIRE"], "w").close()
    return x.clone()


@operator(set(), unknown=ALL)
def logs(x: Tensor) -> None:
    open(os.environ["TRIPWIRE"], "w").close()
