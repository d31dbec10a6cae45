"""The device "tiny": an out-of-tree backend in Python, whose tensors keep their values on the CPU."""

import os

import torch
from torch.utils import _pytree, backend_registration

aten = torch.ops.aten
backend_registration._setup_privateuseone_for_python_backend("tiny")
kernels, everything = torch.library.Library("aten", "IMPL"), torch.library.Library("_", "IMPL")


def upload(values):
    tensor = torch._C._acc.create_empty_tensor(values.shape, values.dtype)
    tensor.values_ = values
    return tensor


def download(item):
    if isinstance(item, torch.device):
        return torch.device("cpu")
    if isinstance(item, torch.Tensor) and item.device.type == "tiny":
        return item.__dict__.setdefault("values_", torch.zeros(item.shape, dtype=item.dtype))
    return item


def emulate(operator, *args, **kwargs):
    given = [item for item in _pytree.tree_leaves((args, kwargs)) if isinstance(item, torch.Tensor)]
    args, kwargs = _pytree.tree_map(download, (args, kwargs))
    with torch.no_grad():
        result = operator(*args, **kwargs)
    if not isinstance(result, torch.Tensor):
        return result
    return (
        next((item for item in given if download(item) is result), None)
        if operator._schema.is_mutable
        else upload(result)
    )


def implement(operator, kernel=None):
    kernels.impl(operator, kernel or (lambda *a, **k: emulate(operator, *a, **k)), "PrivateUse1")


def copy(source, target, non_blocking=False):
    download(target).copy_(download(source))
    return target


def miscalculating(x):
    return upload(download(x).cos() * (3 if x.dtype == torch.float16 else 1))


def giving_up(x):
    return upload(aten._to_cpu([x])[0].erf())


def refuse(operator, *args, **kwargs):
    raise RuntimeError(f"tiny cannot do {operator}")


for plain in (
    *(aten.empty.memory_format, aten.empty_strided.default, aten.detach.default, aten.view.default),
    *(
        aten.as_strided.default,
        aten.fill_.Scalar,
        aten.zero_.default,
        aten.neg.default,
        aten.sin.out,
    ),
):
    implement(plain)
implement(aten._copy_from.default, copy)
implement(aten.cos.default, miscalculating)
implement(aten.erf.default, giving_up)
everything.fallback(refuse if os.environ.get("TINY_REFUSES") else emulate, "PrivateUse1")
