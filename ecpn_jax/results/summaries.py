"""A sample in one row, and in one line."""

from typing import Any

from ecpn_jax.results.records import Record
from ecpn_jax.samples.origin import READ_AS, Origin
from ecpn_jax.samples.sites import site_of
from ecpn_jax.scale import plain_source


def summary_row(origin: Origin, summary: dict[str, Any], flags: list[str]) -> dict[str, Any]:
    """A sample's row of summary.csv."""
    site = site_of(origin, origin.name)
    return {
        "sample": origin.name,
        **summary,
        "flags": "; ".join(flags),
        "pixel_size_mm": origin.pixel_size_mm,
        "scale_source": plain_source(origin.scale_source),
        "alignment_residual_px": origin.alignment_residual_px,
        "method": origin.settings.get("method"),
        "corrected": origin.corrected,
        "checked": origin.checked,
        "group": origin.group or (site.name if site else None),
    }


def record_row(record: Record) -> dict[str, Any]:
    return summary_row(record, record.summary, record.summary["flags"])


def describe(origin: Origin, summary: dict[str, Any], flags: list[str]) -> str:
    count, unit, weighting = (summary[key] for key in ("grains", "unit", "weighting"))
    parts = [f"{count} grain{'s' * (count != 1)}{', as you corrected them' * origin.corrected}"]
    if origin.checked:
        parts.append("checked")
    if READ_AS in origin.details:
        parts.append(f"read as {origin.details[READ_AS]}")
    if d50 := summary[f"d50_{weighting}_{unit}"]:
        parts.append(f"D50 {float(f'{d50:.3g}'):g} {unit} by {weighting}")
    if origin.gauge and origin.scale:
        parts.append(origin.scale.in_words())
    elif origin.has_imprints:
        parts.append("a bar or lettering left out")
    if origin.alignment_residual_px is not None:
        parts.append(f"frames aligned to {origin.alignment_residual_px:.2f} px")
    return f"{origin.name}: {'; '.join([*parts, *flags])}"
