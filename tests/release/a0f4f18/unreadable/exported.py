__all__ = ["present", "absent"]


def present(x): ...
