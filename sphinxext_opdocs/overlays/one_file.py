"""The claims of one file, matched with the overloads that they are about."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sphinxext_opdocs.model import Amendment, Availability, Location, Problem, dtypes
from sphinxext_opdocs.overlays.overlay_file import OverlayFile, SupportClaim
from sphinxext_opdocs.overlays.row_names import OverloadKey, RowNames
from sphinxext_opdocs.overlays.tables import files
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.files import read_text


@dataclass(frozen=True)
class Match:
    claim: SupportClaim
    #: Empty if the claim names nothing in the source.
    keys: tuple[OverloadKey, ...]


def read(file: OverlayFile, names: RowNames, version: str) -> tuple[list[Match], list[Problem]]:
    """Return the claims of a table or a YAML file, and what could not be used of it."""
    if file.is_yaml:
        claims, problems = _read_yaml(file, names, version)
    else:
        claims, problems = files.read(file, names.is_operator)
    match = names.match_backend_row if file.is_backend_list else names.match_table_row
    return [Match(_with_dtypes(claim, file), tuple(match(claim))) for claim in claims], problems


def _read_yaml(
    file: OverlayFile, names: RowNames, version: str
) -> tuple[list[SupportClaim], list[Problem]]:
    from sphinxext_opdocs.overlays import dialects
    from sphinxext_opdocs.support import yaml_text

    place = Location(str(file.path))
    document, _repeated_keys = yaml_text.parse(read_text(file.path), place)
    claims = dialects.read(document, file, version)
    if not (claims[0].availability.device if claims else file.device):
        message = "the file names no device. Give it as {'path': ..., 'device': ...}."
        raise OpdocsError(message, place)
    if claims:
        # Ascend's file also has entries whose kernels are for other versions of torch.
        return [claim for claim in claims if claim.availability.status], []
    claims, problems = files.read_keyed(document, file, names.is_operator)
    if not claims:
        raise OpdocsError(
            "this lists no operators of the source, neither as its keys nor as torchgen's, "
            "ExecuTorch's or Ascend's files do. Correct 'availability'.",
            place,
        )
    return claims, problems


def _with_dtypes(claim: SupportClaim, file: OverlayFile) -> SupportClaim:
    """Add the dtypes that the settings give for a kernel whose row has none."""
    row = claim.availability
    if not file.dtypes or row.answered or row.status != "native":
        return claim
    amendment = Amendment("stated", "the project's settings", file.dtypes)
    row = replace(row, supported=file.dtypes, amendments=(amendment,))
    return replace(claim, availability=row)


def combined_rows(matches: list[Match]) -> list[tuple[tuple[OverloadKey, ...], Availability]]:
    """Return one row for all claims about the same overloads and device, the broadest first.

    So a row for one overload refines the row for the whole operator wherever it stands in the file.
    """
    groups: dict[tuple[tuple[OverloadKey, ...], str], list[SupportClaim]] = {}
    for match in sorted(matches, key=lambda match: len(match.keys), reverse=True):
        if match.keys:
            device = match.claim.availability.device
            groups.setdefault((match.keys, device), []).append(match.claim)
    return [(keys, combined(claims)) for (keys, _), claims in groups.items()]


def for_version(row: Availability, key: OverloadKey, keys: Sequence[OverloadKey]) -> Availability:
    """*row*, or that it is unsupported if *key* is a version of ONNX outside the row's opsets."""
    if not key[1].isdecimal():
        return row
    version = int(key[1])
    later = (int(name) for _, name in keys if name.isdecimal() and int(name) > version)
    if 0 < row.newest_opset < version or any(one <= row.oldest_opset for one in later):
        return replace(row, status="unsupported", supported=(), suspect=(), amendments=())
    return row


def combined(claims: list[SupportClaim]) -> Availability:
    """One row with the words of all *claims*. What they disagree on is unknown."""
    rows = [claim.availability for claim in claims]
    if len(rows) == 1:
        return rows[0]
    answered = {dtype for row in rows for dtype in row.answered}
    disputed = {d for d in answered if len({row.answer(d) for row in rows} - {"unknown"}) > 1}
    statuses = {row.status for row in rows} - {""}
    notes = [row.note for row in rows]
    if disputed or len(statuses) > 1:
        lines = " and ".join(str(claim.location.line) for claim in claims)
        subject = dtypes.in_brief(disputed) or "whether it runs"
        notes.append(f"Lines {lines} disagree on {subject}.")

    def agreed(answer: str) -> tuple[str, ...]:
        given = (d for row in rows for d in row.answered if row.answer(d) == answer)
        return dtypes.ordered(set(given) - disputed)

    return replace(
        rows[-1],
        supported=agreed("yes"),
        unsupported=agreed("no"),
        suspect=agreed("suspect"),
        status=statuses.pop() if len(statuses) == 1 else "",
        note=" ".join(dict.fromkeys(filter(None, notes))),
        constraints="; ".join(dict.fromkeys(row.constraints for row in rows if row.constraints)),
    )


def refuse_contradictions(matches: list[Match]) -> None:
    """For the user's own table. In a vendor's, ``torch.add`` and ``Tensor.add`` may well differ."""
    first_claims: dict[object, SupportClaim] = {}
    for match in (match for match in matches if match.keys):
        claim = match.claim
        row = claim.availability
        for dtype in row.answered:
            first = first_claims.setdefault((match.keys, row.device, dtype), claim)
            if first.availability.answer(dtype) != row.answer(dtype):
                raise OpdocsError(
                    f"line {first.location.line} says the opposite of {dtype} for "
                    f"{claim.name} on {row.device}. Keep one of the two.",
                    claim.location,
                )
