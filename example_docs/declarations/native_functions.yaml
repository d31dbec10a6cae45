- func: blur(Tensor self, int[2] radius=1, *, bool wrap=False) -> Tensor
  variants: function, method
  structured_delegate: blur.out
  tags: core

- func: blur.out(Tensor self, int[2] radius=1, *, bool wrap=False, Tensor(a!) out) -> Tensor(a!)
  dispatch:
    CPU, CUDA: blur_out
