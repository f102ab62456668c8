"""A label file's findings, on its image if it has one."""

import contextlib
from dataclasses import replace
from pathlib import Path

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.calibration import read_scale
from ecpn_jax.io.files import checksum
from ecpn_jax.io.georeference import read_epsg, read_world_transform
from ecpn_jax.io.lengths import Scale
from ecpn_jax.io.masks import read_truth
from ecpn_jax.measuring.files import LabelFile, image_beside
from ecpn_jax.measuring.relations import Earlier
from ecpn_jax.results.findings import Findings
from ecpn_jax.results.reopening import drawn_findings, reopened
from ecpn_jax.samples.finding import find_samples
from ecpn_jax.samples.origin import Origin
from ecpn_jax.samples.sample import Sample
from ecpn_jax.truth import StatedKind


def new_findings(file: LabelFile, image: Sample | None, scale: Scale | None, kind: StatedKind) -> Findings:
    """Without a given scale, that in the label file's metadata comes before the image's."""
    path = file.path
    sources, is_tiff = {path.resolve(): checksum(path)}, path.suffix.lower() in (".tif", ".tiff")
    if is_tiff and scale is None and (own := read_scale(path)).pixel_size_mm:
        scale = own
    if image:
        return _on_image(path, sources, replace(image, scale=scale), kind)
    if beside := image_beside(file):
        with contextlib.suppress(EcpnError):  # nobody asked for this image, so it need not fit
            return _on_image(path, sources, replace(find_samples([beside])[0], scale=scale), kind)
    drawn = read_truth(path, kind)
    origin = Origin(name=file.name, shape=drawn.labels.shape, sources=sources)
    if is_tiff:
        origin = replace(origin, world_transform=read_world_transform(path), epsg=read_epsg(path))
    return drawn_findings(origin.with_scale(scale), drawn)


def revised_findings(
    earlier: Earlier, image: Sample | None, scale: Scale | None, kind: StatedKind
) -> Findings:
    """An image is given only to results that have no image file."""
    record = earlier.record.with_scale(scale)
    findings = reopened(record, earlier.labels, kind)
    if image is None:
        return findings
    pictured = _on_image(earlier.labels, record.sources, replace(image, scale=record.scale), kind)
    history = ("settings", "details", "corrected", "array_checksum")
    origin = replace(pictured.origin, **{name: getattr(findings.origin, name) for name in history})
    return replace(pictured, origin=origin, facts=findings.facts)


def _on_image(path: Path, sources: dict[Path, str], image: Sample, kind: StatedKind) -> Findings:
    from ecpn_jax.samples.reading import read_sample  # labels alone are measured sooner without its imports

    reading = read_sample(image)
    origin, stack = reading.origin, reading.stack
    drawn = read_truth(path, kind, shape=origin.shape, world_transform=origin.world_transform)
    findings = drawn_findings(replace(origin, sources=sources | origin.sources), drawn, stack.mask)
    return replace(findings, backdrop=stack.backdrop)
