import numpy as np
import pytest
from scipy import stats

from ecpn_jax.grains import Conventions, analyse
from ecpn_jax.grains.naming import grain_rows
from ecpn_jax.grains.pooled_composition import pool_compositions
from ecpn_jax.grains.pooling import Field, pool
from ecpn_jax.grains.proportions import Shares, shares_of_grains
from ecpn_jax.quadrats import Quadrat
from scripts import check_composition

Y, X = np.indices((200, 200))
SQUARES = ((Y // 20 * 10 + X // 20 + 1) * (X % 20 < 10)).astype(np.int32)
"""A hundred grains of 10 by 20 px, that cover half of the area and half of the grid."""
EVERY_GRAIN = Conventions(cutoff_px=0, edge_rule="include")


def analysed(labels=SQUARES, conventions=EVERY_GRAIN, **options):
    return analyse(labels, conventions=conventions, **options)


def column(parts, name):
    return {part["class"] or part["part"]: part[name] for part in parts if name in part}


def as_field(analysis, pixel_size_mm=None):
    grains = {name: values[grain_rows(analysis.table)] for name, values in analysis.table.items()}
    return Field(grains, SQUARES.size, pixel_size_mm, analysis.conventions.cutoff(pixel_size_mm))


def pooled(*analyses, pixel_sizes_mm=(None, None), conventions=EVERY_GRAIN):
    fields = list(map(as_field, analyses, pixel_sizes_mm))
    return pool_compositions(fields, [each.composition for each in analyses], conventions)


@pytest.mark.parametrize("quadrat", [None, Quadrat(((0, 0), (200, 0), (200, 200), (0, 200)), 3, 3)])
def test_areas_points_and_counts_of_a_known_rock(quadrat):
    classes = dict.fromkeys(range(1, 51), "K feldspar") | dict.fromkeys(range(51, 61), "k-Feldspar")
    classes |= dict.fromkeys(range(61, 81), "quartz") | dict.fromkeys(range(81, 91), "not a grain")
    dye = (SQUARES == 0) & (Y < 40)
    parts = analysed(classes=classes, probabilities={1: 0.9}, pores=dye, quadrat=quadrat).composition.parts
    grains = {"K feldspar": 30, "quartz": 10, "grains without a class": 5}
    rest = {"pores between grains": 10, "pores within grains": 0, "matrix and cement": 45}
    for measure in ("area", "point_count"):
        assert column(parts, f"{measure}_percent") == pytest.approx(grains | rest | {"non-grain area": 55})
    assert column(parts, "of_grains_percent")["quartz"] == pytest.approx(100 * 10 / 45)
    assert [column(parts, f"grains{how}")["K feldspar"] for how in ("", "_named_by_user", "_predicted")] == [
        60,
        59,
        1,
    ]


def test_only_what_the_mask_shows_is_counted():
    parts = analysed(SQUARES * (Y < 100), mask=Y < 100, classes={1: "a"}).composition.parts
    assert column(parts, "points") == {"a": 2, "grains without a class": 98, "non-grain area": 100}


@pytest.mark.parametrize("labels", [SQUARES * 0, SQUARES * 0 + 1, SQUARES[:2, :3], SQUARES[:1]])
@pytest.mark.parametrize("is_dyed", [False, True])
def test_bare_and_tiny_fields(labels, is_dyed):
    analysis = analysed(labels, classes={1: "a"}, pores=np.full(labels.shape, is_dyed))
    for parts in (analysis.composition.parts, pooled(analysis, analysis)):
        assert sum(part["area_percent"] for part in parts[:-1]) == pytest.approx(100)
        assert all(
            0 <= p["area_low_percent"] <= p["area_percent"] <= p["area_high_percent"] <= 100 for p in parts
        )


def test_equal_grains_have_the_binomial_interval():
    shares = shares_of_grains(np.full(80, 7), np.repeat([0, 1], [20, 60]), 2)
    assert np.array(shares.limits)[:, 0] == pytest.approx(
        stats.binomtest(20, 80).proportion_ci(method="wilson")
    )
    assert Shares(np.zeros(1), np.array([100])).limits[1] == pytest.approx(0.037, abs=1e-3)


def test_intervals_hold_the_truth_where_binomial_ones_do_not():
    rng = np.random.default_rng(0)
    fields = [check_composition.Rock(40).field(rng) for _ in range(60)]
    trials, truth = [each.composition.parts for each in fields], check_composition.pooled(fields)
    assert 90 < np.mean([held for *_, held in check_composition.coverage(trials, truth)]) < 99
    quartz = np.array([column(parts, "point_count_percent")["quartz"] for parts in trials]) / 100
    assert np.mean(abs(quartz - quartz.mean()) < 1.96 * np.sqrt(quartz * (1 - quartz) / 400)) < 0.7


@pytest.mark.parametrize("weighting", ["area", "number"])
def test_a_classes_sizes_are_those_of_its_grains_alone(weighting):
    conventions, rng = Conventions(cutoff_px=5, weighting=weighting), np.random.default_rng(0)
    images = [SQUARES * (rng.integers(3, 20, 101)[SQUARES] > Y % 20) for _ in range(2)]
    both = [analysed(each, conventions, classes=dict.fromkeys(range(1, 101, 2), "odd")) for each in images]
    alone = [analysed(each * (each % 2), conventions) for each in images]
    for parts, summary in (
        (both[0].composition.parts, alone[0].summary),
        (pooled(*both, conventions=conventions), pool(list(map(as_field, alone)), conventions).summary),
    ):
        for end in ("", "_low", "_high"):
            assert column(parts, f"d84{end}_px")["odd"] == pytest.approx(summary[f"d84_{weighting}{end}_px"])
        for name in ("folk_ward_mean_px", "folk_ward_sorting_phi"):
            assert column(parts, name)["odd"] == pytest.approx(summary[name])


def test_fields_count_by_their_ground_and_no_dye_is_not_no_pores():
    small = analysed(classes=dict.fromkeys(range(101), "Quartz"), pores=SQUARES == 0, pixel_size_mm=1.0)
    large = analysed(classes={n: "quartz" if n <= 50 else "chert" for n in range(101)}, pixel_size_mm=2.0)
    parts = pooled(small, large, pixel_sizes_mm=(1.0, 2.0))
    assert column(parts, "area_percent") == pytest.approx({"Quartz": 30, "chert": 20, "non-grain area": 50})
    assert column(parts, "of_grains_low_percent")["Quartz"] < 50 and column(parts, "grains")["Quartz"] == 150
