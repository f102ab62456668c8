"""The package's two entry points for one sample."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ecpn_jax.errors import EcpnError
from ecpn_jax.extinction import max_image
from ecpn_jax.grains.conventions import Conventions
from ecpn_jax.pipeline.result import Result, measure
from ecpn_jax.pipeline.segmenting import find_grains
from ecpn_jax.roles import Angles, Role, parse_roles
from ecpn_jax.samples.finding import survey
from ecpn_jax.samples.reading import ARRAY_NAME, Reading, read_arrays, read_sample, read_stack
from ecpn_jax.samples.scales import PixelSizes
from ecpn_jax.samples.sites import group_to_record
from ecpn_jax.segmenters.method import Method
from ecpn_jax.stack import Stack

if TYPE_CHECKING:
    from ecpn_jax.inference.maps import Maps

Source = str | Path | ArrayLike | Stack


def segment(
    source: Source,
    *,
    method: str = "ecpn",
    weights: str | Path | None = None,
    pixel_size: str | Path | None = None,
    grain_size: str | float | None = None,
    angles: Angles | None = None,
    mask: str | Path | ArrayLike | None = None,
    align: bool = True,
    settings: Mapping[str, Any] | None = None,
    conventions: Conventions | None = None,
) -> Result:
    """Find and measure the grains of one sample, as `ecpn segment` does, without writing anything.

    Args:
      source: one sample's file or folder; a photo as an (H, W), (H, W, 3) or (H, W, 4) array;
        a sequence of frames, as arrays or paths, with `angles`; or a `Stack` that is aligned already.
      method: "ecpn", "gl-slic" or "ncut".
      weights: a weights file or a training run's folder, in place of the shipped weights.
      pixel_size: such as "0.39mm", "0.2mm/266px", "bar:200um", "ruler:1cm" or "height:1.5m", or a table of
        these. Without it or metadata, sizes are in pixels.
      grain_size: the typical grain diameter, in pixels or as a length. It is found if not given.
      angles: what each frame is, where names do not say: `["ppl", 0, 30, 60]`.
      mask: an image or array that is black, transparent or False over what to leave out.
      align: False takes the frames as they lie.
      settings: other fields of the method's `Settings`.
      conventions: the axis, cut-off, edge rule and weighting of the statistics.

    Raises:
      EcpnError: naming the file or argument, and the cause.
    """
    chosen, conventions = Method(method, weights, grain_size, settings or {}), conventions or Conventions()
    reading, is_scale_given = _read(source, pixel_size, angles, mask, align)
    conventions.cutoff(reading.origin.pixel_size_mm)  # refuses millimetres without a scale
    found = replace(find_grains(reading, chosen), is_scale_given=is_scale_given)
    # One picture of its own, since the caller may keep many results, and use its arrays again.
    return measure(replace(found, backdrop=[max_image(found.backdrop)]), conventions)


def predict_maps(
    source: Source,
    *,
    weights: str | Path | None = None,
    pixel_size: str | Path | None = None,
    grain_size: str | float | None = None,
    angles: Angles | None = None,
    mask: str | Path | ArrayLike | None = None,
    align: bool = True,
    settings: Mapping[str, Any] | None = None,
) -> "Maps":
    """The network's float maps of a sample, from which `segment` finds its grains."""
    from ecpn_jax.segmenters.ecpn import EcpnSegmenter

    method = Method("ecpn", weights, grain_size, settings or {})
    reading, _ = _read(source, pixel_size, angles, mask, align)
    segmenter = method.segmenter(reading.origin.pixel_size_mm)
    assert isinstance(segmenter, EcpnSegmenter)
    return segmenter.maps(reading.stack)


def _read(
    source: Any,
    pixel_size: str | Path | None,
    angles: Angles | None,
    mask: str | Path | ArrayLike | None,
    align: bool,
) -> tuple[Reading, bool]:
    """With whether a scale was given, which a table of groups does not."""
    sizes = PixelSizes.parse(pixel_size)
    keep = None if mask is None else Path(mask) if isinstance(mask, str | Path) else np.asarray(mask)
    items = list(source) if isinstance(source, list | tuple) else [source]
    if items and all(isinstance(item, str | Path) for item in items):
        sample, *others = survey(items, angles_deg=angles, align=align).samples
        if others:
            raise EcpnError(f"{items[0]}: {1 + len(others)} samples found; call segment once for each")
        scale = sizes.scale_of(sample.name, sample.files)
        group = group_to_record(sample, sizes.group_of(sample.name, sample.files))
        return read_sample(replace(sample, scale=scale, group=group, mask=keep, align=align)), bool(scale)
    scale = sizes.scale_of(ARRAY_NAME)
    if isinstance(source, Stack):
        return read_stack(source, scale=scale, mask=keep), bool(scale)
    roles = [Role()] if angles is None else parse_roles(angles)
    frames = [np.asarray(item) for item in items]
    if len(frames) == 1 and (frames[0].ndim == 4 or (frames[0].ndim == 3 and len(roles) > 1)):
        frames = list(frames[0])
    return read_arrays(frames, roles, scale=scale, mask=keep, align=align), bool(scale)
