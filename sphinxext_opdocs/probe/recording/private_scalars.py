"""Telling the strings and integers that may be stored from those that are private.

A *mode* is a string that chooses one of a few behaviours, such as ``bilinear``, and is stored. A
*reference* stands for something outside the call, such as a path or a pointer. It is not stored,
and its call is never replayed. Any other string is withheld, and replayed as a stand-in.
"""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Iterator

# The names of arguments and environment variables, in snake case.
_REFERENCE_NAME = re.compile(
    r"(^|_)(file(name|path)?|fname|path(name)?|dir(ectory|name)?|folder|ur[li]|addr(ess)?"
    r"|host(name)?|endpoint|socket|group(?!s)|tag|cmd|command)s?(_|$)"
)
_HANDLE_NAME = re.compile(r"(^|_)(ptrs?|pointer|addr(ess)?|handle|fd|pid|port|comm)$")
_SECRET_NAME = re.compile(
    r"(^|_)(secret|pass(word|wd|phrase)?|credential|auth|cookie|user(name)?|e?mail|login)s?(_|$)"
    r"|(^|_)((api)?key|token|salt|pin|licen[cs]e|session|account|author|owner)s?(_id)?$"
)

_REFERENCE_TEXT = re.compile(
    r"[/\\@]"  # a path, a URL or a mail address
    r"|^~|^\.\.?$"  # the home, current or parent folder
    r"|(?<!^torch)(?<!\.)\.[A-Za-z]"  # `results.txt`, but neither `torch.float16` nor `...ij`
    r"|\d\.\d+\.\d"  # an IP address
)
#: Where 64-bit systems put a process's heap and its mapped memory.
_POINTERS = range(0x5000_0000_0000, 1 << 48)

#: One word of a mode. A random token mixes cases and digits more freely than any of these.
_WORD = re.compile(
    r"([a-z]{0,16}\d{1,3}(?!\d)){0,2}[a-z]{0,16}"  # bilinear, int4, e4m3fnuz
    r"|([A-Z]{0,12}\d{1,3}(?!\d)){0,2}[A-Z]{0,12}"  # NCHW, Q4
    r"|[A-Z]?[a-z]{2,12}([A-Z][a-z]{1,12}){0,3}[A-Z]{0,3}(\d{1,3}[dD]?)?"  # RoundToEven, Conv2d
    r"|[A-Z]{1,2}[a-z]{1,8}[A-Z]{0,2}\d{0,2}"  # ReLU, SiLU
)
_BETWEEN_WORDS = re.compile(r"[_:.+-]")
_BETWEEN_AXES = re.compile(r"->|\.\.\.|[ ,()_]")
_LONGEST_MODE = 40
_LONGEST_EQUATION = 100
#: A shorter value of a variable would be found inside too many other words.
_SHORTEST_SECRET = 6
#: The password in ``scheme://user:password@host``.
_URL_PASSWORD = re.compile(r"://[^/:@]*:([^/@]+)@")
#: Some variable has one of these values on many machines, and none is a secret.
_COMMON_SETTING = re.compile(r"(?i).{0,3}|auto|cuda|default|(dis|en)abled|false|none|true")


def is_reference(name: str, value: object) -> bool:
    """Whether the value stands for something outside the call, which replaying it would touch."""
    if isinstance(value, str) and value:
        return names_a_place(name) or bool(_REFERENCE_TEXT.search(value))
    if type(value) is int and value > 0:
        return names_a_handle(name) or value in _POINTERS
    return False


def names_a_place(name: str) -> bool:
    """Whether a string with this name would be a path, a host, a command or a process group."""
    return bool(_REFERENCE_NAME.search(_snake_case(name)))


def names_a_handle(name: str) -> bool:
    """Whether an integer with this name would be a pointer, a descriptor or a process."""
    return bool(_HANDLE_NAME.search(_snake_case(name)))


def is_mode(name: str, text: str) -> bool:
    """Whether *text* is spelled like one of a few fixed choices, and nothing marks it as secret."""
    if not text:
        return True
    is_secret = _SECRET_NAME.search(_snake_case(name)) or _is_from_environment(text)
    return not is_secret and (_is_identifier(text) or _is_equation(text))


class Redactor:
    """Takes the environment's secrets and the home folder out of texts that will be published."""

    def __init__(self) -> None:
        self._secrets = list(_environment_secrets())
        self._home = os.path.expanduser("~").rstrip("/")

    def redact(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "...")
        if self._home and self._home in text:
            # Only as a whole path: /home/al is part of neither /home/alice nor /mnt/home/al.
            return re.sub(rf"(?<![\w/]){re.escape(self._home)}(?![\w.-])", "~", text)
        return text


def _is_identifier(text: str) -> bool:
    words = _BETWEEN_WORDS.split(text)
    return len(text) <= _LONGEST_MODE and all(map(_WORD.fullmatch, words))


def _is_equation(text: str) -> bool:
    """Whether *text* is an equation for einsum or einops, such as ``ij,jk->ik``."""
    axes = _BETWEEN_AXES.split(text)
    # The less it looks like an equation, the shorter its words must be, or a sentence would pass.
    if "->" in text:
        longest_axis = 12
    elif "," in text:
        longest_axis = 5
    else:
        longest_axis = 2
    are_names = all(re.fullmatch(r"[A-Za-z]*\d{0,3}", axis) for axis in axes)
    return len(text) <= _LONGEST_EQUATION and are_names and max(map(len, axes)) <= longest_axis


def _is_from_environment(text: str) -> bool:
    if text in os.environ.values() and not _COMMON_SETTING.fullmatch(text):
        return True
    return any(secret in text for secret in _environment_secrets())


def _environment_secrets() -> Iterator[str]:
    for name, value in os.environ.items():
        yield from _secrets_in(name, value)


@functools.cache
def _secrets_in(variable: str, value: str) -> list[str]:
    """The value of a variable that is named like a secret, and the password in any URL."""
    found = _URL_PASSWORD.findall(value)
    # `USER` is often a plain word such as "runner", which is also part of modes and messages.
    if _SECRET_NAME.search(variable.lower()) and "user" not in variable.lower():
        found.append(value)
    long_enough = (secret for secret in found if len(secret) >= _SHORTEST_SECRET)
    return [secret for secret in long_enough if not _COMMON_SETTING.fullmatch(secret)]


def _snake_case(name: str) -> str:
    """*name* with underscores between its words. A key of a ``Dict`` may have other signs there."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", name).lower()
