"""The modules and classes in which PyTorch offers aten's operators."""

#: Each module or class, and the prefix that aten gives to the names in it.
_PREFIXES = {
    "torch": "",
    "torch.nn.functional": "",
    "torch.linalg": "linalg_",
    "torch.fft": "fft_",
    "torch.special": "special_",
    "torch.sparse": "sparse_",
    "torch.nested": "nested_",
    "torch.Tensor": "",
}


def of_namespace(namespace: str) -> tuple[str, ...]:
    """Return the modules and classes that are known to have wrappers for *namespace*."""
    return tuple(_PREFIXES) if namespace == "aten" else ()


def member_name(holder: str, operator: str) -> str | None:
    """Return the name of *operator* in the module or class *holder*, or None if it cannot be there.

    For example, ``linalg_norm`` is ``norm`` in ``torch.linalg``, and cannot be in ``torch.fft``.
    """
    prefix = _PREFIXES.get(holder, "")
    return operator.removeprefix(prefix) if operator.startswith(prefix) else None


def is_pytorchs(dotted_name: str) -> bool:
    """Whether *dotted_name* is ``torch`` or something inside it."""
    return dotted_name.partition(".")[0] == "torch"
