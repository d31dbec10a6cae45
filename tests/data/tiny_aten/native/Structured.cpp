namespace at::meta {

TORCH_META_FUNC(wave)(const Tensor& self) { build_floating(maybe_get_output(), self); }

TORCH_META_FUNC(flip_sign)(const Tensor& self) {
  TORCH_CHECK(self.scalar_type() != kByte, "an unsigned tensor has no sign");
  TORCH_CHECK(self.dim() <= 2, "at most a matrix");
  build_same(maybe_get_output(), self);
}

TORCH_PRECOMPUTE_META_FUNC(pool)(const Tensor& self, IntArrayRef size) {
  set_output_raw_strided(0, size, {}, self.options());
  return TORCH_PRECOMPUTE_STRUCT(pool)().set_rows(size[0]).set_columns(size[1]).set_summed_in(
      toOpMathType(self.scalar_type()));
}

#define META_FOR_TWO(name, builder)                                   \
  TORCH_META_FUNC2(name, Tensor)(const Tensor& self, const Tensor& other) { \
    builder(maybe_get_output(), self, other);                         \
  }
META_FOR_TWO(rest, build_pair)
META_FOR_TWO(add, build_pair)
META_FOR_TWO(below, build_test)

}  // namespace at::meta

namespace at::native {

DEFINE_DISPATCH(wave_stub);

#define THROUGH_STUB(name, ...) \
  TORCH_IMPL_FUNC(name##_out)(__VA_ARGS__, const Tensor& out) { name##_stub(device_type(), *this); }
THROUGH_STUB(wave, const Tensor& self)
THROUGH_STUB(flip_sign, const Tensor& self)
THROUGH_STUB(rest, const Tensor& self, const Tensor& other)
THROUGH_STUB(below, const Tensor& self, const Tensor& other)

TORCH_IMPL_FUNC(pool_out)
(const Tensor& self, int64_t rows, int64_t columns, ScalarType summed_in, const Tensor& out) {
  TORCH_CHECK(summed_in == kFloat);
  AT_DISPATCH_FLOATING_TYPES_AND(kHalf, out.scalar_type(), "pool", [&] {});
}

}  // namespace at::native
