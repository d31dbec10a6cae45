"""What an example shows besides that the operator runs."""

import json
import re

from sites import needs

pytestmark = needs("torch")


def examples(site, *arguments):
    file = site.root / "measured.json"
    site.opdocs("snapshot", *arguments, "-o", file).passed()
    return {
        operator["name"]: operator["overloads"][0]["availability"]["cpu"]["example"]
        for operator in json.loads(file.read_text())["operators"]
    }


def variables(example):
    found = {}
    exec(example, found)
    return found


def shapes(example, *names):
    found = variables(example)
    return [tuple(found[name].shape) for name in names]


def are_distinct(*sizes):
    return len(set(sizes)) == len(sizes)


def test_atens_shapes_show_what_happens(site):
    names = "scaled_dot_product_attention", "embedding_bag", "conv2d", "mm", "layer_norm", "eye"
    found = examples(site, "aten", *(f"--include={name}" for name in names))

    (batch, heads, target, width), key, value = shapes(found[names[0]], "query", "key", "value")
    assert are_distinct(batch, heads, target, width, key[2], value[3])
    assert key[:3] == value[:3]

    image, weight, result = shapes(found["conv2d"], "input", "weight", "result")
    assert len(image) == 4 and are_distinct(*image, weight[0], *weight[2:])
    assert are_distinct(*result) and 1 not in result

    left, right = shapes(found["mm"], "self", "mat2")
    assert are_distinct(*left, right[1])

    bags = variables(found["embedding_bag"])
    assert "embedding_bag(weight, indices, offsets)" in found["embedding_bag"]
    assert bags["indices"].dim() == 1 and bags["offsets"][-1] < len(bags["indices"])
    assert bags["result"][0].sum().isclose(bags["weight"][bags["indices"]].sum())

    [(rows, columns)] = shapes(found["layer_norm"], "input")
    assert rows != columns and f"normalized_shape=[{columns}]" in found["layer_norm"]
    assert "dtype=" not in found["eye"]


def test_a_kernel_that_checks_nothing_gets_tensors_that_fit_and_no_invented_word(site):
    site.library('''
        def careless(x, y):
            assert x.dim() == y.dim() == 2
            return x + y.as_strided(x.shape, x.stride())
        kernels = {
            "careless(Tensor x, Tensor y)": careless,
            "square(Tensor x)": lambda x: x @ x.T + x.T @ x,
            "labelled(Tensor x, str label, str? title)": lambda x, label, title: x + 1,
            "pool(Tensor x, str how)": lambda x, how: {"mean": x.mean}[how](0),
        }
        for schema, kernel in kernels.items():
            lib.define(schema + " -> Tensor")
            lib.impl(schema.partition("(")[0], kernel, "CPU")

        @torch.library.custom_op("mylib::frames", mutates_args=())
        def frames(clip: Tensor) -> Tensor:
            """Sum the frames.

            Args:
                clip: Of shape (time, height, width).
            """
            return clip.sum(0)
    ''')
    found = examples(site, "mylib", "-c", site.docs, "--probe")
    sizes = {name: re.findall(r"torch\.rand\((.*)\)", text) for name, text in found.items()}
    assert sizes["careless"] == ["3, 4", "3, 4"]
    assert sizes["square"] == ["4, 4"]
    assert sizes["frames"] == ["2, 3, 4"]
    assert "label='example', title=None" in found["labelled"]
    assert "how='mean'" in found["pool"]
