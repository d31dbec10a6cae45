namespace at::native {

void wave_kernel(TensorIteratorBase& iter) {
  AT_DISPATCH_FLOATING_TYPES_AND(kHalf, iter.common_dtype(), "wave", [&] {
    gpu_kernel(iter, [] GPU_LAMBDA(scalar_t x) { return ::sin(x); });
  });
}
REGISTER_DISPATCH(wave_stub, &wave_kernel)

Tensor blur_cuda(const Tensor& self, const Tensor& index) {
#ifdef USE_ROCM
  TORCH_CHECK(self.scalar_type() != kHalf);
#endif
  AT_DISPATCH_REDUCED_FLOATING_TYPES(self.scalar_type(), "blur", [&] {});
  return self;
}

Tensor factor_cuda(const Tensor& self) {
  if (self.scalar_type() == kBFloat16) {
    TORCH_CHECK(at::cuda::getCurrentDeviceProperties()->major >= 8);
  }
  AT_DISPATCH_FLOATING_TYPES_AND(kBFloat16, self.scalar_type(), "factor", [&] {});
  return self;
}

}  // namespace at::native
