"""Which other overloads a kernel serves, by the rules of torchgen and of export."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from sphinxext_opdocs.model import Operator, Overload

#: An overload with its operator.
Form = tuple[Operator, Overload]
#: What ATen puts before a composite's name for the overload that does its work.
_KERNEL_PREFIXES = ("_", "native_")
_COPY_SUFFIX = "_copy"


class RelatedForms:
    """The relations between the overloads of one library."""

    def __init__(self, operators: Mapping[str, Operator]) -> None:
        self._operators = operators

    def named(self, full_name: str) -> Form | None:
        """The overload ``name.overload``, if the library has it."""
        name, _, overload_name = full_name.partition(".")
        return next((form for form in self._forms(name) if form[1].name == overload_name), None)

    def by_torchgen(self, operator: Operator, overload: Overload) -> Iterator[Form]:
        """The forms that torchgen sends the overload's calls to, if it has no kernel itself.

        Those are the functional form for an ``out=`` or in-place one, and the ``out=`` form for a
        structured one.
        """
        if functional := operator.functional_sibling(overload):
            yield operator, functional
        suffix = operator.conventions.in_place_suffix
        if suffix and operator.name.endswith(suffix) and not operator.stands_alone:
            yield from self._alike(operator.name.removesuffix(suffix), overload)
        if delegate := self.named(overload.delegate):
            yield delegate

    def out_forms(self, operator: Operator, overload: Overload) -> Iterator[Form]:
        for other in operator.overloads:
            functional = operator.functional_sibling(other)
            if functional and functional.name == overload.name:
                yield operator, other

    def by_export(self, operator: Operator, overload: Overload) -> Iterator[Form]:
        """The forms under which a list for exported programs may have the overload.

        Export turns ``permute`` into ``permute_copy`` and ``softmax`` into ``_softmax``.
        """
        name = operator.name
        if "view_copy" in overload.tags:
            yield from self._alike(name.removesuffix(_COPY_SUFFIX), overload)
        for form in self._alike(name + _COPY_SUFFIX, overload):
            if "view_copy" in form[1].tags:
                yield form
        for prefix in _KERNEL_PREFIXES:
            if name.startswith(prefix):
                for form in self._forms(name.removeprefix(prefix)):
                    if (name, overload.name) in map(_key, self.kernels_behind(*form)):
                        yield form

    def kernels_behind(self, operator: Operator, overload: Overload) -> Iterator[Form]:
        """For a composite such as ``softmax``, the overload that does its work: ``_softmax``."""
        if not is_lowered_by_export(overload):
            return
        for prefix in _KERNEL_PREFIXES:
            for form in self._forms(prefix + operator.name):
                kernel = form[1]
                if "core" in kernel.tags and _tensor_count(kernel) == _tensor_count(overload):
                    yield form

    def _forms(self, name: str) -> list[Form]:
        operator = self._operators.get(name)
        return [(operator, overload) for overload in operator.overloads] if operator else []

    def _alike(self, name: str, overload: Overload) -> Iterator[Form]:
        """The overloads of the operator *name* that take the same arguments as *overload*."""
        return (form for form in self._forms(name) if _types(form[1]) == _types(overload))


def is_lowered_by_export(overload: Overload) -> bool:
    """Whether every device and export compute it by calling other operators."""
    return "CompositeImplicitAutograd" in overload.backends


def is_composite(overload: Overload) -> bool:
    """Whether *overload* has a kernel for all devices.

    That of a structured overload does not count. It only calls the same operator's ``out=`` form,
    which still needs a kernel on the device.
    """
    keys = [key for key in overload.backends if key.startswith("Composite")]
    if "CPU" in overload.backends or overload.delegate:
        keys = [key for key in keys if "NonFunctional" not in key]
    return bool(keys)


def _key(form: Form) -> tuple[str, str]:
    return form[0].name, form[1].name


def _types(overload: Overload) -> list[tuple[str, bool]]:
    return [(argument.type, argument.is_out) for argument in overload.arguments]


def _tensor_count(overload: Overload) -> int:
    return sum(argument.parsed_type.holds_tensors for argument in overload.arguments)
