import numpy as np
import pytest
from scipy import ndimage
from skimage.measure import label, perimeter_crofton, regionprops_table

from ecpn_jax import EcpnError
from ecpn_jax.grains import measure_grains, runs, trace_outlines


def drawn(inside, angle_deg=0, size=201):
    y, x = np.mgrid[:size, :size] - np.array([size / 2 + 0.21, size / 2 - 0.37])[:, None, None]
    turned = (x - 1j * y) * np.exp(-1j * np.radians(angle_deg))
    return {name: column[0] for name, column in measure_grains(inside(turned.real, turned.imag) * 1).items()}


def blobs(seed, shape=(90, 120)):
    """Ragged grains with holes, some touching, some in pieces."""
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 1.5)
    return label(np.digitize(noise, [-0.05, 0.1])) % 40 * 7


@pytest.mark.parametrize("diameter", [50, 77, 160])
def test_a_disc(diameter):
    grain = drawn(lambda x, y: np.hypot(x, y) <= diameter / 2)
    for length in ("equivalent_diameter", "a_axis", "b_axis", "feret_max", "feret_min"):
        assert grain[f"{length}_px"] == pytest.approx(diameter, rel=0.01)
    assert grain["area_px2"] == pytest.approx(np.pi * diameter**2 / 4, rel=0.01)
    assert grain["perimeter_px"] == pytest.approx(np.pi * diameter, rel=0.01)
    assert min(grain["circularity"], grain["solidity"]) > 0.98
    assert grain["roundness"] > 0.88


@pytest.mark.parametrize("angle_deg", [0, 17, 45, 90, 124])
def test_an_ellipse(angle_deg):
    grain = drawn(lambda x, y: np.hypot(x / 50, y / 25) <= 1, angle_deg)
    expected = {"a_axis_px": 100, "b_axis_px": 50, "feret_max_px": 100, "feret_min_px": 50, "aspect_ratio": 2}
    assert {name: grain[name] for name in expected} == pytest.approx(expected, rel=0.01)
    assert grain["perimeter_px"] == pytest.approx(242.21, rel=0.01)
    assert (grain["orientation_deg"] - angle_deg + 90) % 180 == pytest.approx(90, abs=0.5)


@pytest.mark.parametrize("angle_deg", [0, 12, 33, 45, 90])
def test_a_rectangle(angle_deg):
    grain = drawn(lambda x, y: (abs(x) <= 60) & (abs(y) <= 25), angle_deg)
    expected = {"area_px2": 6000, "feret_min_px": 50, "feret_max_px": 130, "b_axis_px": 100 / np.sqrt(3)}
    assert {name: grain[name] for name in expected} == pytest.approx(expected, rel=0.01)
    assert grain["perimeter_px"] == pytest.approx(340, rel=0.01)
    assert grain["roundness"] < 0.35


def test_rectangles_at_any_angle():
    for angle_deg in np.random.default_rng(1).uniform(1, 44, 20):
        grain = drawn(lambda x, y: (abs(x) <= 40) & (abs(y) <= 25), angle_deg, size=101)
        assert (grain["perimeter_px"], grain["feret_max_px"]) == pytest.approx((260, 94.34), rel=0.01)


def test_a_disc_has_scikit_images_perimeter():
    disc = (np.hypot(*(np.indices((70, 70)) - 34.3)) < 31) * 1
    assert measure_grains(disc)["perimeter_px"][0] == pytest.approx(perimeter_crofton(disc))


@pytest.mark.parametrize("radius", [20, 35, 50])
def test_roundness_is_corner_radius_over_inscribed_radius(radius):
    def inside(x, y):
        return np.hypot(*(np.maximum(abs(v) - (70 - radius), 0) for v in (x, y))) <= radius

    assert drawn(inside, 20)["roundness"] == pytest.approx(radius / 70, abs=0.05)


@pytest.mark.parametrize("seed", range(4))
def test_columns_match_scikit_image_in_any_batches(seed, monkeypatch):
    monkeypatch.setattr(runs, "_BATCH_RUNS", 200)
    labels = blobs(seed)
    names = {
        "label": "label",
        "area_px2": "area",
        "a_axis_px": "axis_major_length",
        "b_axis_px": "axis_minor_length",
        "equivalent_diameter_px": "equivalent_diameter_area",
    }
    ours = measure_grains(labels)
    theirs = regionprops_table(labels, properties=[*names.values(), "centroid", "perimeter_crofton"])
    for name, their_name in (names | {"x_px": "centroid-1", "y_px": "centroid-0"}).items():
        np.testing.assert_allclose(ours[name], theirs[their_name], atol=1e-5)
    ragged = ours["solidity"] < 0.85
    assert ragged.sum() > 20
    np.testing.assert_allclose(ours["perimeter_px"][ragged], theirs["perimeter_crofton"][ragged])
    for value, neighbours, cut in zip(ours["label"], ours["neighbours"], ours["cut_by_frame"], strict=True):
        grain = labels == value
        assert neighbours == len(set(labels[ndimage.binary_dilation(grain)]) - {0, value})
        assert cut == (grain.sum() > grain[1:-1, 1:-1].sum())


@pytest.mark.parametrize("seed", range(4))
def test_rings_are_simple_and_enclose_each_grain_exactly(seed):
    labels = np.random.default_rng(seed).choice(3, (30, 40), p=[0.2, 0.65, 0.15])
    for value, pieces in trace_outlines(labels):
        areas = [
            [np.sum(r[:, 0] * np.roll(r[:, 1], -1) - r[:, 1] * np.roll(r[:, 0], -1)) / 2 for r in p]
            for p in pieces
        ]
        assert all(shell > 0 > max(holes, default=-1) for shell, *holes in areas)
        assert sorted(map(sum, areas)) == sorted(
            np.bincount(label(labels == value, connectivity=1).ravel())[1:]
        )
        assert all(len(np.unique(ring, axis=0)) == len(ring) for piece in pieces for ring in piece)


def test_a_scale_changes_the_names_and_the_lengths():
    pixels, millimetres = measure_grains(blobs(0)), measure_grains(blobs(0), pixel_size_mm=0.002)
    np.testing.assert_allclose(millimetres["b_axis_mm"], pixels["b_axis_px"] * 0.002)
    np.testing.assert_allclose(millimetres["area_mm2"], pixels["area_px2"] * 0.002**2)


def test_an_outline_that_stops_just_short_of_the_frame_is_cut_only_if_it_is_flat():
    y, x = np.mgrid[:60, :160]
    labels = (np.hypot(y - 33, x - 40) < 25) + 2 * (np.hypot(y - 50, x - 120) < 25)
    labels[-2:] = 0
    assert measure_grains(labels)["cut_by_frame"].tolist() == [False, True]


def test_the_border_of_a_mask_cuts_grains():
    labels, mask = np.zeros((40, 40), int), np.ones((40, 40), bool)
    labels[5:15, 5:15], labels[20:30, 20:30], mask[30:] = 1, 2, False
    assert measure_grains(labels, mask=mask)["cut_by_frame"].tolist() == [False, True]


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.uint32, np.int64])
def test_no_grains_give_empty_columns_and_one_pixel_is_a_grain(dtype):
    none, one = measure_grains(np.zeros((5, 5), dtype)), measure_grains(np.ones((1, 1), dtype))
    assert list(none) == list(one)
    assert {len(column) for column in none.values()} == {0}
    assert one["area_px2"].tolist() == [1]


@pytest.mark.parametrize("labels", [np.ones((4, 4)), np.ones((4, 4, 3), int), np.ones((0, 4), int)])
def test_what_is_not_a_label_image_is_refused(labels):
    with pytest.raises(EcpnError, match="labels must be integers"):
        measure_grains(labels)
