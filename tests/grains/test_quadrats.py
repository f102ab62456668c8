"""Quadrats, against a pinhole camera that looks at discs of known size."""

import numpy as np
import pytest

from ecpn_jax.boxes import box_of
from ecpn_jax.errors import EcpnError
from ecpn_jax.grains.analysis import analyse
from ecpn_jax.grains.conventions import Conventions
from ecpn_jax.grains.facts import Facts
from ecpn_jax.quadrats import Quadrat

SHAPE, FOCAL_PX, DISTANCE_MM, TILT = (600, 900), 900, 1000, np.radians(30)
GROUND_TO_PHOTO = np.array([[FOCAL_PX, 0, 450], [0, FOCAL_PX, 300], [0, 0, 1]]) @ np.array(
    [[1, 0, 0], [0, np.cos(TILT), 0], [0, -np.sin(TILT), DISTANCE_MM]]
)
CORNERS_MM = [(-300, -200), (300, -200), (300, 200), (-300, 200)]
# By label: x, y and diameter in mm. The first lies outside the quadrat, and the last on its side.
DISCS = {2: (400, -100, 60), 3: (-200, -130, 80), 5: (180, 120, 80), 8: (0, 0, 50), 9: (-300, 60, 90)}


def projected(matrix, points):
    moved = np.column_stack([points, np.ones(len(points))]) @ matrix.T
    return moved[:, :2] / moved[:, 2:]


def ground_under_pixels():
    centres = np.indices(SHAPE)[::-1].reshape(2, -1).T + 0.5
    return projected(np.linalg.inv(GROUND_TO_PHOTO), centres).T.reshape(2, *SHAPE)


CORNERS = projected(GROUND_TO_PHOTO, CORNERS_MM)
QUADRAT = Quadrat(CORNERS, 600, 400)


@pytest.fixture(scope="module")
def discs():
    x, y = ground_under_pixels()
    return sum(k * (np.hypot(x - at_x, y - at_y) < d / 2) for k, (at_x, at_y, d) in DISCS.items()).astype(
        "i4"
    )


def test_tilted_discs_have_their_true_size_and_keep_their_facts(discs):
    facts = Facts.about(discs, {"confidence": np.array(list(DISCS)) / 10})
    found = analyse(discs, conventions=Conventions(), quadrat=QUADRAT, facts=facts, classes={2: "a", 5: "b"})
    table = found.table
    assert table["label"].tolist() == [3, 5, 8, 9]
    for axis in ("a_axis_mm", "b_axis_mm"):
        np.testing.assert_allclose(table[axis][:3], [80, 80, 50], atol=QUADRAT.pixel_size_mm)
    np.testing.assert_allclose(table["equivalent_diameter_mm"][:3], [80, 80, 50], rtol=0.01)
    assert table["area_mm2"][3] == pytest.approx(np.pi * 45**2 / 2, rel=0.02)
    assert table["cut_by_frame"].tolist() == [False, False, False, True]
    assert table["confidence"].tolist() == [0.3, 0.5, 0.8, 0.9]
    assert table["class"].tolist() == ["", "b", "", ""]
    centres = projected(GROUND_TO_PHOTO, [DISCS[label][:2] for label in (3, 5, 8)])
    np.testing.assert_allclose(np.column_stack([table["x_px"], table["y_px"]])[:3], centres - 0.5, atol=0.3)
    assert found.summary["sample_area_mm2"] == pytest.approx(600 * 400, rel=0.002)


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("first", range(4))
def test_the_plane_is_the_same_from_any_corner_either_way(discs, first, step):
    order = (first + step * np.arange(4)) % 4
    sides_mm = np.hypot(*np.diff(np.array(CORNERS_MM)[order[:3]], axis=0).T)
    np.testing.assert_array_equal(
        Quadrat(CORNERS[order], *sides_mm).rectified(discs), QUADRAT.rectified(discs)
    )


def test_a_quadrat_that_is_the_frame_changes_nothing(discs):
    frame = Quadrat([(0, 0), (900, 0), (900, 600), (0, 600)], 450, 300)
    assert (frame.shape, frame.pixel_size_mm, frame.mask_on_plane(None, SHAPE)) == (SHAPE, 0.5, None)
    np.testing.assert_array_equal(frame.rectified(discs), discs)


def test_what_the_photo_does_not_show_is_masked():
    quadrat = Quadrat([(-10, 0), (90, 0), (90, 50), (-10, 50)], 200, 100)
    expected = np.broadcast_to(np.arange(100) >= 10, (50, 100))
    np.testing.assert_array_equal(quadrat.mask_on_plane(None, (60, 95)), expected)
    np.testing.assert_array_equal(quadrat.rectified(np.full((60, 95), 7)), 7 * expected)


def test_a_box_of_the_plane_holds_all_that_a_box_of_the_photo_changes():
    steep = Quadrat([(400, 300), (520, 310), (880, 590), (-30, 560)], 500, 500)  # its horizon is in the photo
    random = np.random.default_rng(0)
    numbered = np.arange(1, 1 + np.prod(SHAPE)).reshape(SHAPE)
    whole = steep.rectified(numbered)
    for _ in range(30):
        (top, bottom), (left, right) = (np.sort(random.integers(0, side + 1, 2)) for side in SHAPE)
        box = steep.box_on_plane(window := box_of(top, left, bottom, right))
        np.testing.assert_array_equal(steep.rectified(numbered, box), whole[box])
        taken = np.isin(whole, numbered[window])
        assert taken[box].sum() == taken.sum()
    assert steep.rectified(numbered, steep.box_on_plane(box_of(0, 0, 50, 50))).size == 0


@pytest.mark.parametrize(
    ("corners", "sides_mm"),
    [
        (CORNERS[[0, 2, 1, 3]], (600, 400)),
        ([(0, 0), (100, 0), (30, 30), (0, 100)], (1, 1)),
        ([(0, 0), (50, 0), (100, 0), (0, 100)], (1, 1)),
        ([(0, 0), (50, -0.1), (100, 0), (50, 100)], (1, 1)),
        ([(0, 0), (3, 0), (3, 3), (0, 3)], (1, 1)),
        (CORNERS[:3], (600, 400)),
        (CORNERS * np.nan, (600, 400)),
        (CORNERS, (600, 0)),
        (CORNERS, (600, 4)),
        (CORNERS, (np.inf, 400)),
        (CORNERS, ("wide", None)),
    ],
)
def test_impossible_quadrats_are_refused(corners, sides_mm):
    with pytest.raises(EcpnError):
        Quadrat(corners, *sides_mm)
