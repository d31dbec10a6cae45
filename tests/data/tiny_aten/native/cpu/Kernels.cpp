namespace at::native {

#define FLOATING_KERNEL(name)                                                          \
  inline namespace CPU_CAPABILITY {                                                    \
  void name##_kernel(TensorIteratorBase& iter) {                                       \
    AT_DISPATCH_FLOATING_TYPES(iter.dtype(), #name, [&] { iter.for_each(loop); });     \
  }                                                                                    \
  }                                                                                    \
  REGISTER_DISPATCH(name##_stub, &CPU_CAPABILITY::name##_kernel)

static void flip_sign_kernel(TensorIteratorBase& iter) {
  AT_DISPATCH_INTEGRAL_TYPES(iter.dtype(), "flip_sign", [&] {
    cpu_kernel(iter, [](scalar_t x) { return negate(x); });
  });
}

static void rest_kernel(TensorIteratorBase& iter) {
  AT_DISPATCH_ALL_TYPES(iter.common_dtype(), "rest", [&] {});
}

static void below_kernel(TensorIteratorBase& iter) {
  TORCH_INTERNAL_ASSERT(iter.dtype() == kBool);
  AT_DISPATCH_FLOATING_TYPES(iter.input_dtype(), "below", [&] {});
}

static void other_rest_kernel(TensorIteratorBase& iter) { TORCH_CHECK(false); }

REGISTER_ARCH_DISPATCH(flip_sign_stub, DEFAULT, &flip_sign_kernel)
REGISTER_AVX2_DISPATCH(flip_sign_stub, &other_rest_kernel)
REGISTER_DISPATCH(rest_stub, &rest_kernel)
REGISTER_DISPATCH(blas::rest_stub, &other_rest_kernel)
ALSO_REGISTER_AVX512_DISPATCH(below_stub, &below_kernel)
FLOATING_KERNEL(wave)

}  // namespace at::native
