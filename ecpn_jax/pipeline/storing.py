"""From findings to a sample's folder, under the decisions that a person has made there."""

from dataclasses import replace
from pathlib import Path

from ecpn_jax.grains.conventions import Conventions
from ecpn_jax.results.analysing import analyse_findings
from ecpn_jax.results.findings import Findings
from ecpn_jax.results.locking import sample_lock
from ecpn_jax.results.pore_maps import with_own_pores
from ecpn_jax.results.predictions import read_predictions, write_predictions
from ecpn_jax.results.records import Record, read_record
from ecpn_jax.results.rulings import carry_out, rule_on_decisions
from ecpn_jax.results.writing import Pictures, require_ours, write_folder


def measure_into(
    folder: Path,
    findings: Findings,
    conventions: Conventions,
    *,
    fingerprint: str | None = None,
    drawn_in: Path | None = None,
    extinction_images: Pictures | None = None,
    revises: bool = False,
    copy_of: Record | None = None,
) -> Record:
    """Measure and write. A caller that has read a person's work must have held the sample's lock since.

    Args:
      findings: with the scale that they would have without a person's decisions.
      fingerprint, drawn_in, extinction_images, revises: see `write_folder`.
      copy_of: the results elsewhere that these come from. Their decisions, pores and predictions come along.
    """
    with sample_lock(folder):
        earlier = read_record(folder)
        require_ours(folder, findings.origin, earlier, drawn_in)
        ruling = rule_on_decisions(findings, copy_of or earlier, drawn_in)
        findings = replace(findings, origin=ruling.origin)
        if (source := copy_of or earlier) and source.fits(findings.origin):
            findings = replace(with_own_pores(findings, source), predictions=read_predictions(source.folder))
        analysis = analyse_findings(findings, conventions)

        def store_inputs() -> None:
            carry_out(ruling, folder)
            write_predictions(folder, findings.predictions)

        if earlier:
            store_inputs()
        record = write_folder(
            folder,
            findings,
            analysis,
            fingerprint=fingerprint,
            drawn_in=drawn_in,
            extinction_images=extinction_images,
            revises=revises,
        )
        if not earlier:  # a folder without a record must be empty
            store_inputs()
        return record
