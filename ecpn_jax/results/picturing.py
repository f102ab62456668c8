"""A sample's pictures and figures, as the files of its folder."""

from collections.abc import Iterator

from ecpn_jax import layout
from ecpn_jax.drawing import figures, pictures
from ecpn_jax.grains.analysis import Analysis
from ecpn_jax.io.images import encode_grey_png
from ecpn_jax.results.findings import Findings


def encode_pictures(findings: Findings, analysis: Analysis) -> Iterator[tuple[str, bytes]]:
    if findings.edges is not None:
        yield layout.EDGES, encode_grey_png(findings.edges)
    origin = findings.origin
    views = pictures.draw_views(findings.labels, analysis.counted, findings.backdrop, quadrat=origin.quadrat)
    yield layout.OVERLAY, pictures.encode_overlay(pictures.flattened(views[0], origin.width_mm))
    for name, content in pictures.encode_previews(views):
        yield f"{pictures.PREVIEWS}/{name}", content
    for name, svg in figures.sample_figures(analysis.summary, analysis.plots).items():
        yield name, svg.encode(errors="replace")
