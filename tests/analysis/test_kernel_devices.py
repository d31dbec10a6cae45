"""The devices of a function that is registered for none in particular."""

from readers import overloads_of, read_path

BINDING = 'at::Tensor f(at::Tensor x);\nPYBIND11_MODULE(my, m) { m.def("f", &f); }\n'
TABLE = """
#define CALL(key, ...) Table<decltype(&key), key>::get().call(__VA_ARGS__)
#define ADD(key, device, value) static struct key##device { key##device() { add(key, value); } } device##key;
at::Tensor f_impl(at::Tensor x);
"""


def kernel(name, c_type):
    return f"at::Tensor {name}(at::Tensor x) {{ run(x.data_ptr<{c_type}>()); return x; }}\n"


def rows(folder, files):
    for name, text in {"bind.cpp": BINDING, **files}.items():
        (folder / name).write_text(text)
    library = read_path("source", *sorted(folder.iterdir()), name="my")
    return {row.device: row.supported for row in overloads_of(library)["f"].availability}


def test_a_function_that_chooses_has_a_row_for_each_device(tmp_path):
    chooser = "at::Tensor f(at::Tensor x) { return x.is_cuda() ? on_gpu(x) : on_host(x); }"
    files = {"f.cpp": kernel("on_host", "float") + "at::Tensor on_gpu(at::Tensor x);" + chooser}
    assert rows(tmp_path, files) == {"cpu": ("float32",), "cuda": ()}
    files["g.cu"] = kernel("on_gpu", "double")
    assert rows(tmp_path, files) == {"cpu": ("float32",), "cuda": ("float64",)}


def test_a_function_that_hands_its_pointers_to_a_gpu_library_is_for_cuda(tmp_path):
    files = {"f.cpp": kernel("f", "float")}
    assert rows(tmp_path, files) == {"cpu": ("float32",)}
    files["f.cpp"] = files["f.cpp"].replace("run(", "cudnnActivationForward(getCudnnHandle(), ")
    assert rows(tmp_path, files) == {"cuda": ("float32",)}


def test_a_gpu_function_may_want_one_tensor_on_the_cpu(tmp_path):
    code = """at::Tensor f(at::Tensor x, at::Tensor counts) {
          TORCH_CHECK(x.is_cuda() && counts.is_cpu());
          run(x.data_ptr<float>());
          return x;
        }
        PYBIND11_MODULE(my, m) { m.def("f", &f); }"""
    assert rows(tmp_path, {"bind.cpp": code}) == {"cuda": ("float32",)}


def test_a_less_usual_device_has_a_row_only_if_it_has_code_of_its_own(tmp_path):
    chooser = """at::Tensor on_metal(at::Tensor x);
        at::Tensor f(at::Tensor x) {
          if (x.is_xpu()) TORCH_WARN("slow");
          return x.is_mps() ? on_metal(x) : on_host(x);
        }"""
    files = {"f.cpp": kernel("on_host", "float") + chooser, "g.mm": kernel("on_metal", "at::Half")}
    assert rows(tmp_path, files) == {"cpu": ("float32",), "mps": ("float16",)}


def test_a_projects_own_table_of_devices_is_followed(tmp_path):
    caller = "at::Tensor f(at::Tensor x) { return f_impl(x); }"
    files = {
        "table.h": TABLE,
        "f.cpp": '#include "table.h"\nat::Tensor f_impl(at::Tensor x) { return CALL(f_impl, x); }'
        + caller,
        "g.cu": '#include "table.h"\n' + kernel("fast", "double") + "ADD(f_impl, CUDA, fast);",
    }
    assert rows(tmp_path, files) == {"cuda": ("float64",)}
    files["h.cpp"] = '#include "table.h"\n' + kernel("slow", "float") + "ADD(f_impl, CPU, slow);"
    assert rows(tmp_path, files) == {"cpu": ("float32",), "cuda": ("float64",)}

    # A function that does more than forward its parameters may have changed their dtypes.
    files["f.cpp"] = files["f.cpp"].replace("CALL(f_impl, x)", "CALL(f_impl, x.to(at::kDouble))")
    assert not any(rows(tmp_path, files).values())
