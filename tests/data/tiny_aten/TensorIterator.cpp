namespace at {

#define PROMOTING TensorIteratorConfig().promote_inputs_to_common_dtype(true)

void TensorIteratorBase::build_same(const Tensor& out, const Tensor& x) {
  build(TensorIteratorConfig().add_output(out).add_input(x));
}

void TensorIteratorBase::build_floating(const Tensor& out, const Tensor& x) {
  build(PROMOTING.promote_integer_inputs_to_float(true)
            .cast_common_dtype_to_outputs(true)
            .enforce_safe_casting_to_output(true)
            .add_output(out)
            .add_const_input(x));
}

void TensorIteratorBase::build_pair(const Tensor& out, const Tensor& x, const Tensor& y) {
  build(PROMOTING.cast_common_dtype_to_outputs(true).add_output(out).add_input(x).add_input(y));
}

void TensorIteratorBase::build_test(const Tensor& out, const Tensor& x, const Tensor& y) {
  TensorIteratorConfig config;
  config.promote_inputs_to_common_dtype(true).declare_static_dtype(kBool);
  config.add_output(out).add_input(x);
  config.add_input(y);
  build(config);
}

TensorIterator TensorIterator::same(Tensor& out, const Tensor& x) {
  TensorIterator iter;
  iter.build_same(out, x);
  return iter;
}

}  // namespace at
