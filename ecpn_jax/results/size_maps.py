"""A sample's cells as the contents of a GeoTIFF and of its picture."""

from collections.abc import Iterator

from ecpn_jax.drawing.cell_maps import cells_figure
from ecpn_jax.grains.analysis import Analysis
from ecpn_jax.grains.cells import LEAST_GRAINS, Cells, measure_cells
from ecpn_jax.io.cell_maps import Band, encode_cell_map, north_deg
from ecpn_jax.io.grids import Grid
from ecpn_jax.layout import SIZE_MAP, SIZE_MAP_FIGURE
from ecpn_jax.results.findings import Findings


def encode_size_map(findings: Findings, analysis: Analysis) -> Iterator[tuple[str, bytes]]:
    """Of a sample that is georeferenced, and has a scale."""
    origin = findings.origin
    cells = measure_cells(analysis, origin.shape, pixel_size_mm=origin.pixel_size_mm or 1, mask=findings.mask)
    yield SIZE_MAP, size_map_tiff(cells, origin)
    yield SIZE_MAP_FIGURE, cells_figure(cells, north_deg(origin)).encode()


def size_map_tiff(cells: Cells, grid: Grid) -> bytes:
    bands = [
        Band("D50", "mm", cells.d50_mm),
        Band("D84", "mm", cells.d84_mm),
        Band("count", "grains", cells.count),
    ]
    notes = {
        "axis": cells.conventions.axis,
        "weighting": cells.weighting,
        "edge_rule": cells.conventions.edge_rule,
        "cutoff_mm": f"{cells.cutoff_mm:.7g}",
        "cell_mm": f"{cells.cell_mm:.7g}",
        "least_grains": LEAST_GRAINS,
    }
    return encode_cell_map(bands, grid, cells.cell_px, notes)
