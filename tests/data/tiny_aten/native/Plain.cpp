namespace at::native {

Tensor blur_cpu(const Tensor& self, const Tensor& index) {
  // A tensor without dimensions is copied, whatever its dtype.
  if (self.dim() == 0) return self.clone();
  Tensor out = at::empty_like(self);
  AT_DISPATCH_FLOATING_TYPES(self.scalar_type(), "blur", [&] {
    smooth(out.data_ptr<scalar_t>(), self.data_ptr<scalar_t>(), index.data_ptr<int64_t>());
  });
  return out;
}

Tensor ramp_cpu(int64_t count, std::optional<ScalarType> dtype, std::optional<Layout> layout,
                std::optional<Device> device, std::optional<bool> pin_memory) {
  Tensor out = at::empty({count}, TensorOptions().dtype(dtype).layout(layout).device(device));
  AT_DISPATCH_INTEGRAL_TYPES(out.scalar_type(), "ramp", [&] {});
  return out;
}

Tensor add(const Tensor& self, const Scalar& other) {
  return at::add(self, wrapped_scalar_tensor(other));
}

Tensor blurred_wave(const Tensor& self, const Tensor& index) { return self.wave().blur(index); }

Tensor blur_as_float(const Tensor& self, const Tensor& index) {
  TORCH_CHECK(!self.is_complex());
  return at::blur(self.to(kFloat), index);
}

Tensor half_more(const Tensor& self) { return at::flip_sign(self + 0.5); }

Tensor twice(const Tensor& self) { return at::flip_sign(self + self + 1); }

Tensor scale(const Tensor& self, bool exact) {
  if (exact) {
    AT_DISPATCH_INTEGRAL_TYPES(self.scalar_type(), "scale", [&] {});
  } else {
    AT_DISPATCH_FLOATING_TYPES(self.scalar_type(), "scale", [&] {});
  }
  return self;
}

Tensor scale_exactly(const Tensor& self) { return at::scale(self, true); }

Tensor peak(const Tensor& self, std::optional<int64_t> dim) {
  return at::scale(self, dim.has_value());
}

Tensor peak_along(const Tensor& self, int64_t dim) { return at::peak(self, dim); }

Tensor size_of(const Tensor& self, const Scalar& order) { return at::scale(self, true); }

Tensor size_of(const Tensor& self, std::string_view order) { return at::scale(self, false); }

Tensor size_by_name(const Tensor& self, std::string_view order) { return at::size_of(self, order); }

Tensor thin(const Tensor& self, double chance) {
  if (chance == 0) return self;
  return at::scale(self, false);
}

Tensor peek(const Tensor& self) {
  auto view = detail::make_tensor<TensorImpl>(self.storage(), self.key_set(), self.dtype());
  view.unsafeGetTensorImpl()->set_sizes_and_strides(self.sizes(), self.strides());
  return view;
}

Tensor widen(const Tensor& self) {
  if (self.scalar_type() == kHalf) return at::widen(self.to(kFloat));
  return at::scale(self, false);
}

Tensor borrowed(const Tensor& self) {
  TORCH_CHECK(self.is_floating_point());
  return vendor::transform(self);
}

#if !AT_BUILD_WITH_LAPACK()
Tensor factor_cpu(const Tensor& self) { TORCH_CHECK(false, "this build has no LAPACK"); }
#else
Tensor factor_cpu(const Tensor& self) {
  Tensor out = at::empty_like(self);
  auto iter = TensorIterator::same(out, self);
  AT_DISPATCH_FLOATING_TYPES(iter.dtype(), "factor", [&] {});
  return out;
}
#endif

}  // namespace at::native
