"""Deciding whether a result differs from its reference by more than rounding explains."""

from __future__ import annotations

import torch

from sphinxext_opdocs.probe.running.tensors import dtype_name, is_integral

# Tolerances are shares of the reference's largest element. Only what is far beyond rounding counts.
USUAL_TOLERANCE = 0.01
_TOLERANCES = {"float16": 0.03, "complex32": 0.03, "bfloat16": 0.12}
_FLOAT8_TOLERANCE = 0.6
#: An error of so many times the effect of rounding the inputs is still put down to rounding.
_NOISE_FACTOR = 8
#: Integer results are compared only if this share of them is steady when the inputs are rounded.
_MIN_STEADY_SHARE = 0.5
#: They are wrong if this share of the steady ones is off by more than one.
_MIN_WRONG_SHARE = 0.3


def is_clearly_wrong(
    got: torch.Tensor,
    expected: torch.Tensor,
    tolerance: float,
    *,
    is_users_tolerance: bool = False,
    jittered: torch.Tensor | None = None,
) -> bool:
    """Whether *got* is too far from *expected*. Results that cannot be compared are not wrong.

    *jittered* is what the reference gives when its inputs are off by a rounding error. It shows
    how sensitive the operator is. Unless the tolerance is the user's, it is raised to that of the
    results' own dtypes.
    """
    if got.shape != expected.shape or (jittered is not None and jittered.shape != expected.shape):
        return False  # the size depends on the dtype or on the values
    got_dtype, expected_dtype = dtype_name(got), dtype_name(expected)
    try:
        result, reference = got.to(torch.complex128), expected.to(torch.complex128)
    except RuntimeError:  # a dtype that only holds bits
        return False
    low, high = value_range(got_dtype)
    in_range = reference.isfinite() & (reference.real >= low) & (reference.real <= high)
    if not in_range.any():
        return False

    errors = (result - reference).abs()[in_range].nan_to_num(nan=torch.inf, posinf=torch.inf)
    if jittered is None:
        noise = torch.zeros_like(errors)
    else:
        noise = (jittered.to(torch.complex128) - reference).abs()[in_range].nan_to_num(torch.inf)
    largest = reference.abs()[in_range].max()

    if got_dtype == expected_dtype == "bool":
        return _are_many_wrong(errors, noise, allowed_error=0.5)
    if is_integral(got_dtype) or is_integral(expected_dtype):
        return _are_many_wrong(errors, noise, allowed_error=1 + tolerance * largest)
    if not is_users_tolerance:
        tolerance = max(tolerance, default_tolerance(got_dtype), default_tolerance(expected_dtype))
    floor = max(epsilon(got_dtype), epsilon(expected_dtype))  # for results that should be zero
    return bool(errors.max() > tolerance * largest + _NOISE_FACTOR * noise.max() + floor)


def _are_many_wrong(errors: torch.Tensor, noise: torch.Tensor, allowed_error: float) -> bool:
    """The test for integers, of which a few may jump when an input crosses a threshold."""
    is_steady = noise <= allowed_error
    is_wrong = (errors > allowed_error) & is_steady
    return bool(
        is_steady.double().mean() >= _MIN_STEADY_SHARE
        and is_wrong.sum() >= _MIN_WRONG_SHARE * is_steady.sum()
    )


def default_tolerance(dtype: str) -> float:
    return _FLOAT8_TOLERANCE if "float8" in dtype else _TOLERANCES.get(dtype, USUAL_TOLERANCE)


def epsilon(dtype: str) -> float:
    """The relative rounding error of *dtype*, which is zero for integers."""
    return 0 if is_integral(dtype) else float(torch.finfo(getattr(torch, dtype)).eps)


def value_range(dtype: str) -> tuple[float, float]:
    if dtype == "bool":
        return 0, 1
    info = torch.iinfo if is_integral(dtype) else torch.finfo
    limits = info(getattr(torch, dtype))
    return float(limits.min), float(limits.max)
