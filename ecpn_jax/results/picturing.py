"""A sample's pictures and figures, as the files of its folder."""

from collections.abc import Iterator, Sequence

from PIL import Image

from ecpn_jax import layout
from ecpn_jax.drawing import figures, paper, pictures
from ecpn_jax.drawing.pointing import encode_grain_list
from ecpn_jax.drawing.polygons import Outlines, Polygons
from ecpn_jax.grains.analysis import Analysis
from ecpn_jax.io.images import encode_grey_png
from ecpn_jax.results.findings import Findings

_TOLERANCE_PX = 0.45


def encode_pictures(
    findings: Findings, analysis: Analysis, outlines: Outlines
) -> Iterator[tuple[str, bytes]]:
    if findings.edges is not None:
        yield layout.EDGES, encode_grey_png(findings.edges)
    origin, shape = findings.origin, findings.labels.shape
    views = _views(findings, analysis, pictures.LONGEST_SIDES_PX)
    yield layout.OVERLAY, pictures.encode_overlay(pictures.flattened(views[0], origin.width_mm))
    previews = pictures.encode_previews(views)
    tolerance_px = _TOLERANCE_PX * max(max(shape) / paper.PICTURE_PX, 1)
    polygons = Polygons.smoothed(outlines).simplified(within_px=tolerance_px)
    yield from pictures.name_previews(previews, encode_grain_list(polygons, shape, analysis))
    in_print = next(preview for preview in previews if preview.side_px <= paper.PICTURE_PX)
    scene = paper.Scene(shape, polygons, findings.mask, origin.quadrat, origin.width_mm, findings.pores)
    yield layout.FIGURE, paper.draw_figure(in_print, scene, analysis).encode()
    for name, svg in figures.sample_figures(analysis.summary, analysis.plots).items():
        yield name, svg.encode(errors="replace")
    if origin.world_transform and origin.pixel_size_mm:
        from ecpn_jax.results.size_maps import encode_size_map

        yield from encode_size_map(findings, analysis)


def draw_overlay(findings: Findings, analysis: Analysis, longest_side_px: int) -> Image.Image:
    (view,) = _views(findings, analysis, [longest_side_px])
    return pictures.flattened(view, findings.origin.width_mm)


def _views(findings: Findings, analysis: Analysis, sides_px: Sequence[int]) -> list[pictures.View]:
    return pictures.draw_views(
        findings.labels,
        analysis.counted,
        findings.backdrop,
        sides_px,
        mask=findings.mask,
        pores=findings.pores,
        quadrat=findings.origin.quadrat,
        gauge=findings.origin.gauge,
    )
