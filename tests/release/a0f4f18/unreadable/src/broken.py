import torch

torch.library.define("mylib::broken"
