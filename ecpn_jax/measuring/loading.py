"""A label file's findings, on its image if it has one."""

import contextlib
from dataclasses import replace
from pathlib import Path

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.calibration import read_scale
from ecpn_jax.io.files import remembered_checksum
from ecpn_jax.io.georeference import read_grid
from ecpn_jax.io.grids import Grid
from ecpn_jax.io.images import list_parts
from ecpn_jax.io.masks import is_drawing, read_truth
from ecpn_jax.measuring.files import LabelFile, image_beside
from ecpn_jax.measuring.relations import Earlier, labels_checksum
from ecpn_jax.results.findings import Findings
from ecpn_jax.results.own_masks import own_mask_file
from ecpn_jax.results.pore_maps import with_found_pores
from ecpn_jax.results.reopening import drawn_findings, reopened
from ecpn_jax.samples.finding import find_samples
from ecpn_jax.samples.origin import Origin
from ecpn_jax.samples.sample import Sample
from ecpn_jax.scale import Clue, Scale
from ecpn_jax.truth import StatedKind


def new_findings(
    file: LabelFile, image: Sample | None, scale: Scale | Clue | None, kind: StatedKind
) -> Findings:
    """Without a given scale, that in the label file's metadata comes before the image's."""
    path = file.path
    sources, (grid, stated) = (
        {path.resolve(): remembered_checksum(path)},
        _stated_by(path, wants_scale=scale is None),
    )
    scale = scale or (stated if stated.pixel_size_mm else None)
    if image:
        return _on_image(file, sources, _placed(image, scale, grid), kind)
    beside = image_beside(file)
    if isinstance(scale, Clue):
        if beside is None:
            raise EcpnError(f"{path}: the {scale.source} needs the picture; give it with --image")
        return _on_image(file, sources, _placed(find_samples([beside])[0], scale, grid), kind)
    if beside:
        with contextlib.suppress(EcpnError):  # nobody asked for this image, so it need not fit
            return _on_image(file, sources, _placed(find_samples([beside])[0], scale, grid), kind)
    drawn = read_truth(path, kind, grid, image=file.entry)
    origin = Origin(
        name=file.name,
        shape=drawn.labels.shape,
        sources=sources,
        labels_checksum=labels_checksum(drawn.labels),
    )
    return drawn_findings((origin.on_grid(grid) if grid else origin).with_scale(scale), path, drawn)


def revised_findings(
    earlier: Earlier, image: Sample | None, scale: Scale | None, kind: StatedKind
) -> Findings:
    """An image is given only to results that have no image file."""
    record = earlier.record.with_scale(scale)
    findings = reopened(record, earlier.labels, kind)
    if image is None:
        return findings
    if own_mask := own_mask_file(earlier.record):
        image = replace(image, mask=own_mask, mask_is_final=True)
    pictured = _on_image(
        LabelFile(record.name, earlier.labels), record.sources, replace(image, scale=record.scale), kind
    )
    history = ("settings", "details", "corrected", "array_checksum", "labels_checksum", "group")
    origin = replace(pictured.origin, **{name: getattr(findings.origin, name) for name in history})
    return replace(pictured, origin=origin, facts=findings.facts, drawn_checksum=findings.drawn_checksum)


def _stated_by(path: Path, *, wants_scale: bool) -> tuple[Grid | None, Scale]:
    """A label image's own grid and scale."""
    if is_drawing(path) or path.suffix.lower() == ".npy":
        return None, Scale()
    grid, on_ground = read_grid(path, list_parts(path)[0].shape)
    return grid, read_scale(path) if wants_scale and not on_ground.pixel_size_mm else on_ground


def _placed(image: Sample, scale: Scale | Clue | None, grid: Grid | None) -> Sample:
    """Labels that are a map put their image on it too."""
    if grid and grid.world_transform and image.frames and grid.upright.shape == image.frames[0].part.shape:
        image = replace(image, grid=grid)
    return replace(image, scale=scale)


def _on_image(file: LabelFile, sources: dict[Path, str], image: Sample, kind: StatedKind) -> Findings:
    from ecpn_jax.samples.reading import read_sample  # labels alone are measured sooner without its imports

    reading = read_sample(image, imprints=False)
    origin, stack = reading.origin, reading.stack
    drawn = read_truth(file.path, kind, origin, stack.frames[0], image=file.entry)
    origin = replace(origin, sources=sources | origin.sources, labels_checksum=labels_checksum(drawn.labels))
    findings = drawn_findings(origin, file.path, drawn, stack.mask)
    return with_found_pores(replace(findings, backdrop=stack.backdrop), stack)
