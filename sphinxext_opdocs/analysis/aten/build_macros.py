"""The macros with which ATen's files are read, beside those in the setting ``defines``."""

from __future__ import annotations

import re

from sphinxext_opdocs.analysis.cpp.kernel_walk import torch_macros

#: The class whose object a meta function returns. Its setters are known by their names.
PRECOMPUTED = "PrecomputedValues"

#: These choose another product than PyTorch for desktops and servers, or one of the further
#: compilations of a file for some processor. The plain compilation is always there too.
_NOT_SET = (
    "USE_ROCM __HIPCC__ __HIP__ __HIP_PLATFORM_AMD__ __HIP_PLATFORM_HCC__ __HIP_DEVICE_COMPILE__ "
    "C10_MOBILE C10_IOS C10_ANDROID FBCODE_CAFFE2 OVRSOURCE COMPILING_FOR_MIN_SIZE "
    "STRIP_ERROR_MESSAGES "
    "TEMPLATE_SELECTIVE_BUILD BUILD_LAZY_CUDA_LINALG __CUDA_ARCH__ CPU_CAPABILITY_AVX2 "
    "CPU_CAPABILITY_AVX512 CPU_CAPABILITY_VSX CPU_CAPABILITY_ZVECTOR CPU_CAPABILITY_SVE "
    "CPU_CAPABILITY_SVE256"
).split()

#: The rows are for Linux on x86-64.
_OTHER_PLATFORMS = (
    "_WIN32 _WIN64 _MSC_VER _M_X64 _M_ARM64EC __APPLE__ __ANDROID__ __aarch64__ __ARM_NEON "
    "__ARM_NEON__ __ARM_FEATURE_SVE __riscv_v_intrinsic __s390x__ __powerpc__ __VSX__"
).split()

DEFINES: dict[str, str | None] = {
    **dict.fromkeys([*_NOT_SET, *_OTHER_PLATFORMS]),
    "__x86_64__": "1",
    "AT_MKLDNN_ACL_ENABLED()": "0",
    "NDEBUG": "1",
    # Without it, each file would include the declarations of all operators.
    "AT_PER_OPERATOR_HEADERS": "1",
    "AT_ROCM_ENABLED()": "0",
    # The build generates the classes that the real definitions of these refer to.
    "TORCH_META_FUNC(name)": "void structured_##name::meta",
    "TORCH_META_FUNC2(name, overload)": "void structured_##name##_##overload::meta",
    "TORCH_PRECOMPUTE_META_FUNC(name)": "auto structured_##name::meta",
    "TORCH_PRECOMPUTE_META_FUNC2(name, overload)": "auto structured_##name##_##overload::meta",
    "TORCH_PRECOMPUTE_STRUCT(name)": PRECOMPUTED,
    "TORCH_PRECOMPUTE_STRUCT2(name, overload)": PRECOMPUTED,
    "TORCH_IMPL_FUNC(name)": "void structured_##name::impl",
}

#: The macros that declare a dispatch stub or fill it. The group names a device or a processor.
STUB_MACRO = re.compile(r"(?:ALSO_)?REGISTER_(?:(\w+)_)?DISPATCH|DECLARE_DISPATCH|DEFINE_DISPATCH")


def is_understood(name: str) -> bool:
    """Whether a macro is known by its name, so that ATen's definition must not take it apart."""
    is_about_dtypes = torch_macros.is_known(name) or name in torch_macros.FAMILY_LISTS
    is_about_dtypes |= name == "AT_PRIVATE_CASE_TYPE_USING_HINT"
    return is_about_dtypes or bool(STUB_MACRO.fullmatch(name))
