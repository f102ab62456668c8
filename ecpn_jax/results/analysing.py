"""From findings to their numbers."""

from ecpn_jax.grains.analysis import Analysis, analyse
from ecpn_jax.grains.conventions import Conventions
from ecpn_jax.results.decisions import classes_by_label
from ecpn_jax.results.findings import Findings


def analyse_findings(findings: Findings, conventions: Conventions) -> Analysis:
    origin = findings.origin
    return analyse(
        findings.labels,
        conventions=conventions,
        pixel_size_mm=origin.pixel_size_mm,
        mask=findings.mask,
        facts=findings.facts,
        quadrat=origin.quadrat,
        classes=classes_by_label(findings.labels, origin.classes),
        alignment_residual_px=origin.alignment_residual_px,
        corrected=origin.corrected,
    )
