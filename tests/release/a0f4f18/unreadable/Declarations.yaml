- name: blur
  arguments:
    - {name: x, type: Tensor}
- name: argumentless
- name: untyped
  arguments:
    - {name: x}
- name: flat
  arguments: x
- name: worded
  arguments: [x]
