"""Orthophotos: their scale on the ground, and outlines that a GIS lays on them."""

import csv
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pyogrio.raw
import pytest
import rasterio
import shapely
import tifffile
from PIL import Image
from pyproj import CRS, Transformer
from rasterio.warp import Resampling, calculate_default_transform, reproject

import ecpn_jax
from ecpn_jax import EcpnError
from ecpn_jax.io.georeference import read_grid
from ecpn_jax.io.masks import read_labels
from ecpn_jax.measuring.files import find_label_files
from ecpn_jax.measuring.request import Request
from ecpn_jax.measuring.running import measure_files
from ecpn_jax.results.records import read_record
from ecpn_jax.results.reopening import sample_of
from ecpn_jax.samples.reading import read_sample
from ecpn_jax.scale import Scale

UTM, AT_47_NORTH = "EPSG:32632", rasterio.Affine(0.001, 0, 420_000, 0, -0.001, 5_206_000)
NO_CODE = "+proj=tmerc +lat_0=47 +lon_0=8 +k=1 +x_0=100 +y_0=200 +ellps=GRS80 +units=m"
Y, X = np.mgrid[:180, :240]
DISCS = (np.hypot(Y % 60 - 29.5, X % 60 - 29.5) < 20) * (Y // 60 * 4 + X // 60 + 1)
PHOTO = np.where(DISCS[..., None], (220, 200, 180), (60, 70, 80)).astype(np.uint8)

needs_gdal = pytest.mark.skipif(not shutil.which("ogr2ogr"), reason="GDAL's programs are not installed")


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch, stand_in):
    monkeypatch.chdir(tmp_path)


def save_map(path, values=PHOTO, crs=UTM, transform=AT_47_NORTH, driver="GTiff", **options):
    bands = np.moveaxis(np.atleast_3d(values), -1, 0)
    count, height, width = bands.shape
    with rasterio.open(
        path, "w", driver, width, height, count, crs, transform, bands.dtype, **options
    ) as file:
        file.write(bands)
    return Path(path)


def save_warped(path, crs, values=PHOTO, resampling=Resampling.bilinear):
    """The 1 mm photo at 47 degrees north, as another coordinate system has it."""
    transform, width, height = calculate_default_transform(
        UTM, crs, 240, 180, *rasterio.transform.array_bounds(180, 240, AT_47_NORTH)
    )
    bands = np.moveaxis(np.atleast_3d(values), -1, 0)
    warped = np.zeros((len(bands), height, width), values.dtype)
    source = {"src_transform": AT_47_NORTH, "src_crs": UTM}
    reproject(bands, warped, **source, dst_transform=transform, dst_crs=crs, resampling=resampling)
    return save_map(path, np.moveaxis(warped, 0, -1), crs, transform)


def measure(path, **request):
    (outcome,) = measure_files(find_label_files([Path(path)]), Path("out"), Request(**request))
    if outcome.error:
        raise EcpnError(outcome.error)
    return outcome.record


def run(command):
    return subprocess.run(command.split(), check=True, capture_output=True, text=True).stdout


@pytest.mark.parametrize(
    "crs",
    [
        UTM,
        "EPSG:3395",
        "EPSG:3857",
        "ESRI:102100",
        "EPSG:900913",
        "EPSG:4326",
        "EPSG:4807",
        "ESRI:54008",
        NO_CODE,
    ],
)
def test_discs_keep_their_size_and_shape_in_any_coordinate_system(crs):
    table = ecpn_jax.segment(save_warped("a.tif", crs)).table
    assert table["equivalent_diameter_mm"] == pytest.approx([40] * 12, rel=0.02)
    assert table["aspect_ratio"].max() < 1.03


@pytest.mark.parametrize(
    ("crs", "corner", "unit_mm", "options"),
    [
        ("EPSG:2056+5728", (2_600_000, 1_200_000), 1000, {"geotiff_version": "1.1"}),
        ("EPSG:27700+5701", (400_000, 300_000), 1000, {}),
        ("EPSG:2227", (6_000_000, 2_000_000), 304.8006, {"geotiff_version": "1.1"}),
        ('LOCAL_CS["site",UNIT["metre",1]]', (0, 3), 1000, {}),
    ],
)
def test_survey_grids_give_their_own_scale(crs, corner, unit_mm, options):
    transform = rasterio.Affine(0.002, 0, corner[0], 0, -0.002, corner[1])
    _, scale = read_grid(save_map("a.tif", PHOTO, crs, transform, **options), DISCS.shape)
    assert scale == Scale(pytest.approx(0.002 * unit_mm), "GeoTIFF metadata")


@pytest.mark.parametrize(("image", "world"), [("a.jpg", "a.jgw"), ("a.PNG", "a.PGW"), ("a.tif", "a.wld")])
def test_a_world_file_places_a_photo(image, world):
    Image.fromarray(PHOTO).save(image)
    Path(world).write_text("0.002\n0\n0\n-0.002\n1000000.001\n8399737.999\n")
    grid, scale = read_grid(Path(image), DISCS.shape)
    assert grid.world_transform == pytest.approx((0.002, 0, 1e6, 0, -0.002, 8_399_738), abs=1e-6)
    assert scale.pixel_size_mm == 2 and "without a coordinate system" in scale.source
    Path("a.prj").write_text(CRS(3857).to_wkt("WKT1_ESRI"))  # whose metres are half as long at 60 degrees
    assert read_grid(Path(image), DISCS.shape)[1] == Scale(pytest.approx(1, rel=0.003), "world file")


@pytest.mark.parametrize("transform", [(1, 0, 0, 0, -1, 5000), (0.0025, 0, 0, 0, -0.0025, 1)])
def test_coordinates_in_an_unknown_unit_are_no_scale(transform):
    assert read_grid(save_map("a.tif", PHOTO, None, rasterio.Affine(*transform)), DISCS.shape)[1][0] is None


@pytest.mark.parametrize("crs", [UTM, "EPSG:4326", NO_CODE])
def test_a_gis_finds_the_same_grains_in_the_labels_and_the_outlines(crs):
    folder = ecpn_jax.segment(save_warped("a.tif", crs)).save("out")
    about, _, shapes, columns = pyogrio.raw.read(folder / "grains_map.geojson")
    fields = dict(zip(about["fields"], columns, strict=True))
    centres = shapely.get_coordinates(shapely.centroid(shapely.from_wkb(shapes)))
    with rasterio.open(folder / "labels.tif") as labels, rasterio.open("a.tif") as photo:
        assert labels.crs == photo.crs == rasterio.CRS.from_user_input(about["crs"])
        assert np.ravel(list(labels.sample(centres))).tolist() == fields["label"].tolist()
    east, north = Transformer.from_crs(crs, UTM, always_xy=True).transform(*centres.T)
    assert (1000 * np.array([east - 420_000, 5_206_000 - north])) % 60 == pytest.approx(30, abs=0.5)
    rows = csv.DictReader((folder / "grains.csv").read_text().splitlines())
    assert fields["b_axis_mm"].tolist() == [float(row["b_axis_mm"]) for row in rows]


@pytest.mark.parametrize("name", ["grains.geojson", "grains_map.geojson", "rois.zip", "labels.tif"])
def test_the_results_of_a_map_in_degrees_open_again(name):
    result = ecpn_jax.segment(save_warped("a.tif", "EPSG:4326"))
    folder = result.save("out")
    np.testing.assert_array_equal(read_labels(folder / name), result.labels)
    np.testing.assert_array_equal(read_labels(shutil.copy(folder / name, ".")), result.labels)
    stack = read_sample(sample_of(read_record(folder))).stack
    np.testing.assert_array_equal(stack.plane, result.findings.backdrop[0])


@pytest.mark.parametrize("name", ["a.tif", "a.btf"])
def test_labels_in_degrees_are_measured_on_the_ground(name):
    summary = measure(save_warped(name, "EPSG:4326", DISCS.astype(np.uint16), Resampling.nearest)).summary
    assert summary["d50_area_mm"] == pytest.approx(40, rel=0.02) and summary["mean_aspect_ratio"] < 1.03


def save_without_first_grain(path, crs=UTM, **options):
    about, _, shapes, columns = pyogrio.raw.read(
        "out/a/grains_map.geojson", columns=["label", "x_px", "y_px"]
    )
    move = Transformer.from_crs(UTM, crs, always_xy=True).transform
    moved = shapely.to_wkb(shapely.transform(shapely.from_wkb(shapes[1:]), move, interleaved=False))
    pyogrio.raw.write(
        path,
        moved,
        [column[1:] for column in columns],
        about["fields"],
        crs=crs,
        geometry_type="Polygon",
        **options,
    )


@pytest.mark.parametrize("crs", [UTM, "EPSG:4326", "EPSG:2056"])
@pytest.mark.parametrize("name", ["a.gpkg", "a.shp", "a.geojson"])
def test_corrections_are_read_from_gis_files_in_any_system(name, crs):
    labels = (result := ecpn_jax.segment(save_map("a.tif"))).labels
    result.save("out")
    save_without_first_grain(name, crs)
    assert measure(name).corrected
    np.testing.assert_array_equal(tifffile.imread("out/a/labels.tif"), labels * (labels > 1))


def test_outlines_stay_on_the_ground_when_laid_on_another_tile():
    labels = (result := ecpn_jax.segment(save_map("a.tif"))).labels
    shutil.copy(result.save("out") / "grains_map.geojson", "b.geojson")
    save_map("b.tif", PHOTO[:, 120:], transform=rasterio.Affine(0.001, 0, 420_000.12, 0, -0.001, 5_206_000))
    np.testing.assert_array_equal(
        tifffile.imread(measure("b.geojson").folder / "labels.tif"), labels[:, 120:]
    )


def test_a_broken_world_file_is_named():
    Image.fromarray(PHOTO).save("a.jpg")
    Path("a.jgw").write_text("0.002\n0\n0\n")
    with pytest.raises(EcpnError, match="its world file cannot be read"):
        ecpn_jax.segment("a.jpg")


def test_gis_files_that_cannot_be_measured_name_the_cause():
    ecpn_jax.segment(save_map("a.tif")).save("out")
    save_without_first_grain("a.geojson", "EPSG:4326", layer_options={"RFC7946": "YES"})
    with pytest.raises(EcpnError, match="rounded to 11 pixels"):
        measure("a.geojson")
    for layer in ("first", "second"):
        save_without_first_grain("a.gpkg", layer=layer)
    with pytest.raises(EcpnError, match=r"several layers of polygons \(first, second\)"):
        measure("a.gpkg")
    Path("a.shp").write_text("nothing")
    with pytest.raises(EcpnError, match=r"a\.shp: cannot be read"):
        measure("a.shp")


@needs_gdal
@pytest.mark.parametrize(
    "command",
    ["gdalwarp -t_srs EPSG:3395", "gdalwarp -t_srs EPSG:4326", "gdal_translate -of JPEG -co WORLDFILE=YES"],
)
def test_maps_made_by_gdal(command):
    made = "b.jpg" if "JPEG" in command else "b.tif"
    run(f"{command} {save_map('a.tif')} {made}")
    assert ecpn_jax.segment(made).table["b_axis_mm"] == pytest.approx([40] * 12, rel=0.025)


@needs_gdal
@pytest.mark.parametrize("crs", [UTM, "EPSG:4326", NO_CODE])
def test_gdal_paints_our_outlines_onto_our_labels(crs):
    folder = (result := ecpn_jax.segment(save_warped("a.tif", crs))).save("out")
    run(f"gdal_create -if {folder}/labels.tif -burn 0 painted.tif")
    run(f"gdal_rasterize -a label {folder}/grains_map.geojson painted.tif")
    np.testing.assert_array_equal(tifffile.imread("painted.tif"), result.labels)
    run(f"ogr2ogr -t_srs EPSG:4326 a.geojson {folder}/grains_map.geojson")
    assert "image" in json.loads(Path("a.geojson").read_text())  # which now describes other coordinates
    measure("a.geojson")
    np.testing.assert_array_equal(tifffile.imread(folder / "labels.tif"), result.labels)


@needs_gdal
def test_outlines_come_back_from_another_datum_by_gdals_own_grids():
    transform = rasterio.Affine(0.001, 0, 3_500_000, 0, -0.001, 5_400_000)
    folder = (result := ecpn_jax.segment(save_map("a.tif", crs="EPSG:31467", transform=transform))).save(
        "out"
    )
    run(f"ogr2ogr -t_srs EPSG:4326 a.gpkg {folder}/grains_map.geojson")
    np.testing.assert_array_equal(tifffile.imread(measure("a.gpkg").folder / "labels.tif"), result.labels)
