"""From findings to a sample's result, which is what `ecpn_jax.segment` returns."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ecpn_jax.config import require
from ecpn_jax.drawing import pictures
from ecpn_jax.grains.analysis import Analysis, analyse
from ecpn_jax.grains.conventions import Conventions
from ecpn_jax.grains.facts import grain_ids
from ecpn_jax.grains.table import Table
from ecpn_jax.pipeline.saving import place_to_save
from ecpn_jax.report.joining import join_results
from ecpn_jax.report.ledger import open_results
from ecpn_jax.results.corrections import State, state_of
from ecpn_jax.results.decisions import classes_by_label
from ecpn_jax.results.findings import Findings
from ecpn_jax.results.output import sample_folder
from ecpn_jax.results.own_masks import within_own_mask
from ecpn_jax.results.records import amend_record, read_record
from ecpn_jax.results.summaries import describe, summary_row
from ecpn_jax.results.writing import write_folder


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The grains of one sample. It unpacks as `labels, edges, table`, and a notebook shows its overlay."""

    findings: Findings
    analysis: Analysis

    @property
    def labels(self) -> np.ndarray:
        """(H, W) int32, one number per grain and 0 for none."""
        return self.findings.labels

    @property
    def edges(self) -> np.ndarray | None:
        """(H, W) uint8 edge strength."""
        return self.findings.edges

    @property
    def table(self) -> Table:
        """The columns of grains.csv by name, ready for `pandas.DataFrame`."""
        return self.analysis.table

    @property
    def summary(self) -> dict[str, Any]:
        """The row of summary.csv, with None for an empty cell."""
        return summary_row(self.findings.origin, self.analysis.summary, self.flags)

    @property
    def flags(self) -> list[str]:
        """Reasons to check the result; docs/outputs.md explains them."""
        return self.analysis.flags

    @property
    def mask(self) -> np.ndarray:
        """(H, W) bool, True on the sample."""
        return np.ones(self.labels.shape, bool) if self.findings.mask is None else self.findings.mask

    @property
    def pixel_size_mm(self) -> float | None:
        """None without a scale, when sizes are in pixels."""
        return self.findings.origin.pixel_size_mm

    @property
    def scale_source(self) -> str:
        return self.findings.origin.scale_source

    def overlay(self, longest_side_px: int = 1024) -> Image.Image:
        """The outlines on the picture, as in overlay.jpg."""
        counted, backdrop = self.analysis.counted, self.findings.backdrop
        (view,) = pictures.draw_views(self.labels, counted, backdrop, [longest_side_px])
        return pictures.flattened(view, self.labels.shape[1], self.pixel_size_mm)

    def measured_again(self) -> "Result":
        """The result of `labels` as they are now. If you changed them in place, it counts as corrected."""
        found = self.findings
        labels = found.labels.clip(0) * self.mask
        is_edited = not np.array_equal(grain_ids(labels), found.facts.grain_ids)
        origin = replace(found.origin, corrected=is_edited)
        return measure(replace(found, origin=origin, labels=labels), self.analysis.conventions)

    def save(self, folder: Path | str, *, name: str | None = None) -> Path:
        """Write what `ecpn segment -o FOLDER` would, of `labels` as they are now.

        Args:
          name: of the sample; by default that of its file or folder, or "array".
            Without one, results that the folder has of the same frames are replaced, whatever their name.

        Returns:
          The sample's own folder.
        """
        out, result = Path(folder).expanduser(), self.measured_again()
        given = None if name is None else sample_folder(out, str(name))
        open_results(out)
        own, origin = place_to_save(result.findings.origin, out, given)
        findings = replace(result.findings, origin=origin)
        if earlier := read_record(own):
            is_later_correction = origin.corrected and origin.has_picture_of(earlier)
            require(
                is_later_correction or state_of(earlier) is State.UNTOUCHED,
                f"{own}: holds corrections; give another name, or delete that folder",
            )
            findings = within_own_mask(findings, earlier)
        is_masked_anew = findings.mask is not result.findings.mask
        analysis = (measure(findings, self.analysis.conventions) if is_masked_anew else result).analysis
        record = write_folder(own, findings, analysis)
        if given and not earlier:
            amend_record(replace(record, sample_name=given.name, folder_name=""))
        join_results(out)
        return own

    def __iter__(self) -> Iterator[Any]:
        return iter((self.labels, self.edges, self.table))

    def __getitem__(self, index: int | slice) -> Any:
        return tuple(self)[index]

    def __len__(self) -> int:
        return 3

    def __repr__(self) -> str:
        return f"<Result of {describe(self.findings.origin, self.analysis.summary, self.flags)}>"

    def _repr_png_(self) -> bytes:
        self.overlay().save(buffer := io.BytesIO(), "PNG", compress_level=1)
        return buffer.getvalue()


def measure(findings: Findings, conventions: Conventions) -> Result:
    origin = findings.origin
    analysis = analyse(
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
    return Result(findings, analysis)
