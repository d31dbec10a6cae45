/// Scale each row to unit length.
/// @param rows A matrix.
/// @param eps The least length to divide by.
at::Tensor normalise(const at::Tensor& rows, double eps) {
  auto out = at::empty_like(rows);
  AT_DISPATCH_FLOATING_TYPES_AND(at::kHalf, rows.scalar_type(), "normalise", [&] {
    launch<scalar_t>(rows.data_ptr<scalar_t>(), out.data_ptr<scalar_t>(), eps);
  });
  return out;
}

TORCH_LIBRARY(fastops, m) {
  m.def("normalise(Tensor rows, float eps=1e-6) -> Tensor");
}

TORCH_LIBRARY_IMPL(fastops, CUDA, m) {
  m.impl("normalise", normalise);
}
