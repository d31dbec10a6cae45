namespace at::native {

TORCH_IMPL_FUNC(wave_out_mps)(const Tensor& self, const Tensor& out) {
  TORCH_CHECK(self.scalar_type() != kDouble, "this device has no float64");
  run_graph(self, out);
}

TORCH_LIBRARY_IMPL(aten, MPS, m) {
  m.impl("factor", torch::CppFunction::makeFromBoxedFunction<&cpu_fallback>());
}

}  // namespace at::native
