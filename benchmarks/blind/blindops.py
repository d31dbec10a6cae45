"""CPU operators in the manner of inference, quantisation, recommendation and media libraries.

Importing this module registers them in the ``blindops`` namespace. The operators and their
truth (``truth.json``) are model-written. Three operators are wrong on purpose for some dtypes:
those are the "suspect" cells of the truth.
"""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.library import Library, custom_op

HALVES = (torch.float16, torch.bfloat16)
GPU_FLOATS = (*HALVES, torch.float32)
CPU_FLOATS = (torch.float32, torch.float64)
INDEX_TYPES = (torch.int32, torch.int64)
FP8 = torch.float8_e4m3fn

_lib = Library("blindops", "FRAGMENT")
ops = torch.ops.blindops


def _define(schema: str, key: str = "CPU") -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def register(kernel: Callable[..., Any]) -> Callable[..., Any]:
        _lib.impl(_lib.define(schema), kernel, key)
        return kernel

    return register


def _dispatch(name: str, tensor: Tensor, dtypes: tuple[torch.dtype, ...]) -> None:
    if tensor.dtype not in dtypes:
        raise NotImplementedError(f"\"{name}\" not implemented for '{tensor.type()[6:-6]}'")


def _widen(tensor: Tensor) -> Tensor:
    return tensor.float() if tensor.dtype in HALVES else tensor


def _to_fp8(tensor: Tensor, scale: Tensor) -> Tensor:
    limit = torch.finfo(FP8).max
    return (tensor.float() / scale).clamp(-limit, limit).to(FP8)


# Inference


@_define("rms_norm(Tensor! result, Tensor input, Tensor weight, float epsilon) -> ()")
def rms_norm(result: Tensor, input: Tensor, weight: Tensor, epsilon: float) -> None:
    torch._check(result.is_contiguous())
    torch._check(result.shape == input.shape and weight.shape == input.shape[-1:])
    _dispatch("rms_norm_kernel", input, GPU_FLOATS)
    for other in (result, weight):
        if other.dtype != input.dtype:
            raise RuntimeError(f"expected scalar type {input.dtype} but found {other.dtype}")
    x = input.float()
    result.copy_(x * torch.rsqrt(x.square().mean(-1, keepdim=True) + epsilon) * weight)


@custom_op("blindops::fused_add_layer_norm", mutates_args=("x", "residual"))
def fused_add_layer_norm(
    x: Tensor, residual: Tensor, gamma: Tensor, beta: Tensor | None, eps: float
) -> None:
    assert x.is_floating_point()
    assert x.dtype == residual.dtype == gamma.dtype
    assert x.shape == residual.shape
    residual.add_(x)
    if x.dtype == torch.float64:
        # Deliberate fault: this branch does not subtract the mean.
        y = residual * torch.rsqrt(residual.var(-1, correction=0, keepdim=True) + eps)
    else:
        y = F.layer_norm(residual.float(), x.shape[-1:], eps=eps)
    y = y * gamma
    x.copy_(y if beta is None else y + beta)


@_define("act_and_mul(Tensor! out, Tensor input, str activation) -> ()")
def act_and_mul(out: Tensor, input: Tensor, activation: str) -> None:
    if input.numel() == 0:
        return
    if input.dtype not in HALVES:
        raise RuntimeError("act_and_mul failed to dispatch data type")
    assert out.dtype == input.dtype
    assert input.shape == (*out.shape[:-1], 2 * out.shape[-1])
    gate, up = input.float().chunk(2, -1)
    out.copy_({"silu": F.silu, "gelu": F.gelu}[activation](gate) * up)


@_define(
    "rotary_embedding(Tensor positions, Tensor(a!) query, Tensor(b!)? key, int head_size,"
    " Tensor cos_sin_cache, bool is_neox) -> ()"
)
def rotary_embedding(
    positions: Tensor,
    query: Tensor,
    key: Tensor | None,
    head_size: int,
    cos_sin_cache: Tensor,
    is_neox: bool,
) -> None:
    torch._check(positions.dtype == torch.int64, lambda: "positions must be int64")
    torch._check(query.is_floating_point(), lambda: "query must be a floating point tensor")
    torch._check(cos_sin_cache.dtype == query.dtype, lambda: "cache and query types differ")
    torch._check(key is None or key.dtype == query.dtype, lambda: "key and query types differ")
    cos, sin = _widen(cos_sin_cache)[positions].unsqueeze(1).chunk(2, -1)
    for tensor in (query,) if key is None else (query, key):
        heads = tensor.view(len(positions), -1, head_size)
        a, b = heads.chunk(2, -1) if is_neox else (heads[..., ::2], heads[..., 1::2])
        new_a, new_b = a * cos - b * sin, b * cos + a * sin
        a.copy_(new_a)
        b.copy_(new_b)


@_define(
    "reshape_and_cache(Tensor key, Tensor value, Tensor(a!) key_cache, Tensor(b!) value_cache,"
    " Tensor slot_mapping, str kv_cache_dtype, Tensor kv_scale) -> ()"
)
def reshape_and_cache(
    key: Tensor,
    value: Tensor,
    key_cache: Tensor,
    value_cache: Tensor,
    slot_mapping: Tensor,
    kv_cache_dtype: str,
    kv_scale: Tensor,
) -> None:
    if kv_cache_dtype not in ("auto", "fp8"):
        raise RuntimeError(f"Unsupported data type of kv cache: {kv_cache_dtype}")
    if key.dtype not in GPU_FLOATS:
        raise RuntimeError(f"Unsupported input type of kv cache: {key.dtype}")
    assert value.dtype == key.dtype
    assert slot_mapping.dtype == torch.int64 and kv_scale.dtype == torch.float32
    live = slot_mapping >= 0
    for source, cache in ((key, key_cache), (value, value_cache)):
        rows = _to_fp8(source, kv_scale).view(torch.uint8) if kv_cache_dtype == "fp8" else source
        cache.view(-1, *source.shape[1:]).index_copy_(0, slot_mapping[live], rows[live])


@_define(
    "paged_attention(Tensor! out, Tensor query, Tensor key_cache, Tensor value_cache, float scale,"
    " Tensor block_tables, Tensor seq_lens, Tensor? alibi_slopes) -> ()"
)
def paged_attention(
    out: Tensor,
    query: Tensor,
    key_cache: Tensor,
    value_cache: Tensor,
    scale: float,
    block_tables: Tensor,
    seq_lens: Tensor,
    alibi_slopes: Tensor | None,
) -> None:
    if query.shape[-1] not in (32, 64, 128):
        raise RuntimeError(f"Unsupported head size: {query.shape[-1]}")
    torch._check(query.dtype in HALVES, lambda: "this kernel only supports fp16 and bf16")
    assert out.dtype == query.dtype == key_cache.dtype == value_cache.dtype
    assert block_tables.dtype == seq_lens.dtype == torch.int32
    assert alibi_slopes is None or alibi_slopes.dtype == torch.float32
    for i, length in enumerate(seq_lens.tolist()):
        k = key_cache[block_tables[i]].flatten(0, 1)[:length].float()
        v = value_cache[block_tables[i]].flatten(0, 1)[:length].float()
        scores = torch.einsum("hd,thd->ht", query[i].float(), k) * scale
        if alibi_slopes is not None:
            scores += alibi_slopes[:, None] * torch.arange(1 - length, 1)
        out[i] = torch.einsum("ht,thd->hd", scores.softmax(-1), v)


@_define(
    "topk_softmax(Tensor(a!) topk_weights, Tensor(b!) topk_ids, Tensor gating_output,"
    " bool renormalize) -> ()"
)
def topk_softmax(
    topk_weights: Tensor, topk_ids: Tensor, gating_output: Tensor, renormalize: bool
) -> None:
    assert topk_weights.dtype == torch.float32, "routing weights are kept in full precision"
    assert topk_ids.dtype in INDEX_TYPES
    assert gating_output.dtype in (torch.float32, torch.bfloat16), "bad router logits"
    weights, ids = gating_output.float().softmax(-1).topk(topk_ids.shape[1])
    topk_weights.copy_(weights / weights.sum(-1, keepdim=True) if renormalize else weights)
    topk_ids.copy_(ids)


@custom_op("blindops::apply_token_bitmask", mutates_args=("logits",))
def apply_token_bitmask(bitmask: Tensor, logits: Tensor) -> None:
    if bitmask.dtype != torch.int32:
        raise TypeError("bitmask must be of type int32")
    if not logits.is_floating_point():
        raise TypeError("cannot write -inf into these logits")
    batch, vocab = logits.shape
    torch._check(bitmask.shape == (batch, (vocab + 31) // 32))
    allowed = ((bitmask[..., None] >> torch.arange(32)) & 1).flatten(1)[:, :vocab]
    logits.masked_fill_(allowed == 0, -math.inf)


@custom_op("blindops::top_p_sample", mutates_args=(), tags=(torch.Tag.nondeterministic_seeded,))
def top_p_sample(probs: Tensor, top_p: float) -> Tensor:
    if not torch.allclose(probs.sum(-1).double(), torch.tensor(1.0).double(), atol=0.02):
        raise ValueError("each row of probs must sum to one")
    if probs.dtype not in CPU_FLOATS:
        raise ValueError("sampling needs at least single precision")
    ranked, order = probs.sort(-1, descending=True)
    ranked = ranked.masked_fill(ranked.cumsum(-1) - ranked >= top_p, 0)
    return order.gather(-1, torch.multinomial(ranked, 1)).squeeze(-1).int()


@custom_op("blindops::bias_gelu", mutates_args=())
def bias_gelu(x: Tensor, bias: Tensor) -> Tensor:
    assert bias.dtype == x.dtype and bias.shape == x.shape[-1:]
    return F.gelu(_widen(x) + bias).to(x.dtype)


@custom_op("blindops::bias_gelu_backward", mutates_args=())
def bias_gelu_backward(grad: Tensor, x: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
    _dispatch("bias_gelu_backward_cpu", grad, (torch.bfloat16, *CPU_FLOATS))
    assert grad.dtype == x.dtype == bias.dtype
    z = _widen(x) + bias
    cdf = 0.5 * (1 + torch.erf(z / math.sqrt(2)))
    dx = grad * (cdf + z * torch.exp(-z * z / 2) / math.sqrt(2 * math.pi))
    return dx.to(x.dtype), dx.reshape(-1, len(bias)).sum(0).to(x.dtype)


def _bias_gelu_setup(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.save_for_backward(*inputs)


def _bias_gelu_grad(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor]:
    return ops.bias_gelu_backward(grad, *ctx.saved_tensors)


bias_gelu.register_autograd(_bias_gelu_grad, setup_context=_bias_gelu_setup)


# Quantisation


@_define("static_scaled_fp8_quant(Tensor! result, Tensor input, Tensor scale) -> ()")
def static_scaled_fp8_quant(result: Tensor, input: Tensor, scale: Tensor) -> None:
    torch._check(result.dtype == FP8, lambda: "result must be float8_e4m3fn")
    torch._check(scale.dtype == torch.float32 and scale.numel() == 1)
    _dispatch("scaled_fp8_quant_kernel", input, GPU_FLOATS)
    result.copy_(_to_fp8(input, scale))


@custom_op("blindops::quantize_rowwise", mutates_args=())
def quantize_rowwise(weight: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    if not weight.is_floating_point() or weight.dim() != 2:
        raise RuntimeError("quantize_rowwise expects a real matrix")
    # Deliberate fault: every two-byte type is loaded as float16.
    rows = (weight.view(torch.float16) if weight.element_size() == 2 else weight).float()
    low, high = rows.aminmax(dim=1, keepdim=True)
    scale = ((high - low) / 255).clamp_min(1e-8)
    return ((rows - low) / scale).round().to(torch.uint8), scale, low


@custom_op("blindops::dequantize_groups", mutates_args=())
def dequantize_groups(
    codes: Tensor,
    scales: Tensor,
    zero_points: Tensor | None,
    group_size: int,
    output_dtype: torch.dtype,
) -> Tensor:
    if codes.dtype not in (torch.uint8, torch.int8, torch.int16, torch.int32):
        raise ValueError(f"Unsupported quantized storage: {codes.dtype}")
    assert output_dtype in GPU_FLOATS, f"Unsupported output dtype: {output_dtype}"
    assert scales.dtype == torch.float32
    assert zero_points is None or zero_points.dtype == torch.int32
    rows, columns = codes.shape
    assert columns % group_size == 0 and scales.shape == (rows, columns // group_size)
    # Deliberate fault: every one-byte type is loaded as signed.
    loaded = codes.view(torch.int8) if codes.element_size() == 1 else codes
    groups = loaded.reshape(rows, -1, group_size).float()
    if zero_points is not None:
        groups = groups - zero_points[..., None]
    return (groups * scales[..., None]).flatten(1).to(output_dtype)


@_define(
    "scaled_mm(Tensor! out, Tensor a, Tensor b, Tensor a_scales, Tensor b_scales, Tensor? bias)"
    " -> ()"
)
def scaled_mm(
    out: Tensor, a: Tensor, b: Tensor, a_scales: Tensor, b_scales: Tensor, bias: Tensor | None
) -> None:
    torch._check(a.shape[1] == b.shape[0] and out.shape == (a.shape[0], b.shape[1]))
    torch._check(a.stride(1) == 1 and b.stride(0) == 1, lambda: "b must be column-major")
    torch._check(a.shape[1] % 16 == 0, lambda: "k must be aligned to 16")
    torch._check(a.dtype == b.dtype and a.dtype in (torch.int8, FP8))
    torch._check(a_scales.dtype == b_scales.dtype == torch.float32)
    torch._check(out.dtype in HALVES and (bias is None or bias.dtype == out.dtype))
    product = (a.float() @ b.float()) * a_scales.view(-1, 1) * b_scales.view(1, -1)
    out.copy_(product if bias is None else product + bias)


@custom_op("blindops::pack_int4", mutates_args=())
def pack_int4(codes: Tensor) -> Tensor:
    assert codes.dtype in (torch.uint8, torch.int32)
    assert codes.shape[-1] % 2 == 0
    if ((codes < 0) | (codes > 15)).any():
        raise ValueError("codes do not fit in four bits")
    return (codes[..., ::2] | (codes[..., 1::2] << 4)).to(torch.uint8)


@custom_op("blindops::hamming_distance", mutates_args=())
def hamming_distance(queries: Tensor, database: Tensor) -> Tensor:
    torch._check(queries.dtype == database.dtype, lambda: "codes must share a word type")
    differing = (queries[:, None] ^ database[None]).contiguous().view(torch.uint8)
    return sum((differing >> bit) & 1 for bit in range(8)).sum(-1, dtype=torch.int32)


# Recommendation


@custom_op("blindops::pooled_lookup", mutates_args=())
def pooled_lookup(
    indices: Tensor,
    offsets: Tensor,
    table: Tensor,
    pooling: str,
    per_sample_weights: Tensor | None = None,
) -> Tensor:
    torch._check(indices.dtype in INDEX_TYPES and offsets.dtype == indices.dtype)
    torch._check(offsets[0].item() == 0 and offsets[-1].item() == len(indices))
    if pooling not in ("sum", "mean"):
        raise ValueError(f"unknown pooling mode {pooling!r}")
    if len(indices) == 0:
        return torch.zeros(len(offsets) - 1, table.shape[1])
    _dispatch("pooled_lookup_cpu", table, (torch.float16, torch.float32))
    rows = table[indices].float()
    if per_sample_weights is not None:
        assert per_sample_weights.dtype == torch.float32
        rows = rows * per_sample_weights[:, None]
    pooled = torch.stack([rows[a:b].sum(0) for a, b in pairwise(offsets.tolist())])
    return pooled / offsets.diff().clamp_min(1)[:, None] if pooling == "mean" else pooled


JAGGED_TYPES = (*GPU_FLOATS, torch.float64, *INDEX_TYPES)


@custom_op("blindops::jagged_to_padded", mutates_args=())
def jagged_to_padded(values: Tensor, offsets: Tensor, max_length: int) -> Tensor:
    _dispatch("jagged_to_padded", values, JAGGED_TYPES)
    assert offsets.dtype in INDEX_TYPES and offsets[-1] == len(values)
    padded = values.new_zeros(len(offsets) - 1, max_length, *values.shape[1:])
    for row, (start, end) in enumerate(pairwise(offsets.tolist())):
        length = min(end - start, max_length)
        padded[row, :length] = values[start : start + length]
    return padded


@custom_op("blindops::padded_to_jagged", mutates_args=())
def padded_to_jagged(padded: Tensor, offsets: Tensor) -> Tensor:
    assert offsets.dtype in INDEX_TYPES and len(offsets) == len(padded) + 1
    values = padded.new_zeros(int(offsets[-1]), *padded.shape[2:])
    for row, (start, end) in enumerate(pairwise(offsets.tolist())):
        length = min(end - start, padded.shape[1])
        values[start : start + length] = padded[row, :length]
    return values


def _jagged_setup(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.save_for_backward(inputs[1])


def _jagged_grad(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
    return ops.padded_to_jagged(grad, *ctx.saved_tensors), None, None


jagged_to_padded.register_autograd(_jagged_grad, setup_context=_jagged_setup)


@_define("complete_cumsum(Tensor t_in) -> Tensor")
def complete_cumsum(t_in: Tensor) -> Tensor:
    if t_in.numel() == 0:
        return t_in.new_zeros(1)
    torch._check(t_in.dim() == 1)
    torch._check(t_in.dtype in INDEX_TYPES)
    return F.pad(t_in.cumsum(0, dtype=t_in.dtype), (1, 0))


@_define("regroup_features(Tensor[] features, int[] order) -> Tensor")
def regroup_features(features: list[Tensor], order: list[int]) -> Tensor:
    if any(feature.dtype != features[0].dtype for feature in features):
        raise RuntimeError("all features must have the same dtype")
    if features[0].is_complex() or features[0].dtype == torch.bool:
        raise RuntimeError("features must hold real numbers")
    assert sorted(order) == list(range(len(features)))
    return torch.cat([features[i] for i in order], dim=1)


@custom_op("blindops::rowwise_adagrad_", mutates_args=("weights", "momentum"))
def rowwise_adagrad_(
    weights: Tensor, momentum: Tensor, grad: Tensor, indices: Tensor, lr: float, eps: float
) -> None:
    if weights.dtype not in GPU_FLOATS:
        raise KeyError(weights.dtype)
    assert momentum.dtype == grad.dtype == torch.float32, "optimizer state must be fp32"
    assert indices.dtype == torch.int64
    assert len(indices.unique()) == len(indices), "indices must be deduplicated"
    momentum[indices] += grad.square().mean(1)
    step = lr * grad / (momentum[indices].sqrt() + eps)[:, None]
    weights[indices] = (weights[indices] - step).to(weights.dtype)


@custom_op("blindops::multi_tensor_scale_", mutates_args=("grads", "found_inf"))
def multi_tensor_scale_(found_inf: Tensor, grads: list[Tensor], inv_scale: Tensor) -> None:
    torch._check(found_inf.dtype == torch.int32, lambda: "found_inf must be an int tensor.")
    torch._check(inv_scale.dtype == torch.float32, lambda: "inv_scale must be a float tensor.")
    factor = inv_scale.item()
    if factor != 1.0:
        for grad in grads:
            grad.mul_(factor)
    found_inf.fill_(int(not all(grad.isfinite().all() for grad in grads)))


# Vision


@_define("box_iou(Tensor boxes1, Tensor boxes2) -> Tensor", "CompositeImplicitAutograd")
def box_iou(boxes1: Tensor, boxes2: Tensor) -> Tensor:
    a, b = (_widen(x) if x.is_floating_point() else x for x in (boxes1[:, None], boxes2[None]))
    sides = torch.minimum(a[..., 2:], b[..., 2:]), torch.maximum(a[..., :2], b[..., :2])
    overlap = (torch.maximum(*sides) - sides[1]).prod(-1)
    area_a, area_b = ((x[..., 2:] - x[..., :2]).prod(-1) for x in (a, b))
    return overlap / (area_a + area_b - overlap)


@_define("nms(Tensor dets, Tensor scores, float iou_threshold) -> Tensor")
def nms(dets: Tensor, scores: Tensor, iou_threshold: float) -> Tensor:
    torch._check(dets.dim() == 2 and dets.shape[1] == 4, lambda: "boxes should be (N, 4)")
    torch._check(dets.dtype == scores.dtype, lambda: "dets should have the same type as scores")
    if dets.numel() == 0:
        return torch.empty(0, dtype=torch.int64)
    _dispatch("nms_kernel", dets, CPU_FLOATS)
    overlaps = box_iou(dets, dets)
    keep: list[int] = []
    for i in scores.argsort(descending=True, stable=True).tolist():
        if all(overlaps[i, j] <= iou_threshold for j in keep):
            keep.append(i)
    return torch.tensor(keep)


@custom_op("blindops::roi_pool", mutates_args=())
def roi_pool(
    input: Tensor, rois: Tensor, spatial_scale: float, output_size: list[int]
) -> tuple[Tensor, Tensor]:
    if input.dtype != rois.dtype:
        raise RuntimeError(
            "Expected tensor for argument #1 'input' to have the same type as tensor for "
            "argument #2 'rois'"
        )
    _dispatch("roi_pool_forward_kernel", input, (torch.float16, *CPU_FLOATS))
    results = []
    for image, *box in rois.tolist():
        x1, y1, x2, y2 = (round(edge * spatial_scale) for edge in box)
        crop = input[int(image), :, y1 : y2 + 1, x1 : x2 + 1]
        results.append(F.adaptive_max_pool2d(crop, output_size, return_indices=True))
    pooled, argmax = zip(*results, strict=True)
    return torch.stack(pooled), torch.stack(argmax).int()


@custom_op("blindops::normalize_image", mutates_args=())
def normalize_image(
    image: Tensor, mean: list[float], std: list[float], layout: str, dtype: torch.dtype
) -> Tensor:
    peak = {torch.uint8: 255.0, torch.float16: 1.0, torch.float32: 1.0}.get(image.dtype)
    if peak is None:
        raise OSError(f"cannot handle this pixel format: {image.dtype}")
    assert layout in ("HWC", "CHW") and dtype.is_floating_point
    planes = image.permute(2, 0, 1) if layout == "HWC" else image
    assert len(planes) == len(mean) == len(std)
    centred = planes.float() / peak - torch.tensor(mean)[:, None, None]
    return (centred / torch.tensor(std)[:, None, None]).to(dtype).contiguous()


@custom_op("blindops::dilate", mutates_args=())
def dilate(image: Tensor, kernel_size: int) -> Tensor:
    if kernel_size == 1:
        return image.clone()
    assert kernel_size % 2 == 1, "kernel_size must be odd"
    if image.dtype not in (torch.bool, torch.uint8, torch.int16, torch.float32):
        raise RuntimeError("(-210: Unsupported format or combination of formats) in 'dilate'")
    return F.max_pool2d(image.float(), kernel_size, 1, kernel_size // 2).to(image.dtype)


# Audio


@_define("lfilter_loop(Tensor signal, Tensor a_flipped, Tensor! padded_output) -> ()")
def lfilter_loop(signal: Tensor, a_flipped: Tensor, padded_output: Tensor) -> None:
    assert signal.dtype in CPU_FLOATS
    assert signal.dtype == a_flipped.dtype == padded_output.dtype
    order = a_flipped.shape[1]
    assert signal.shape[-1] + order - 1 == padded_output.shape[-1]
    for t in range(signal.shape[-1]):
        feedback = (padded_output[..., t : t + order - 1] * a_flipped[:, :-1]).sum(-1)
        padded_output[..., t + order - 1] = signal[..., t] - feedback


@custom_op("blindops::pcm_to_float", mutates_args=())
def pcm_to_float(samples: Tensor, channels: int) -> Tensor:
    frames = samples.view(-1, channels).t().contiguous()
    if samples.dtype == torch.float32:
        return frames.clone()
    if samples.dtype == torch.uint8:
        return (frames.float() - 128) / 128
    if samples.dtype in (torch.int16, torch.int32):
        return frames.float() / -torch.iinfo(samples.dtype).min
    raise RuntimeError("Unexpected sample encoding.")


@custom_op("blindops::psd_matrix", mutates_args=())
def psd_matrix(specgram: Tensor, mask: Tensor | None = None) -> Tensor:
    if not specgram.is_complex():
        raise TypeError(f"The type of specgram must be cfloat or cdouble. Found {specgram.dtype}")
    weighted = specgram
    if mask is not None:
        assert mask.dtype == specgram.real.dtype and mask.shape == specgram.shape[1:]
        weighted = specgram * (mask / mask.sum(-1, keepdim=True))
    return torch.einsum("cft,eft->fce", weighted, specgram.conj()).contiguous()


@custom_op("blindops::power_spectrogram", mutates_args=())
def power_spectrogram(waveform: Tensor, window: Tensor, hop_length: int) -> Tensor:
    torch._check(window.is_floating_point() and window.dtype == waveform.real.dtype)
    frames = waveform.unfold(-1, len(window), hop_length) * window
    return torch.fft.fft(frames).abs().square()
