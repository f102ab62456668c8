"""From findings to their numbers."""

from ecpn_jax.grains.analysis import Analysis, analyse
from ecpn_jax.grains.cells import shape_in_cells
from ecpn_jax.grains.conventions import Conventions
from ecpn_jax.io.grids import Grid
from ecpn_jax.results.decisions import classes_by_label
from ecpn_jax.results.findings import Findings
from ecpn_jax.results.predictions import predictions_by_label, with_named


def require_fitting_cell(grid: Grid, pixel_size_mm: float | None, conventions: Conventions) -> None:
    if conventions.cell_mm and grid.world_transform and pixel_size_mm:
        shape_in_cells(grid.shape, pixel_size_mm, conventions.cell_mm)


def analyse_findings(findings: Findings, conventions: Conventions) -> Analysis:
    origin = findings.origin
    require_fitting_cell(origin, origin.pixel_size_mm, conventions)
    classes, probabilities = with_named(
        predictions_by_label(findings.labels, findings.predictions),
        classes_by_label(findings.labels, origin.classes),
    )
    return analyse(
        findings.labels,
        conventions=conventions,
        pixel_size_mm=origin.pixel_size_mm,
        mask=findings.mask,
        facts=findings.facts,
        quadrat=origin.quadrat,
        classes=classes,
        probabilities=probabilities,
        pores=findings.pores,
        may_have_lines="method" not in origin.settings,
        alignment_residual_px=origin.alignment_residual_px,
        corrected=origin.corrected,
    )
