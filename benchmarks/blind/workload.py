"""Smoke tests that call each ``blindops`` operator with valid inputs in one or two dtypes."""

import blindops
import torch
from torch import Tensor

ops = blindops.ops
F16, BF16, I32 = torch.float16, torch.bfloat16, torch.int32


def random_boxes(count: int) -> Tensor:
    corners = torch.rand(count, 2) * 40
    return torch.cat([corners, corners + 4 + torch.rand(count, 2) * 30], dim=1)


def test_norms_and_activations() -> None:
    x = torch.randn(7, 256, dtype=F16)
    out, weight = torch.empty_like(x), torch.randn(256, dtype=F16)
    ops.rms_norm(out, x, weight, 1e-6)
    torch.testing.assert_close(out, torch.rms_norm(x, [256], weight, 1e-6))
    ops.fused_add_layer_norm(x, torch.randn_like(x), weight, None, 1e-5)
    for activation in ("silu", "gelu"):
        ops.act_and_mul(torch.empty(7, 128, dtype=BF16), x.to(BF16), activation)
    x, bias = torch.randn(4, 9, 48, requires_grad=True), torch.randn(48, requires_grad=True)
    ops.bias_gelu(x, bias).sum().backward()
    assert bias.grad.shape == bias.shape


def test_attention() -> None:
    tokens, heads, size = 24, 4, 64
    query, key, value = (torch.randn(tokens, heads, size, dtype=BF16) for _ in range(3))
    angles = torch.arange(128)[:, None] * 10000 ** -torch.linspace(0, 1, size // 2)
    cos_sin = torch.cat([angles.cos(), angles.sin()], dim=1).to(BF16)
    ops.rotary_embedding(torch.arange(tokens), query, key, size, cos_sin, True)
    slots, scale = torch.randperm(32)[:tokens], torch.tensor(0.05)
    for mode, dtype in (("fp8", torch.uint8), ("auto", BF16)):
        caches = [torch.zeros(4, 8, heads, size, dtype=dtype) for _ in range(2)]
        ops.reshape_and_cache(key, value, *caches, slots, mode, scale)
    tables, lengths = torch.tensor([[2, 0], [1, 3]], dtype=I32), torch.tensor([13, 9], dtype=I32)
    out = torch.empty(2, heads, size, dtype=BF16)
    ops.paged_attention(out, query[:2], *caches, size**-0.5, tables, lengths, None)
    assert out.isfinite().all()


def test_routing_and_sampling() -> None:
    ops.topk_softmax(torch.empty(33, 2), torch.empty(33, 2, dtype=I32), torch.randn(33, 8), True)
    logits = torch.randn(3, 500)
    ops.apply_token_bitmask(torch.randint(-(2**31), 2**31, (3, 16), dtype=I32), logits)
    tokens = ops.top_p_sample(logits.softmax(-1), 0.9)
    assert logits[torch.arange(3), tokens].isfinite().all()


def test_quantisation() -> None:
    x = torch.randn(16, 64)
    a = torch.empty(16, 64, dtype=blindops.FP8)
    ops.static_scaled_fp8_quant(a, x.half(), torch.tensor([0.02]))
    b, out = torch.randn(32, 64).to(blindops.FP8).t(), torch.empty(16, 32, dtype=BF16)
    ops.scaled_mm(out, a, b, torch.tensor([0.02]), torch.rand(32), torch.randn(32, dtype=BF16))
    codes, scale, low = ops.quantize_rowwise(x)
    torch.testing.assert_close(codes * scale + low, x, atol=0.02, rtol=0)
    signed = torch.randint(-128, 128, (16, 64), dtype=torch.int8)
    ops.dequantize_groups(signed, torch.rand(16, 2), None, 32, BF16)
    ops.dequantize_groups(signed, torch.rand(16, 4), torch.ones(16, 4, dtype=I32), 16, F16)
    assert ops.pack_int4(torch.randint(16, (8, 32), dtype=I32)).shape == (8, 16)
    assert not ops.hamming_distance(codes[:5], codes).diagonal().any()


def test_recommendation() -> None:
    offsets = ops.complete_cumsum(torch.tensor([3, 0, 5, 2, 7]))
    indices, table = torch.randint(200, (17,)), torch.randn(200, 16)
    summed = ops.pooled_lookup(indices, offsets, table, "sum", torch.rand(17))
    averaged = ops.pooled_lookup(indices, offsets, table, "mean")
    assert ops.regroup_features([summed, averaged, torch.randn(5, 4)], [2, 0, 1]).shape == (5, 36)
    values = torch.randn(17, 8, requires_grad=True)
    ops.jagged_to_padded(values, offsets, 6).square().sum().backward()
    rows = indices.unique()
    ops.rowwise_adagrad_(
        table.half(), torch.zeros(200), torch.randn(len(rows), 16), rows, 0.1, 1e-8
    )
    found_inf = torch.empty(1, dtype=I32)
    for dtype in (F16, torch.float32):
        grads = [torch.randn(shape, dtype=dtype) for shape in ((40,), (6, 12))]
        ops.multi_tensor_scale_(found_inf, grads, torch.tensor(0.125))
        assert not found_inf


def test_vision() -> None:
    boxes = random_boxes(30)
    assert ops.box_iou(boxes, random_boxes(6)).max() <= 1
    assert len(ops.nms(boxes, torch.rand(30), 0.4)) > 0
    rois = torch.cat([torch.randint(2, (5, 1)), boxes[:5]], dim=1).double()
    ops.roi_pool(torch.randn(2, 6, 20, 20, dtype=torch.float64), rois, 0.25, [3, 3])
    image = torch.randint(256, (24, 32, 3), dtype=torch.uint8)
    ops.normalize_image(image, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225], "HWC", torch.float32)
    planes = image.permute(2, 0, 1).contiguous()
    assert ops.dilate(planes, 1).equal(planes)
    assert (ops.dilate(planes, 3) >= planes).all()


def test_audio() -> None:
    waveform = ops.pcm_to_float(torch.randint(-20000, 20000, (1600,), dtype=torch.int16), 2)
    feedback = torch.tensor([[0.2, -0.5, 1.0], [0.1, 0.3, 1.0]])
    ops.lfilter_loop(waveform[None, :, :64], feedback, torch.zeros(1, 2, 66))
    assert ops.power_spectrogram(waveform, torch.hann_window(128), 64).shape == (2, 11, 128)
    ops.psd_matrix(torch.randn(4, 17, 20, dtype=torch.complex64), torch.rand(17, 20))


if __name__ == "__main__":
    torch.manual_seed(0)
    test_norms_and_activations()
    test_attention()
    test_routing_and_sampling()
    test_quantisation()
    test_recommendation()
    test_vision()
    test_audio()
