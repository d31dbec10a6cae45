# A made-up tree in the manner of ATen, with one operator for each of its mechanisms.

- func: empty.memory_format(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
  dispatch:
    CPU, CUDA, MPS: make_empty

# Plain kernels
- func: blur(Tensor self, Tensor index) -> Tensor
  variants: function, method
  dispatch:
    CPU: blur_cpu
    CUDA: blur_cuda
  autogen: blur.out
- func: compact(Tensor self) -> Tensor
  dispatch:
    SparseCPU: compact_sparse
- func: ramp(int count, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
  dispatch:
    CPU: ramp_cpu
- func: missing(Tensor self) -> Tensor
  dispatch:
    CPU: missing_cpu

# Structured kernels
- func: wave(Tensor self) -> Tensor
  structured_delegate: wave.out
  variants: function, method
- func: wave_(Tensor(a!) self) -> Tensor(a!)
  structured_delegate: wave.out
- func: wave.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  dispatch:
    CPU, CUDA: wave_out
    MPS: wave_out_mps
- func: flip_sign(Tensor self) -> Tensor
  structured_delegate: flip_sign.out
- func: flip_sign.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  dispatch:
    CPU: flip_sign_out
- func: rest.Tensor(Tensor self, Tensor other) -> Tensor
  structured_delegate: rest.out
- func: rest.out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  dispatch:
    CPU: rest_out
- func: below.Tensor(Tensor self, Tensor other) -> Tensor
  structured_delegate: below.out
- func: below.out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  dispatch:
    CPU: below_out
- func: add.Tensor(Tensor self, Tensor other) -> Tensor
  structured_delegate: add.out
  variants: function, method
- func: add.out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  ufunc_inner_loop:
    Generic: add (All, Half)
    CUDAFunctor: add (BFloat16)
- func: pool(Tensor self, int[2] size) -> Tensor
  structured_delegate: pool.out
- func: pool.out(Tensor self, int[2] size, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  precomputed:
  - size -> int rows, int columns
  - ScalarType summed_in
  dispatch:
    CPU: pool_out

# Composites
- func: add.Scalar(Tensor self, Scalar other) -> Tensor
  variants: function, method
- func: blurred_wave(Tensor self, Tensor index) -> Tensor
- func: blur_as_float(Tensor self, Tensor index) -> Tensor
- func: half_more(Tensor self) -> Tensor
- func: twice(Tensor self) -> Tensor
- func: scale(Tensor self, bool exact) -> Tensor
  dispatch:
    CPU: scale
- func: scale_exactly(Tensor self) -> Tensor
- func: peak(Tensor self, int? dim) -> Tensor
- func: peak_along(Tensor self, int dim) -> Tensor
- func: thin(Tensor self, float chance) -> Tensor
- func: peek(Tensor(a) self) -> Tensor(a)
  dispatch:
    CompositeExplicitAutograd: peek
- func: peek_copy(Tensor self) -> Tensor
  dispatch:
    CompositeExplicitAutogradNonFunctional: peek_copy
  tags: view_copy
- func: widen(Tensor self) -> Tensor
- func: borrowed(Tensor self) -> Tensor

# Conditions
- func: factor(Tensor self) -> Tensor
  dispatch:
    CPU: factor_cpu
    CUDA: factor_cuda
- func: size_of(Tensor self, Scalar order) -> Tensor
- func: size_of.named(Tensor self, str order) -> Tensor
- func: size_by_name(Tensor self, str order) -> Tensor
