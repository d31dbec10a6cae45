"""Which dispatch key a registration names."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from sphinxext_opdocs.analysis.cpp.call_arguments import (
    Arguments,
    after_template_arguments,
    arguments_of,
)
from sphinxext_opdocs.analysis.cpp.tokens import Token, spelled
from sphinxext_opdocs.support.errors import OpdocsError

#: ``DispatchKey::CUDA`` or ``DeviceType::CUDA``, or a constant such as ``torch::kCUDA``.
_KEY = re.compile(
    r"(?:.*::)?(?:(?:DispatchKey|DeviceType)::(?P<named>\w+)|k(?P<constant>CPU|CUDA|HIP|XLA|MPS"
    r"|IPU|XPU|HPU|VE|Lazy|Meta|MTIA|MAIA|ORT|FPGA|Vulkan|Metal|PrivateUse\d|Autograd))"
)
_NO_KEY = re.compile(r"(\w+::)*nullopt|\{\}|")
#: A key has no underscore, so this is a macro that was not expanded.
_MACRO = re.compile(r"[A-Z0-9]+_[A-Z0-9_]+|DEVICE|BACKEND|KEY")


def key_named_by(argument: Sequence[Token]) -> str:
    """``CUDA`` for ``torch::kCUDA`` or ``DispatchKey::CUDA``. Empty if *argument* is no key."""
    texts = [token.text for token in argument]
    if "(" in texts and texts[-1] == ")":  # std::make_optional(key), DispatchKey(key)
        texts = texts[texts.index("(") + 1 : -1]
    found = _KEY.fullmatch("".join(texts))
    return (found["named"] or found["constant"]) if found else ""


def key_of(argument: Sequence[Token], constants: Mapping[str, str]) -> str:
    """The key in an argument that has to be one, or that says that there is none."""
    text = spelled(list(argument))
    if argument and argument[0].is_string:
        return argument[0].value
    if key := key_named_by(argument) or constants.get(text):
        return key
    if _NO_KEY.fullmatch(text.replace(" ", "")):
        return ""
    return text


def checked(key: str) -> str:
    """Raise an error if *key* is an expression or a macro, and not the name of a dispatch key."""
    if key and (_MACRO.fullmatch(key) or not re.fullmatch(r"(?!k[A-Z])[A-Z]\w*", key)):
        raise OpdocsError(
            f"its dispatch key is {key}, whose value is unknown. "
            "Write the key out, or set it in 'defines'",
            subject=key,
        )
    return key


def key_of_kernel(arguments: Arguments, constants: Mapping[str, str]) -> str:
    """The key in the arguments behind an operator's name: ``key, f`` or ``dispatch(key, f)``."""
    if len(arguments) > 1:
        return key_of(arguments[0], constants)
    tokens = arguments[0] if arguments else []
    for index, token in enumerate(tokens[:-1]):
        if token.text == "[":
            break  # a lambda may use any key in its body
        if token.text == "dispatch" and tokens[index + 1].text == "(":
            return key_of(arguments_of(tokens, index + 1)[0], constants)
    return ""


def kernels_in_options(options: Sequence[Token]) -> list[Arguments]:
    """The key, if any, and the function of each ``.kernel(...)`` in RegisterOperators' options."""
    kernels = []
    for index, token in enumerate(options[:-1]):
        if token.text in ("kernel", "catchAllKernel") and options[index - 1].text == ".":
            opening = after_template_arguments(options, index + 1)
            if opening < len(options) and options[opening].text == "(":
                arguments = arguments_of(options, opening)
                key = arguments[:1] if token.text == "kernel" else []
                # The function is the last template argument, or else the last argument.
                in_template = list(options[index + 2 : opening - 1])
                texts = [inner.text for inner in in_template]
                last_comma = len(texts) - texts[::-1].index(",") if "," in texts else 0
                kernels.append([*key, in_template[last_comma:] or arguments[-1]])
    return kernels
