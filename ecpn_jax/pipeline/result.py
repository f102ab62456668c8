"""From findings to a sample's result, which is what `ecpn_jax.segment` returns."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ecpn_jax.config import require
from ecpn_jax.grains.analysis import Analysis
from ecpn_jax.grains.conventions import Conventions
from ecpn_jax.grains.facts import grain_ids
from ecpn_jax.grains.table import Table
from ecpn_jax.pipeline.saving import place_to_save
from ecpn_jax.pipeline.storing import measure_into
from ecpn_jax.report.joining import join_results
from ecpn_jax.report.ledger import open_results
from ecpn_jax.results.analysing import analyse_findings
from ecpn_jax.results.corrections import has_own_labels
from ecpn_jax.results.findings import Findings
from ecpn_jax.results.locking import sample_lock
from ecpn_jax.results.output import sample_folder
from ecpn_jax.results.own_masks import within_own_mask
from ecpn_jax.results.picturing import draw_overlay
from ecpn_jax.results.records import amend_record, read_record
from ecpn_jax.results.summaries import describe, summary_row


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
    def pores(self) -> np.ndarray | None:
        """(H, W) bool, True on dyed epoxy; None without dye."""
        return None if self.findings.pores is None else self.findings.pores & self.mask

    @property
    def pixel_size_mm(self) -> float | None:
        """None without a scale, when sizes are in pixels."""
        return self.findings.origin.pixel_size_mm

    @property
    def scale_source(self) -> str:
        return self.findings.origin.scale_source

    def overlay(self, longest_side_px: int = 1024) -> Image.Image:
        """The outlines on the picture, as in overlay.jpg."""
        return draw_overlay(self.findings, self.analysis, longest_side_px)

    def measured_again(self) -> "Result":
        """The result of `labels` as they are now. If you changed them in place, it counts as corrected."""
        return measure(self._present_findings(), self.analysis.conventions)

    def save(self, folder: Path | str, *, name: str | None = None) -> Path:
        """Write what `ecpn segment -o FOLDER` would, of `labels` as they are now.

        Args:
          name: of the sample; by default that of its file or folder, or "array".
            Without one, results that the folder has of the same frames are replaced, whatever their name.

        Returns:
          The sample's own folder.
        """
        out, findings = Path(folder).expanduser(), self._present_findings()
        given = None if name is None else sample_folder(out, str(name))
        open_results(out)
        own, origin = place_to_save(findings.origin, out, given)
        findings = replace(findings, origin=origin)
        with sample_lock(own):
            if earlier := read_record(own):
                is_later_correction = origin.corrected and origin.has_picture_of(earlier)
                require(
                    is_later_correction or not has_own_labels(earlier),
                    f"{own}: holds corrections or checked labels; give another name, or delete that folder",
                )
                findings = within_own_mask(findings, earlier)
            record = measure_into(own, findings, self.analysis.conventions)
            if given and not earlier:
                amend_record(replace(record, sample_name=given.name, folder_name=""))
        join_results(out)
        return own

    def _present_findings(self) -> Findings:
        found = self.findings
        labels = found.labels.clip(0) * self.mask
        is_edited = not np.array_equal(grain_ids(labels), found.facts.grain_ids)
        return replace(found, origin=replace(found.origin, corrected=is_edited), labels=labels)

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
    return Result(findings, analyse_findings(findings, conventions))
