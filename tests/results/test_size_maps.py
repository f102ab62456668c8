"""Percentiles in cells, their GeoTIFF and their picture."""

import base64
import io
import json
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import rasterio
from PIL import Image
from rasterio import Affine

from ecpn_jax import EcpnError
from ecpn_jax.drawing.cell_maps import cells_figure
from ecpn_jax.grains import Analysis, Conventions, analyse
from ecpn_jax.grains.cells import measure_cells
from ecpn_jax.grains.percentiles import weighted_percentiles
from ecpn_jax.io.cell_maps import NO_DATA, north_deg
from ecpn_jax.io.georeference import read_grid
from ecpn_jax.io.regridding import regridded
from ecpn_jax.results.size_maps import size_map_tiff

IN_UTM = Affine(0.001, 0, 500_000, 0, -0.001, 5_206_000)
PLACES = {
    "utm": ("EPSG:32632", IN_UTM, 0),
    "rotated": ("EPSG:32632", Affine(0.000866025, -0.0005, 500_000, -0.0005, -0.000866025, 5_206_000), -30),
    "feet": ("EPSG:2227", Affine(0.00328083, 0, 6_561_667, 0, -0.00328083, 2_000_000), 0),
    "degrees": ("EPSG:4326", Affine(1.1e-8, 0, 8, 0, -1.1e-8, 47), 0),
    "south up": ("EPSG:32632", Affine(0.001, 0, 500_000, 0, 0.001, 5_206_000), 180),
    "west and south": ("EPSG:2048", Affine(-0.001, 0, 0, 0, 0.001, 3_700_000), 0),
    "no crs": (None, IN_UTM, None),
}


def in_cells_of(cell_mm, analysis):
    return analysis._replace(conventions=replace(analysis.conventions, cell_mm=cell_mm))


def scattered(count, shape, weighting="area"):
    random = np.random.default_rng(0)
    size = random.lognormal(3, 0.5, count).round()
    number = (random.random(count) > 0.1) * 1.0
    table = {"x_px": random.random(count) * shape[1] - 0.5, "y_px": random.random(count) * shape[0] - 0.5}
    table |= {"b_axis_mm": size, "weight_by_number": number, "weight_by_area": number * size**2}
    return Analysis(table, {}, [], {}, [], Conventions(weighting=weighting))


def patches():
    """Four squares of 600 px: discs of 16 px and of 50 px above, and bare ground and no sample below."""
    y, x = np.mgrid[:1200, :1200]
    pitch, radius = np.where(x < 600, 24, 60), np.where(x < 600, 8, 25)
    inside = (np.hypot(y % pitch - pitch / 2, x % pitch - pitch / 2) < radius) & (y < 600)
    return (inside * (1 + y // pitch * 100 + x // pitch + 5000 * (x >= 600))).astype(np.int32), (y < 600) | (
        x < 600
    )


@pytest.mark.parametrize("weighting", ["area", "number"])
def test_each_cell_has_the_percentiles_of_its_grains(weighting):
    analysis = scattered(900, (500, 730), weighting)
    cells, table = measure_cells(in_cells_of(150, analysis), (500, 730), pixel_size_mm=2), analysis.table
    assert cells.count.shape == (7, 10) and 0 < np.isnan(cells.d50_mm).sum() < 70
    for (row, column), count in np.ndenumerate(cells.count):
        inside = ((table["y_px"] + 0.5) // 75 == row) & ((table["x_px"] + 0.5) // 75 == column)
        assert count == table["weight_by_number"][inside].sum()
        sizes = weighted_percentiles(
            table["b_axis_mm"][inside], table[f"weight_by_{weighting}"][inside], [50, 84]
        )
        found = [cells.d50_mm[row, column], cells.d84_mm[row, column]]
        np.testing.assert_allclose(found, sizes if count >= 10 else np.nan, rtol=1e-6)


def test_the_cell_holds_about_a_hundred_grains_however_much_is_bare():
    analysis = scattered(11_000, (2000, 2000))
    for shape in ((2000, 2000), (20_000, 20_000)):
        assert measure_cells(analysis, shape, pixel_size_mm=2.5).cell_mm == 500


@pytest.mark.parametrize("cell_mm", [0.5, -100, 1e6, np.nan, np.inf])
def test_an_absurd_cell_is_refused(cell_mm):
    with pytest.raises(EcpnError, match="check its unit"):
        measure_cells(in_cells_of(cell_mm, scattered(9, (900, 900))), (900, 900), pixel_size_mm=1)


def test_no_grains_make_a_map_of_zeros():
    analysis = analyse(np.zeros((90, 120), np.int32), conventions=Conventions(), pixel_size_mm=1)
    cells = measure_cells(analysis, (90, 120), pixel_size_mm=1)
    assert cells.count.tolist() == [[0]] and np.isnan(cells.d50_mm).all()
    ElementTree.fromstring(cells_figure(cells))


@pytest.mark.parametrize("place", PLACES)
def test_patches_lie_at_their_coordinates(tmp_path, place):
    crs, transform, north = PLACES[place]
    labels, mask = patches()
    with rasterio.open(tmp_path / "a.tif", "w", "GTiff", 1200, 1200, 1, crs, transform, "uint8") as file:
        file.write(mask[None].astype(np.uint8))
    grid, scale = read_grid(tmp_path / "a.tif", labels.shape)
    labels, mask = (regridded(each, grid.upright, grid.shape) for each in (labels, mask))
    size_mm = scale.pixel_size_mm
    analysis = analyse(labels, conventions=Conventions(), pixel_size_mm=size_mm, mask=mask)
    cells = measure_cells(in_cells_of(240, analysis), grid.shape, pixel_size_mm=size_mm, mask=mask)
    (tmp_path / "map.tif").write_bytes(content := size_map_tiff(cells, grid))
    assert content == size_map_tiff(cells, grid)
    points = np.transpose(
        rasterio.transform.xy(transform, [300, 300, 900, 900], [300, 840, 300, 900])
    ).tolist()
    with rasterio.open(tmp_path / "map.tif") as file:
        assert (file.descriptions, file.units) == (("D50", "D84", "count"), ("mm", "mm", "grains"))
        assert (file.crs, file.nodata, file.tags()["weighting"]) == (crs, NO_DATA, "area")
        fine, coarse, bare, off = found = np.array(list(file.sample(points)))
    squeeze = 0.1100 * 7605 / 1000 / size_mm if place == "degrees" else 1  # of a degree east, at 47 north
    assert fine == pytest.approx([16 * size_mm * squeeze] * 2 + [100], rel=0.1)
    assert coarse[:2] == pytest.approx([50 * size_mm * squeeze] * 2, rel=0.03)
    assert (bare.tolist(), off.tolist()) == ([NO_DATA, NO_DATA, 0], [NO_DATA] * 3)
    turn = north_deg(grid)
    assert turn is None if north is None else abs((turn - north + 180) % 360 - 180) < 0.1
    if shutil.which("gdallocationinfo"):
        lines = "".join(f"{x!r} {y!r}\n" for x, y in points)
        command = ["gdallocationinfo", "-valonly", "-geoloc", tmp_path / "map.tif"]
        by_gdal = subprocess.run(command, input=lines, text=True, capture_output=True, check=True).stdout
        assert list(map(float, by_gdal.split())) == pytest.approx(found.ravel())
        if place == "utm":
            info = json.loads(subprocess.check_output(["gdalinfo", "-json", tmp_path / "map.tif"]))
            assert info["geoTransform"] == pytest.approx([500_000, 0.24, 0, 5_206_000, 0, -0.24])


@pytest.mark.parametrize("shape", [(1, 1), (99, 99), (200, 200), (700, 900), (2, 9000), (9000, 2)])
def test_the_picture_is_small_even_of_noise(shape):
    noise = np.random.default_rng(0).uniform(0, 100, (3, *shape))
    cells = measure_cells(scattered(9, (90, 90)), (90, 90), pixel_size_mm=1)
    svg = cells_figure(replace(cells, d50_mm=noise[0], d84_mm=noise[1], count=noise[2]), 10.0)
    assert len(svg) < 150_000
    assert "N" in ElementTree.fromstring(svg).itertext()


def test_no_data_has_colours_of_its_own():
    sizes, count = np.array([[10, 90], [np.nan, np.nan]]), np.array([[50, 50], [0, np.nan]])
    cells = measure_cells(scattered(9, (90, 90)), (90, 90), pixel_size_mm=1)
    svg = ElementTree.fromstring(cells_figure(replace(cells, d50_mm=sizes, d84_mm=sizes, count=count)))
    png = base64.b64decode(svg.find("{*}image").get("href").partition(",")[2])
    (low, high), (few, off) = np.asarray(Image.open(io.BytesIO(png)).convert("RGB"))[::299, ::299].tolist()
    assert sum(low) < sum(high) and len(set(low)) > 1 and len(set(few)) == 1 and few < off == [255] * 3


def test_a_georeferenced_photo_has_a_map_in_its_folder_and_report(photo, segment, ecpn):
    photo("plain.png", 5)
    photo("bar.png", 12).with_suffix(".pgw").write_text("0.01\n0\n0\n-0.01\n500000\n5000000\n")
    assert "makes no map" in segment("--separate --cell 2mm", status=1)
    segment("--separate")
    assert "makes no map" in ecpn("measure out/bar --cell 2mm", status=1)
    assert "note" not in ecpn("measure out --cell 60cm")
    with rasterio.open("out/bar/size_map.tif") as written:
        assert written.res == pytest.approx((0.6, 0.6)) and written.read(3).tolist() == [[4, 4], [2, 2]]
    assert not Path("out/plain/size_map.tif").exists()
    assert Path("out/report.html").read_text("utf-8").count("Maps of D50") == 1
