"""A sample's cells as the contents of a GeoTIFF and of its picture."""

from ecpn_jax.drawing.cell_maps import cells_figure
from ecpn_jax.grains.cells import LEAST_GRAINS, Cells
from ecpn_jax.io.cell_maps import Band, encode_cell_map, north_deg
from ecpn_jax.io.grids import Grid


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


def size_map_svg(cells: Cells, grid: Grid) -> str:
    return cells_figure(cells, north_deg(grid))
