"""The modules and classes in which PyTorch offers aten's operators."""

#: Each holder, and the prefix that its operators have in aten.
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
    return tuple(_PREFIXES) if namespace == "aten" else ()


def member_name(holder: str, operator: str) -> str | None:
    """What *holder* would call *operator*, if it could have it at all."""
    prefix = _PREFIXES.get(holder, "")
    return operator.removeprefix(prefix) if operator.startswith(prefix) else None


def is_pytorchs(dotted_name: str) -> bool:
    return dotted_name.partition(".")[0] == "torch"
