"""CPU operators in the manner of serving, vision and audio libraries.

Importing this module registers them in the ``freshops`` namespace. The operators are model-written,
and their answers (``truth.json``) are model-labelled. ``check_truth.py`` checks those by real
calls. Three operators are wrong on purpose for some dtypes: those are the "suspect" cells.
"""

import math
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.library import Library

HALVES = (torch.float16, torch.bfloat16)
SERVING_FLOATS = (*HALVES, torch.float32)
WIDE_FLOATS = (torch.float32, torch.float64)
FLOATS = (*HALVES, *WIDE_FLOATS)
INDICES = (torch.int32, torch.int64)

_lib = Library("freshops", "FRAGMENT")
ops = torch.ops.freshops


def _define(schema: str, key: str = "CPU") -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def register(kernel: Callable[..., Any]) -> Callable[..., Any]:
        _lib.impl(_lib.define(schema), kernel, key)
        return kernel

    return register


def _require(condition: object, message: str) -> None:
    if not condition:
        raise RuntimeError(message)


def _type_name(dtype: torch.dtype) -> str:
    return torch.empty(0, dtype=dtype).type().removeprefix("torch.").removesuffix("Tensor")


def _dispatch(kernel: str, tensor: Tensor, dtypes: tuple[torch.dtype, ...]) -> None:
    """Fail as ``AT_DISPATCH`` does."""
    if tensor.dtype not in dtypes:
        raise NotImplementedError(f"\"{kernel}\" not implemented for '{_type_name(tensor.dtype)}'")


def _pointer(tensor: Tensor, dtype: torch.dtype) -> Tensor:
    """Fail as ``data_ptr<T>()`` does."""
    wanted, found = _type_name(dtype), _type_name(tensor.dtype)
    _require(tensor.dtype == dtype, f"expected scalar type {wanted} but found {found}")
    return tensor


def _cast_pointer(tensor: Tensor, dtype: torch.dtype) -> Tensor:
    """Read the tensor's bytes as *dtype*, as a cast of ``data_ptr()`` does. Zeros follow them."""
    raw = tensor.contiguous().flatten().view(torch.uint8)
    size = tensor.numel() * dtype.itemsize
    return F.pad(raw, (0, max(size - len(raw), 0)))[:size].clone().view(dtype).view(tensor.shape)


def _wide(tensor: Tensor) -> Tensor:
    return tensor if tensor.dtype == torch.float64 else tensor.float()


# Serving


@_define("softcap_logits_(Tensor(a!) logits, float cap) -> ()")
def softcap_logits_(logits: Tensor, cap: float) -> None:
    _require(cap > 0, "cap must be positive")
    _dispatch("softcap", logits, SERVING_FLOATS)
    logits.copy_(torch.tanh(logits.float() / cap) * cap)


@_define(
    "penalise_repeats_(Tensor(a!) logits, Tensor prompt_mask, Tensor output_mask, "
    "Tensor penalties) -> ()"
)
def penalise_repeats_(logits: Tensor, prompt: Tensor, output: Tensor, penalties: Tensor) -> None:
    _require(logits.dim() == 2, "logits must be [num_seqs, vocab_size]")
    _require(prompt.shape == output.shape == logits.shape, "mask shape mismatch")
    _require(penalties.shape == logits.shape[:1], "need one penalty per sequence")
    _dispatch("penalise_repeats", logits, FLOATS)
    seen = _pointer(prompt, torch.bool) | _pointer(output, torch.bool)
    factor = _pointer(penalties, logits.dtype)[:, None]
    logits.copy_(
        torch.where(seen, torch.where(logits > 0, logits / factor, logits * factor), logits)
    )


@_define("min_p_filter(Tensor probs, Tensor? min_p_per_row, float min_p) -> Tensor")
def min_p_filter(probs: Tensor, per_row: Tensor | None, min_p: float) -> Tensor:
    _require(probs.dim() == 2, "probs must be a 2D tensor")
    share = min_p if per_row is None else _pointer(per_row, torch.float32).view(len(probs), 1)
    kept = _pointer(probs, torch.float32) * (probs >= share * probs.amax(1, keepdim=True))
    return kept / kept.sum(1, keepdim=True)


@_define(
    "route_tokens(Tensor(a!) weights, Tensor(b!) expert_ids, Tensor gating, bool renormalise) -> ()"
)
def route_tokens(weights: Tensor, expert_ids: Tensor, gating: Tensor, renormalise: bool) -> None:
    _require(weights.shape == expert_ids.shape, "outputs differ in shape")
    _require(gating.dim() == 2 and len(gating) == len(weights), "token count mismatch")
    _require(gating.dtype in SERVING_FLOATS, f"Unsupported gating data type: {gating.dtype}")
    top = gating.float().softmax(1).topk(weights.shape[1])
    total = top.values.sum(1, keepdim=True) if renormalise else 1
    _pointer(weights, torch.float32).copy_(top.values / total)
    _pointer(expert_ids, torch.int32).copy_(top.indices)


@_define("sum_experts(Tensor input, Tensor(a!) output) -> ()")
def sum_experts(input: Tensor, output: Tensor) -> None:
    _require(input.dim() == 3, "input must be [tokens, topk, hidden]")
    _require(output.shape == (input.shape[0], input.shape[2]), "output must be [tokens, hidden]")
    _dispatch("sum_experts", input, SERVING_FLOATS)
    _pointer(output, input.dtype).copy_(input.float().sum(1))


@_define("merge_attention(Tensor v_a, Tensor lse_a, Tensor v_b, Tensor lse_b) -> (Tensor, Tensor)")
def merge_attention(v_a: Tensor, lse_a: Tensor, v_b: Tensor, lse_b: Tensor) -> Any:
    _require(v_a.dim() == 3, "v_a must be a 3D tensor")
    _require(lse_a.dim() == 2, "lse_a must be a 2D tensor")
    _require(v_a.shape == v_b.shape, "v_a and v_b must have the same shape")
    _require(lse_a.shape == lse_b.shape == v_a.shape[:2], "lse shape mismatch")
    _require(v_a.dtype in HALVES, f"failed to dispatch data type {_type_name(v_a.dtype)}")
    lse = torch.logaddexp(_pointer(lse_a, torch.float32), _pointer(lse_b, torch.float32))
    share = (lse_a - lse).exp()[..., None]
    return (v_a * share + _pointer(v_b, v_a.dtype) * (1 - share)).to(v_a.dtype), lse


@_define(
    "decode_attention(Tensor query, Tensor key_cache, Tensor value_cache, Tensor seq_lens, "
    "float? sm_scale=None, Tensor? kv_scale=None) -> Tensor"
)
def decode_attention(
    query: Tensor,
    keys: Tensor,
    values: Tensor,
    seq_lens: Tensor,
    sm_scale: float | None = None,
    kv_scale: Tensor | None = None,
) -> Tensor:
    _require(query.dim() == 3 and keys.dim() == 4, "query must be 3D and key_cache 4D")
    _require(keys.shape == values.shape, "the caches differ in shape")
    _require(seq_lens.shape == query.shape[:1], "seq_lens must have one entry per sequence")
    _dispatch("decode_attention", query, SERVING_FLOATS)
    if keys.dtype == torch.int8:
        _require(kv_scale is not None, "an int8 cache needs kv_scale")
    else:
        _pointer(keys, query.dtype)
    scale = 1 if kv_scale is None else _pointer(kv_scale, torch.float32).item()
    scores = torch.einsum("bhd,bhsd->bhs", query.float(), keys.float() * scale)
    is_past_end = torch.arange(keys.shape[2]) >= _pointer(seq_lens, torch.int32)[:, None, None]
    scores = (scores * (sm_scale or query.shape[2] ** -0.5)).masked_fill(is_past_end, -1e30)
    values = _pointer(values, keys.dtype).float() * scale
    return torch.einsum("bhs,bhsd->bhd", scores.softmax(2), values).to(query.dtype)


@_define("move_blocks(Tensor src, Tensor(a!) dst, Tensor block_mapping) -> ()")
def move_blocks(src: Tensor, dst: Tensor, mapping: Tensor) -> None:
    _require(mapping.dim() == 2 and mapping.shape[1] == 2, "block_mapping must be [num_pairs, 2]")
    _require(src.dtype == dst.dtype and src.shape[1:] == dst.shape[1:], "the caches do not match")
    for source, target in _pointer(mapping, torch.int64).tolist():
        dst[target] = src[source]


@_define("linear_w8(Tensor x, Tensor weight, Tensor scales, Tensor? bias=None) -> Tensor")
def linear_w8(x: Tensor, weight: Tensor, scales: Tensor, bias: Tensor | None = None) -> Tensor:
    _require(weight.dtype == torch.int8, "weight must be int8")
    _require(x.shape[-1] == weight.shape[1] and x.shape[-1] % 16 == 0, "K must be a multiple of 16")
    _require(scales.shape == weight.shape[:1], "scales must have N elements")
    _dispatch("linear_w8", x, SERVING_FLOATS)
    result = x.float() @ weight.float().T * _pointer(scales, x.dtype).float()
    return (result if bias is None else result + _pointer(bias, x.dtype)).to(x.dtype)


@_define("batched_gemm(Tensor a, Tensor b, Tensor? a_scale=None, Tensor? b_scale=None) -> Tensor")
def batched_gemm(a: Tensor, b: Tensor, a_scale: Tensor | None = None, b_scale: Any = None) -> Any:
    _require(a.dtype == b.dtype, "a and b must have the same dtype")
    if a.dtype == torch.int8:
        if a_scale is None or b_scale is None:
            raise RuntimeError("quantised inputs require both scaling factors")
        scale = _pointer(a_scale, torch.float32).item() * _pointer(b_scale, torch.float32).item()
        return (torch.bmm(a.float(), b.float()) * scale).bfloat16()
    _dispatch("batched_gemm", a, SERVING_FLOATS)
    return torch.bmm(a.float(), b.float()).to(a.dtype)


@_define("quantise_groups(Tensor x, int group_size, ScalarType dst_dtype) -> (Tensor, Tensor)")
def quantise_groups(x: Tensor, group_size: int, dst_dtype: torch.dtype) -> Any:
    _require(group_size in (32, 64, 128), "group_size must be 32, 64 or 128")
    _require(x.shape[-1] % group_size == 0, "the last dimension must be divisible by group_size")
    _require(dst_dtype in (torch.int8, torch.float8_e4m3fn), "unsupported destination type")
    _dispatch("quantise_groups", x, SERVING_FLOATS)
    groups = x.float().unflatten(-1, (-1, group_size))
    scales = groups.abs().amax(-1, keepdim=True).clamp(min=1e-8) / 127
    return (groups / scales).round().flatten(-2).to(dst_dtype), scales.squeeze(-1)


@_define("hadamard(Tensor x, float scale=1.0) -> Tensor")
def hadamard(x: Tensor, scale: float = 1.0) -> Tensor:
    size = x.shape[-1]
    _require(size >= 8 and size & (size - 1) == 0, "the hidden size must be a power of 2, >= 8")
    _require(x.dtype in SERVING_FLOATS, f"hadamard not implemented for input type '{x.dtype}'")
    _require(size <= 1024, "the hidden size must be at most 1024")
    matrix = torch.ones(1, 1)
    while len(matrix) < size:
        matrix = torch.kron(torch.tensor([[1.0, 1], [1, -1]]), matrix)
    return (x.float() @ matrix * scale).to(x.dtype)


@_define(
    "causal_conv_step(Tensor x, Tensor(a!) state, Tensor weight, Tensor? bias, bool silu) -> Tensor"
)
def causal_conv_step(x: Tensor, state: Tensor, weight: Tensor, bias: Any, silu: bool) -> Tensor:
    assert x.dtype in SERVING_FLOATS
    assert weight.dtype in SERVING_FLOATS
    assert state.dtype == x.dtype
    assert x.dim() == 2 and state.shape == (*x.shape, weight.shape[-1])
    assert 2 <= weight.shape[-1] <= 4, "only widths between 2 and 4 are supported"
    state.copy_(torch.cat([state[..., 1:], x[..., None]], -1))
    result = (state.float() * weight.float()).sum(-1)
    if bias is not None:
        result += _pointer(bias, weight.dtype)
    return (F.silu(result) if silu else result).to(x.dtype)


@_define("diagonal_scan(Tensor u, Tensor decay) -> Tensor")
def diagonal_scan(u: Tensor, decay: Tensor) -> Tensor:
    _require(u.dim() == 3 and decay.shape == u.shape[1:2], "need u [B, D, L] and decay [D]")
    _dispatch("diagonal_scan", u, WIDE_FLOATS)
    _pointer(decay, u.dtype.to_complex())
    state, steps = torch.zeros_like(u[..., 0], dtype=decay.dtype), []
    for step in u.unbind(2):
        state = state * decay + step
        steps.append(state.real)
    return torch.stack(steps, 2)


@_define("pack_bits(Tensor x, str bitorder) -> Tensor")
def pack_bits(x: Tensor, bitorder: str) -> Tensor:
    _require(bitorder in ("big", "little"), "bitorder must be 'big' or 'little'")
    _require(x.dtype in (torch.bool, torch.uint8), "x must hold booleans or bytes")
    bits = F.pad((x.flatten() != 0).long(), (0, -x.numel() % 8)).view(-1, 8)
    weights = 2 ** torch.arange(8)
    return (bits * (weights.flip(0) if bitorder == "big" else weights)).sum(1).to(torch.uint8)


@_define("squared_relu(Tensor x) -> Tensor")
def squared_relu(x: Tensor) -> Tensor:
    """Wrong on purpose: what is not float32 is taken for float16."""
    values = x if x.dtype == torch.float32 else _cast_pointer(x, torch.float16)
    return values.float().relu().square()


@_define("row_absmax(Tensor x) -> Tensor")
def row_absmax(x: Tensor) -> Tensor:
    """Wrong on purpose: a float that has no branch is taken for bfloat16."""
    _require(x.is_floating_point() and x.dim() == 2, "x must be a floating-point matrix")
    has_branch = x.dtype in (torch.float32, torch.float16)
    return (x if has_branch else _cast_pointer(x, torch.bfloat16)).float().abs().amax(1)


# Vision


@_define(
    "box_overlaps(Tensor boxes1, Tensor boxes2, Tensor(a!) ious, int mode, bool aligned) -> ()"
)
def box_overlaps(first: Tensor, second: Tensor, ious: Tensor, mode: int, aligned: bool) -> None:
    _require(first.dim() == second.dim() == 2, "boxes must be 2D")
    _require(first.shape[1] == second.shape[1] == 4, "boxes must have 4 columns")
    _require(mode in (0, 1), "mode must be 0 (iou) or 1 (iof)")
    _dispatch("box_overlaps", first, (torch.float16, *WIDE_FLOATS))
    a, b = _wide(first), _wide(_pointer(second, first.dtype))
    a = a if aligned else a[:, None]
    sides = torch.minimum(a[..., 2:], b[..., 2:]) - torch.maximum(a[..., :2], b[..., :2])
    shared = sides.clamp(min=0).prod(-1)
    area_a, area_b = ((box[..., 2:] - box[..., :2]).prod(-1) for box in (a, b))
    whole = area_a + area_b - shared if mode == 0 else area_a
    _pointer(ious, first.dtype).copy_(shared / whole.clamp(min=1e-3))


@_define("resize_image(Tensor image, int[2] size, str interpolation) -> Tensor")
def resize_image(image: Tensor, size: list[int], interpolation: str) -> Tensor:
    _require(image.dim() == 4, "image must be NCHW")
    if interpolation == "bilinear":
        _dispatch("resize_bilinear", image, WIDE_FLOATS)
    elif interpolation == "nearest":
        _dispatch("resize_nearest", image, (torch.uint8, torch.int32, torch.int64, *WIDE_FLOATS))
    else:
        raise ValueError(f"interpolation must be bilinear or nearest, got {interpolation}")
    return F.interpolate(image.double(), size, mode=interpolation).to(image.dtype)


@_define("nv12_to_rgb(Tensor frame) -> Tensor")
def nv12_to_rgb(frame: Tensor) -> Tensor:
    _require(frame.dtype == torch.uint8, "Expected a torch.uint8 tensor")
    _require(frame.dim() == 2, "Expected a single plane")
    _require(len(frame) % 3 == 0 and frame.shape[1] % 2 == 0, "height must be a multiple of 3")
    luma, chroma = frame.float().split(len(frame) * 2 // 3)
    u, v = (chroma[:, n::2].repeat_interleave(2, 0).repeat_interleave(2, 1) - 128 for n in (0, 1))
    rgb = torch.stack([luma + 1.4 * v, luma - 0.34 * u - 0.71 * v, luma + 1.77 * u])
    return rgb.clamp(0, 255).to(torch.uint8)


@_define(
    "normalise_image(Tensor image, float[] mean, float[] std, ScalarType? dtype=None) -> Tensor"
)
def normalise_image(image: Tensor, mean: Any, std: Any, dtype: torch.dtype | None = None) -> Tensor:
    _require(image.dim() == 3 and len(image) == len(mean) == len(std), "need one mean per channel")
    _dispatch("normalise_image", image, (torch.uint8, torch.int16, torch.float16, torch.float32))
    centred = image.float() - torch.tensor(mean)[:, None, None]
    return (centred / torch.tensor(std)[:, None, None]).to(dtype or torch.float32)


@_define("integral_image(Tensor image) -> Tensor")
def integral_image(image: Tensor) -> Tensor:
    _dispatch("integral_image", image, (torch.uint8, torch.int16, *WIDE_FLOATS))
    total = torch.float64 if image.is_floating_point() else torch.int32
    return image.cumsum(-1, dtype=total).cumsum(-2, dtype=total)


@_define("dilate(Tensor image, Tensor footprint) -> Tensor")
def dilate(image: Tensor, footprint: Tensor) -> Tensor:
    _require(image.dim() == footprint.dim() == 2, "image and footprint must be 2D")
    _require(all(side % 2 for side in footprint.shape), "footprint sides must be odd")
    _require(footprint.dtype == torch.bool, "footprint must be a boolean tensor")
    _dispatch("dilate", image, (torch.bool, torch.uint8, torch.int16, torch.float32))
    padding = [side // 2 for side in footprint.shape]
    patches = F.unfold(image.float()[None], footprint.shape, padding=padding)
    return (patches * footprint.view(-1, 1)).amax(0).view(image.shape).to(image.dtype)


@_define("farthest_points(Tensor points, int count) -> Tensor")
def farthest_points(points: Tensor, count: int) -> Tensor:
    _require(points.dim() == 2 and points.shape[1] == 3, "points must have shape (N, 3)")
    _require(0 < count <= len(points), "count is out of range")
    distances = torch.cdist(_pointer(points, torch.float32), points)
    chosen = [0]
    while len(chosen) < count:
        chosen.append(int(distances[chosen].amin(0).argmax()))
    return torch.tensor(chosen, dtype=torch.int32)


@_define("pool_voxels(Tensor voxel_ids, Tensor features, int num_voxels, str reduce) -> Tensor")
def pool_voxels(voxel_ids: Tensor, features: Tensor, num_voxels: int, reduce: str) -> Tensor:
    _require(reduce in ("max", "mean", "sum"), f"do not support reduce type {reduce}")
    _require(features.dim() == 2 and voxel_ids.shape == features.shape[:1], "shape mismatch")
    _dispatch("pool_voxels", features, (*WIDE_FLOATS, *(INDICES if reduce == "max" else ())))
    index = _pointer(voxel_ids, torch.int32).long()[:, None].expand_as(features)
    result = features.new_zeros(num_voxels, features.shape[1])
    how = "amax" if reduce == "max" else reduce
    return result.scatter_reduce(0, index, features, how, include_self=False)


@_define(
    "focal_loss(Tensor input, Tensor target, Tensor? weight, float gamma, float alpha) -> Tensor"
)
def focal_loss(input: Tensor, target: Tensor, weight: Any, gamma: float, alpha: float) -> Tensor:
    _require(input.dim() == 2 and target.shape == input.shape[:1], "need one target per row")
    _dispatch("focal_loss", input, (torch.float16, *WIDE_FLOATS))
    is_target = F.one_hot(_pointer(target, torch.int64), input.shape[1]).bool()
    chance = torch.where(is_target, _wide(input), -_wide(input)).sigmoid()
    loss = -torch.where(is_target, alpha, 1 - alpha) * (1 - chance) ** gamma * chance.log()
    if weight is not None:
        loss = loss * _pointer(weight, input.dtype)[target, None]
    return loss.to(input.dtype)


@_define("label_areas(Tensor labels, int num_labels) -> Tensor")
def label_areas(labels: Tensor, num_labels: int) -> Tensor:
    _dispatch("label_areas", labels, (torch.uint8, torch.int8, torch.int16, *INDICES))
    _require(labels.min() >= 0 and labels.max() < num_labels, "a label is out of range")
    return labels.flatten().long().bincount(minlength=num_labels)


# Audio


@_define("biquad(Tensor waveform, Tensor b_coeffs, Tensor a_coeffs) -> Tensor")
def biquad(waveform: Tensor, b: Tensor, a: Tensor) -> Tensor:
    torch._check(waveform.dtype == a.dtype == b.dtype)
    torch._check(waveform.dtype in WIDE_FLOATS)
    torch._check(waveform.dim() == 2 and a.shape == b.shape == (3,))
    x, y = F.pad(waveform, (2, 0)), F.pad(torch.zeros_like(waveform), (2, 0))
    for n in range(waveform.shape[1]):
        y[:, n + 2] = (x[:, n : n + 3] @ b.flip(0) - y[:, n : n + 2] @ a[1:].flip(0)) / a[0]
    return y[:, 2:].clone()


@_define("overlap_add(Tensor spectra, Tensor window, int hop_length) -> Tensor")
def overlap_add(spectra: Tensor, window: Tensor, hop_length: int) -> Tensor:
    _require(spectra.is_complex(), "spectra must be complex")
    _require(window.dtype == spectra.real.dtype, "window must match the precision of spectra")
    _require(spectra.dim() == 2 and window.dim() == 1 and hop_length > 0, "bad shapes or hop")
    frames = torch.fft.irfft(spectra, len(window)) * window
    result = window.new_zeros(hop_length * (len(frames) - 1) + len(window))
    for number, frame in enumerate(frames):
        result[number * hop_length :][: len(window)] += frame
    return result


@_define("mel_energies(Tensor spectrum, Tensor filterbank, float floor=1e-10) -> Tensor")
def mel_energies(spectrum: Tensor, filterbank: Tensor, floor: float = 1e-10) -> Tensor:
    _require(spectrum.is_floating_point() or spectrum.is_complex(), "need a floating spectrum")
    power = spectrum.abs().square() if spectrum.is_complex() else spectrum
    return (power @ filterbank).clamp(min=floor).log()


@_define("mu_law_encode(Tensor pcm, int channels=256) -> Tensor")
def mu_law_encode(pcm: Tensor, channels: int = 256) -> Tensor:
    _dispatch("mu_law_encode", pcm, (torch.int16, torch.int32, *WIDE_FLOATS))
    full_scale = 1 if pcm.is_floating_point() else torch.iinfo(pcm.dtype).max
    x, mu = (pcm.double() / full_scale).clamp(-1, 1), channels - 1
    companded = x.sign() * torch.log1p(mu * x.abs()) / math.log1p(mu)
    return ((companded + 1) / 2 * mu + 0.5).long()


@_define("greedy_ctc(Tensor log_probs, Tensor input_lengths, int blank=0) -> (Tensor, Tensor)")
def greedy_ctc(log_probs: Tensor, input_lengths: Tensor, blank: int = 0) -> Any:
    _require(log_probs.dim() == 3, "log_probs must be 3-D (batch, time, class)")
    _require(input_lengths.dtype in INDICES, "input_lengths must be int32 or int64")
    _require(input_lengths.shape == log_probs.shape[:1], "input_lengths must be 1-D")
    _require(input_lengths.max() == log_probs.shape[1], "input length mismatch")
    _dispatch("greedy_ctc", log_probs, (torch.float16, *WIDE_FLOATS))
    best = log_probs.argmax(2)
    is_new = best != F.pad(best, (1, -1), value=blank)
    is_kept = is_new & (best != blank) & (torch.arange(best.shape[1]) < input_lengths[:, None])
    return best.masked_fill(~is_kept, blank), is_kept.sum(1).to(input_lengths.dtype)


@_define("edit_distance(Tensor hypothesis, Tensor reference) -> Tensor")
def edit_distance(hypothesis: Tensor, reference: Tensor) -> Tensor:
    _require(hypothesis.dim() == reference.dim() == 1, "sequences must be 1-dimensional")
    _dispatch("edit_distance", hypothesis, (torch.uint8, torch.int8, torch.int16, *INDICES))
    wanted = _pointer(reference, hypothesis.dtype).tolist()
    row = list(range(len(wanted) + 1))
    for token in hypothesis.tolist():
        above, row = row, [row[0] + 1]
        for n, other in enumerate(wanted):
            row.append(min(row[n] + 1, above[n + 1] + 1, above[n] + (token != other)))
    return torch.tensor(row[-1])


@_define("apply_gain(Tensor waveform, float gain_db) -> Tensor")
def apply_gain(waveform: Tensor, gain_db: float) -> Tensor:
    """Wrong on purpose: the branch for float64 takes decibels for a factor."""
    _dispatch("apply_gain", waveform, FLOATS)
    return waveform * (gain_db if waveform.dtype == torch.float64 else 10 ** (gain_db / 20))


@_define(
    "sine_window(int length, *, ScalarType? dtype=None) -> Tensor", "CompositeExplicitAutograd"
)
def sine_window(length: int, *, dtype: torch.dtype | None = None) -> Tensor:
    _require(length >= 0, "length must not be negative")
    window = torch.ones(length, dtype=dtype)
    if length <= 1:
        return window
    _dispatch("sine_window", window, WIDE_FLOATS)
    return (math.pi * (torch.arange(length, dtype=dtype) + 0.5) / length).sin()
