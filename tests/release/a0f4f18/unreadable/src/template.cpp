TORCH_LIBRARY_FRAGMENT(mylib, m) {
  {% for name in names %}
  m.def("{{ name }}(Tensor x) -> Tensor");
  {% endfor %}
}
