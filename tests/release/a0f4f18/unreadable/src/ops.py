import elsewhere
import torch

torch.library.define(elsewhere.name(), "(Tensor x) -> Tensor")
torch.library.custom_op("mylib::imported", elsewhere.kernel, mutates_args=())


@torch.library.custom_op("mylib::opaque", mutates_args=())
def opaque(x: elsewhere.Kind) -> torch.Tensor: ...


@torch.library.custom_op("mylib::editing", mutates_args=elsewhere.names())
def editing(x: torch.Tensor) -> None: ...
