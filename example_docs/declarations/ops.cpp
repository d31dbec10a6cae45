#include <torch/library.h>

TORCH_LIBRARY(tinyvision_cuda, m) {
  // Drops each box that overlaps a better one by more than `threshold`.
  m.def("suppress(Tensor boxes, Tensor scores, "
        "float threshold=0.5) -> Tensor");
#ifdef WITH_NVJPEG
  // Decodes a JPEG file's bytes on the GPU.
  m.def("decode_jpeg(Tensor data) -> Tensor");
#endif
}

TORCH_LIBRARY_IMPL(tinyvision_cuda, CUDA, m) {
  m.impl("suppress", &suppress_cuda);
}
