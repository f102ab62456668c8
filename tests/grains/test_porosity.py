import numpy as np
import pytest
from scipy import ndimage

from ecpn_jax import strips
from ecpn_jax.grains import Conventions, analyse
from ecpn_jax.grains.porosity import POROSITY_COLUMNS, pool_porosity
from ecpn_jax.quadrats import Quadrat

QUADRAT = Quadrat(((20, 12), (280, 25), (270, 228), (30, 215)), 26, 20)


def analysed(labels, **options):
    return analyse(labels, conventions=Conventions(), **options)


def percents(analysis):
    return [analysis.summary[name] for name in POROSITY_COLUMNS]


def mosaic():
    seeds = np.zeros((240, 300), np.int32)
    seeds.flat[np.random.default_rng(0).choice(seeds.size, 80, replace=False)] = np.arange(1, 81)
    distance, nearest = ndimage.distance_transform_edt(seeds == 0, return_indices=True)
    return seeds[tuple(nearest)] * (distance < 24)


def two_squares():
    labels = np.zeros((100, 100), np.int32)
    labels[10:50, 10:50], labels[60:80, 60:80] = 1, 2
    return labels, np.zeros(labels.shape, bool)


def test_without_dye_the_cells_are_empty():
    analysis = analysed(two_squares()[0])
    assert percents(analysis) == [None] * 4
    assert not {"class", "class_probability", "pore_percent"} & analysis.table.keys()


@pytest.mark.parametrize("strip_pixels", [700, 1 << 21])
@pytest.mark.parametrize("pore_label", [0, 1, 3])
def test_a_pore_that_a_grain_covers_or_encloses_is_within_it(pore_label, strip_pixels, monkeypatch):
    monkeypatch.setattr(strips, "_STRIP_PIXELS", strip_pixels)
    labels, dye = two_squares()
    dye[90:], dye[20:30, 20:30], labels[20:30, 20:30] = True, True, pore_label
    analysis = analysed(labels, pores=dye, classes={3: "not a grain"})
    assert percents(analysis) == pytest.approx([11, 10, 1, 70])
    assert analysis.table["pore_percent"][:2] == pytest.approx([100 / 16, 0])
    assert analysis.summary["grains"] == 2


def test_dye_under_an_outline_that_is_too_wide_is_between_grains():
    distance = np.hypot(*np.mgrid[-50:50, -50:50])
    labels = ndimage.distance_transform_edt(distance >= 30) <= 2
    analysis = analysed(labels.astype(np.int32), pores=distance >= 30)
    porosity = 100 * np.mean(distance >= 30)
    assert percents(analysis) == pytest.approx([porosity, porosity, 0, 0])


def test_a_crack_is_within_its_grain_to_its_ends():
    labels, dye = two_squares()
    dye[30, 10:50] = True
    assert percents(analysed(labels, pores=dye))[:3] == pytest.approx([0.4, 0, 0.4])


def test_pores_among_grains_that_a_cement_encloses_are_between_grains():
    labels, dye = two_squares()
    labels[15:45, 15:45], labels[15:30, 15:45], dye[30:45, 15:45] = 0, 3, True
    assert percents(analysed(labels, pores=dye))[:3] == pytest.approx([4.5, 4.5, 0])


def test_dye_outside_the_mask_or_quadrat_does_not_count():
    labels, dye = two_squares()
    dye[80:], mask = True, np.ones(labels.shape, bool)
    mask[90:] = False
    assert percents(analysed(labels, pores=dye, mask=mask))[0] == pytest.approx(100 / 9)
    quadrat = Quadrat(((0, 50), (100, 50), (100, 100), (0, 100)), 10, 5)
    assert percents(analysed(labels, pores=dye, mask=mask, quadrat=quadrat)) == pytest.approx([25, 25, 0, 65])


@pytest.mark.parametrize("quadrat", [None, QUADRAT])
def test_what_is_not_a_grain_is_as_if_erased(quadrat):
    labels, gone = mosaic(), list(range(3, 80, 5))
    dye = np.isin(labels, gone[:4]) | ((labels == 0) & (np.arange(300) < 150))
    classes = dict.fromkeys(gone, "Not-a-grain") | dict.fromkeys(range(1, 80, 5), "quartz")
    kept = analysed(labels, pores=dye, classes=classes, quadrat=quadrat)
    erased = analysed(labels * ~np.isin(labels, gone), pores=dye, classes=classes, quadrat=quadrat)
    assert kept.summary == pytest.approx(erased.summary)
    assert kept.plots.pop("packing") == pytest.approx(erased.plots.pop("packing"))
    assert (kept.percentiles, kept.flags) == (erased.percentiles, erased.flags)
    assert kept.plots | {"non_grains": 0} == erased.plots
    is_gone = np.isin(kept.table["label"], gone)
    assert is_gone.sum() > 10
    for name, column in kept.table.items():
        assert column[~is_gone].tolist() == pytest.approx(erased.table[name].tolist(), nan_ok=True)
    assert not any(kept.table[f"weight_by_{by}"][is_gone].any() for by in ("number", "area", "grid"))


def test_dye_alone_never_takes_a_grain_out_of_the_statistics():
    labels, _ = two_squares()
    assert analysed(labels, pores=labels > 0).summary["grains"] == 2


def test_porosity_is_pooled_by_area_over_the_samples_with_dye():
    summaries = [
        {"unit": "mm", "sample_area_mm2": area} | dict.fromkeys(POROSITY_COLUMNS, percent)
        for area, percent in [(1, 10), (3, 20), (50, None)]
    ]
    assert pool_porosity(summaries) == dict.fromkeys(POROSITY_COLUMNS, 17.5) | {"samples_with_porosity": 2}
