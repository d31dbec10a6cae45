- func: blur(Tensor x) -> Tensor
- func: twice(Tensor x) -> Tensor
  variants: function
  variants: method
- func: first(Tensor x) -> Tensor
  func: second(Tensor x) -> Tensor
- func: [a, list]
- func: tagged(Tensor x) -> Tensor
  tags: [{a: b}]
- func: generating(Tensor x) -> Tensor
  autogen: a.b.c
- func: aliased(Tensor x) -> Tensor
  variants: *nowhere
- func: merged(Tensor x) -> Tensor
  <<: word
- func: quoted(Tensor x) -> Tensor
  variants: a: b
- name: neither
- just words
