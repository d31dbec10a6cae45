TORCH_LIBRARY(mylib, m) {
  m.def("blur(Tensor x) -> Tensor");
  m.def("(Tensor x) -> Tensor");
  m.def("open(Tensor x -> Tensor");
  m.def("shut(Tensor x]) -> Tensor");
  m.def("untyped(x) -> Tensor");
  m.def("halved(int k=) -> Tensor");
  m.def("arrowless(Tensor x) Tensor");
  m.def("numbered(3 x) -> Tensor");
  m.def(schema_of("built"));
  DEFINE_OP(m, sharpen);
  register_more(m);
#include "generated.inc"
}

TORCH_LIBRARY_IMPL(mylib, CPU, m) {
  m.impl(name_of(1), &blur);
  m.impl("no name", &blur);
  IMPL_OP(m, "blur");
}

TORCH_LIBRARY_FRAGMENT(mylib, m) {
  m.def("split(Tensor x"
#ifdef A
        ", int a"
#endif
#ifdef B
        ", int b"
#endif
#ifdef C
        ", int c"
#endif
#ifdef D
        ", int d"
#endif
#ifdef E
        ", int e"
#endif
        ") -> Tensor");
}

TORCH_LIBRARY_FRAGMENT(mylib) {
}

void add_to(torch::Library& library) {
  library.def("homeless(Tensor x) -> Tensor");
}

TORCH_LIBRARY_FRAGMENT(mylib, m) {
  m.def("unclosed(Tensor x) -> Tensor";
}
