- name: crop
  method_of: [Type, Tensor, namespace]
  arguments:
  - {name: self, type: const at::Tensor &}
  - {name: size, type: at::IntArrayRef, size: 2}
  - {name: y, type: int64_t, default: 0}
  - {name: fill, type: const at::Scalar &, default: 0}
  returns:
  - {name: result, type: at::Tensor}
