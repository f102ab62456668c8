import dataclasses

import numpy as np
import pytest
import tifffile
from roifile import ROI_OPTIONS, ROI_SUBTYPE, ROI_TYPE, ImagejRoi

from ecpn_jax.io.outlines.polygons import paint
from ecpn_jax.io.outlines.roi_shapes import rings_of

SIDE = 200
DIAMOND = "makePolygon(40,100, 100,40, 160,100, 100,160);"
ADD, SUBTRACT = 'setKeyDown("shift");', 'setKeyDown("alt");'
AREAS = {
    "polygon": DIAMOND,
    "spline": f'{DIAMOND} run("Fit Spline");',
    "uneven spline": 'makePolygon(30,40, 45,35, 170,60, 150,170, 90,90, 50,150); run("Fit Spline");',
    "freehand": 'makeSelection("freehand", newArray(20.3,150.6,90.2), newArray(30.4,40.9,170.1));',
    "rectangle": "makeRectangle(20, 30, 100, 60);",
    "rounded": "makeRectangle(20, 30, 100, 60, 50);",
    "rounded past its height": "makeRectangle(20, 30, 100, 60, 80);",
    "sub-pixel rectangle": "makeRectangle(20.7, 30.6, 40.2, 20.3);",
    "oval": "makeOval(20, 30, 101, 60);",
    "small oval": "makeOval(20, 30, 7, 4);",
    "sub-pixel oval": "makeOval(20.7, 30.6, 40.2, 20.3);",
    "ellipse": "makeEllipse(30, 40, 160, 150, 0.4);",
    "rotated rectangle": "makeRotatedRectangle(40, 50, 150, 140, 45);",
    "ring": f"makeOval(20, 20, 150, 120); {SUBTRACT} makeOval(60, 50, 40, 40);",
    "curved composite": f"makeRectangle(20, 30, 150, 120, 70); {SUBTRACT} makeRectangle(60, 60, 50, 40, 30);",
    "joined": f"makeRectangle(20, 30, 100, 60, 50); {ADD} makeRectangle(90, 70, 80, 90, 40);",
}
OTHERS = {
    "text": 'makeText("quartz", 20, 30);',
    "arrow": 'makeArrow(20, 30, 90, 90, "filled");',
    "line": "makeLine(20, 30, 90, 90);",
    "spline line": 'makeLine(20,30, 90,90, 150,20); run("Fit Spline");',
    "point": "makePoint(20, 30);",
    "image": 'newImage("b", "8-bit", 9, 9, 1); selectImage("a"); run("Add Image...", "image=b x=5 y=5");'
    "Overlay.activateSelection(0);",
}


def painted(roi):
    return paint([("", [rings_of(roi)])], (SIDE, SIDE)) > 0


@pytest.fixture(scope="module")
def drawn(imagej, tmp_path_factory):
    """A folder with each selection as ImageJ saves it, and with its mask of each area."""
    folder = tmp_path_factory.mktemp("rois")
    macro = ["setBatchMode(true);"]
    for name, steps in (AREAS | OTHERS).items():
        macro.append(f'newImage("a", "8-bit black", {SIDE}, {SIDE}, 1); {steps} setKeyDown("none");')
        macro.append(f'saveAs("Selection", "{folder / name}.roi");')
        if name in AREAS:
            macro.append(f'setColor(255); fill(); run("Select None"); saveAs("Tiff", "{folder / name}.tif");')
        macro.append('close("*");')
    imagej("\n".join(macro))
    return folder


@pytest.mark.xdist_group("imagej")
@pytest.mark.parametrize("name", AREAS)
def test_areas_cover_imagejs_own_pixels(drawn, name):
    expected = tifffile.imread(drawn / f"{name}.tif") > 0
    differing = painted(ImagejRoi.fromfile(drawn / f"{name}.roi")) != expected
    assert differing.sum() < 0.002 * expected.sum()


@pytest.mark.xdist_group("imagej")
@pytest.mark.parametrize("name", OTHERS)
def test_imagejs_annotations_are_no_grains(drawn, name):
    assert rings_of(ImagejRoi.fromfile(drawn / f"{name}.roi")) == []


def as_saved(roi):
    return ImagejRoi.frombytes(roi.tobytes())


def box(roitype=ROI_TYPE.RECT, **fields):
    return ImagejRoi(roitype=roitype, left=20, top=30, right=120, bottom=90, **fields)


def composite(*path):
    return box(shape_roi_size=len(path), multi_coordinates=np.float32(path))


def polygon(**fields):
    roi = ImagejRoi.frompoints([[40.0, 100], [100, 40], [160, 100], [100, 160]])
    return dataclasses.replace(roi, **{"roitype": ROI_TYPE.POLYGON, **fields})


SUB_PIXEL = {
    "options": ROI_OPTIONS.SUB_PIXEL_RESOLUTION,
    "xd": 20.7,
    "yd": 30.6,
    "widthd": 99.2,
    "heightd": 59.3,
}
# A square hole, then a parabola over a cubic: 6,000 + 4,050 - 400 px.
CURVES = composite(
    *(0, 80, 90, 1, 100, 90, 1, 100, 110, 1, 80, 110, 4),
    *(0, 20, 100, 2, 95, -20, 170, 100, 3, 120, 154, 70, 154, 20, 100, 4),
)


@pytest.mark.parametrize(
    ("roi", "area_px"),
    [
        (polygon(), 7200),
        (polygon(options=ROI_OPTIONS.SUB_PIXEL_RESOLUTION | ROI_OPTIONS.SPLINE_FIT), 10_992),
        (polygon(roitype=ROI_TYPE.FREEHAND, subtype=ROI_SUBTYPE.ROTATED_RECT), 7200),
        (polygon(roitype=ROI_TYPE.FREEHAND, subtype=ROI_SUBTYPE.ELLIPSE), 7200),
        (box(rounded_rect_arc_size=50), 5476),
        (box(**SUB_PIXEL), 6000),
        (box(ROI_TYPE.OVAL, **SUB_PIXEL), np.pi * 50 * 30),
        (CURVES, 9650),
    ],
    ids=["polygon", "spline", "rotated", "ellipse", "rounded", "sub-pixel", "oval", "curves"],
)
def test_each_shape_has_its_area(roi, area_px):
    assert painted(as_saved(roi)).sum() == pytest.approx(area_px, rel=0.003)


def test_the_largest_ring_comes_first():
    assert [np.ptp(ring[:, 0]).round() for ring in rings_of(CURVES)] == [150, 20]


@pytest.mark.parametrize(
    "roi", [box(subtype=ROI_SUBTYPE.TEXT, text="quartz"), box(subtype=ROI_SUBTYPE.IMAGE), box(ROI_TYPE.LINE)]
)
def test_annotations_are_no_grains(roi):
    assert rings_of(as_saved(roi)) == []


@pytest.mark.parametrize("path", [(0, 1, 1, 3, 2, 2), (1, 1, 1), (0, 1, 1, 9)])
def test_a_damaged_composite_is_refused(path):
    with pytest.raises(ValueError, match="damaged"):
        rings_of(composite(*path))


def test_imagej_fills_curves_as_we_do(imagej, tmp_path):
    CURVES.tofile(tmp_path / "a.roi")
    imagej(
        f'setBatchMode(true); newImage("a", "8-bit black", {SIDE}, {SIDE}, 1); open("{tmp_path}/a.roi");'
        f'setColor(255); fill(); saveAs("Tiff", "{tmp_path}/a.tif");'
    )
    assert np.count_nonzero(painted(CURVES) != (tifffile.imread(tmp_path / "a.tif") > 0)) < 30
