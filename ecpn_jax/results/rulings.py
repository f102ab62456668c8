"""Which of a person's decisions still stand when a sample is written again."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ecpn_jax.layout import REVIEW
from ecpn_jax.results.decisions import Decisions, decided, read_decisions, undecided, write_decisions
from ecpn_jax.results.findings import Findings
from ecpn_jax.results.keeping import set_aside
from ecpn_jax.results.namings import with_naming
from ecpn_jax.results.notes import note
from ecpn_jax.results.records import Record
from ecpn_jax.samples.origin import Origin
from ecpn_jax.scale import Clue, Scale


class Ruling(NamedTuple):
    """The decisions that stand, and the origin under them.

    Attributes:
      made_in: the folder that they come from; None if it has none that are about this picture.
      notes: on those that lapse, and on a given scale that is not used.
    """

    origin: Origin
    decisions: Decisions
    made_in: Path | None
    notes: list[str]


def rule_on_decisions(findings: Findings, earlier: Record | None, drawn_in: Path | None) -> Ruling:
    """This writes nothing. `drawn_in` is the file that the labels were read from."""
    ruling = _on_earlier_decisions(findings, earlier, drawn_in)
    if findings.naming is None:
        return ruling
    decisions = with_naming(ruling.decisions, findings.naming, findings.labels)
    return ruling._replace(origin=decided(ruling.origin, decisions), decisions=decisions)


def _on_earlier_decisions(findings: Findings, earlier: Record | None, drawn_in: Path | None) -> Ruling:
    origin = findings.origin
    if earlier is None or not earlier.fits(origin):
        is_reviewed = earlier is not None and (earlier.folder / REVIEW).exists()
        return Ruling(
            undecided(origin), Decisions(), None, ["is not used, as the picture has changed"] * is_reviewed
        )
    decisions, notes = read_decisions(earlier.folder), []
    keeps_labels = origin.corrected or (drawn_in is not None and drawn_in.resolve().parent == earlier.folder)
    if decisions.checked and not keeps_labels:
        decisions = replace(decisions, checked=False)
        notes.append("the sample is no longer checked, as it has new labels")
    given = origin.scale if findings.is_scale_given else None
    replaced_mm = undecided(earlier).pixel_size_mm
    if given and decisions.scale:
        if given.pixel_size_mm in (replaced_mm, earlier.overruled_mm):
            notes.append(_overruling(decisions, given))
        else:
            notes.append(f"{_scale_in_words(decisions)} is dropped, for {given.in_words()}")
            decisions = replace(decisions, pixel_size_mm=None, quadrat=None)
    overruled_mm = given.pixel_size_mm if given else earlier.overruled_mm or replaced_mm
    origin = decided(replace(origin, overruled_mm=overruled_mm), decisions)
    return Ruling(origin, decisions, earlier.folder, notes)


def carry_out(ruling: Ruling, folder: Path) -> None:
    """Make review.json say what stands. One that was about something else is kept under another name."""
    path = folder / REVIEW
    for message in ruling.notes:
        note(path, message)
    if read_decisions(folder) != ruling.decisions:
        if path.exists() and ruling.made_in != folder.resolve():
            set_aside(path)
        write_decisions(folder, ruling.decisions)


def explain_overruling(record: Record, given: Scale | Clue | None) -> None:
    """For a sample that is up to date."""
    overruled = record.replaced_scale if isinstance(given, Clue) else given
    if record.replaced_scale and overruled and overruled.pixel_size_mm:
        note(record.folder / REVIEW, _overruling(read_decisions(record.folder), overruled))


def has_own_scale(earlier: Record | None, origin: Origin) -> bool:
    """Whether a person has set one for this picture, so that none need be found in it."""
    return earlier is not None and earlier.fits(origin) and read_decisions(earlier.folder).scale is not None


def _overruling(decisions: Decisions, given: Scale) -> str:
    return f"{_scale_in_words(decisions)} is used, not {given.in_words()}; `ecpn review` can remove it"


def _scale_in_words(decisions: Decisions) -> str:
    if quadrat := decisions.quadrat:
        corners = ", ".join(f"({x:g}, {y:g})" for x, y in quadrat.corners)
        return f"your quadrat of {quadrat.width_mm:g} by {quadrat.height_mm:g} mm at {corners}"
    return f"your scale of {decisions.pixel_size_mm:g} mm a pixel"
