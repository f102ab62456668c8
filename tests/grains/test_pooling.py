from typing import get_args

import numpy as np
import pytest
from scipy import stats

from ecpn_jax import EcpnError
from ecpn_jax.grains import Conventions, measure_grains, summarise
from ecpn_jax.grains.conventions import EdgeRule
from ecpn_jax.grains.pooling import Field, needed_columns, pool
from scripts.check_pooling import d50_errors, fields_of, true_parts
from scripts.simulated_sites import Site, coverage

DEFAULTS = Conventions()


def field_of(labels, pixel_size_mm=1.0, mask=None):
    grains = measure_grains(labels, pixel_size_mm=pixel_size_mm, mask=mask)
    needed = {name: grains[name] for name in needed_columns("mm" if pixel_size_mm else "px")}
    area_px = labels.size if mask is None else mask.sum()
    return Field(needed, area_px, pixel_size_mm, DEFAULTS.cutoff(pixel_size_mm))


def discs(across, pitch):
    """Whole discs, 0.8 of their pitch wide."""
    y, x = np.mgrid[: across * pitch, : across * pitch]
    inside = np.hypot(y % pitch - pitch / 2, x % pitch - pitch / 2) < 0.4 * pitch
    return inside * (y // pitch * across + x // pitch + 1)


def whole_grains(sizes):
    columns = dict.fromkeys(needed_columns("mm"), np.ones(len(sizes)))
    columns |= {"b_axis_mm": sizes, "area_mm2": sizes**2, "cut_by_frame": np.zeros(len(sizes))}
    return Field(columns, 10**6, 1.0, 0.0)


def normal_grains(count, log_median=0.0):
    return whole_grains(np.exp(stats.norm.ppf((np.arange(count) + 0.5) / count, log_median, 0.5)))


def d50_margin(fields):
    summary = pool(fields, DEFAULTS).summary
    return np.log(summary["d50_number_high_mm"] / summary["d50_number_low_mm"]) / 2


@pytest.fixture(scope="module")
def fields():
    return Site(4, 40, 0.2).images(np.random.default_rng(0))


@pytest.mark.parametrize("edge_rule", get_args(EdgeRule))
@pytest.mark.parametrize("pixel_size_mm", [None, 0.3])
def test_one_field_gives_its_own_statistics(pixel_size_mm, edge_rule):
    labels = Site(1, 40, 0).bed(400, 0.03, 0, np.random.default_rng(0))[:300, :250]
    conventions = Conventions(axis="feret_min", edge_rule=edge_rule, weighting="grid", saltykov=True)
    grains = measure_grains(labels, pixel_size_mm=pixel_size_mm)
    own = summarise(grains, area_px=labels.size, pixel_size_mm=pixel_size_mm, conventions=conventions)
    pooled = pool([field_of(labels, pixel_size_mm)], conventions)
    assert list(pooled.summary) == list(own.summary)
    assert pooled.summary == pytest.approx(own.summary, abs=1e-9)
    assert (pooled.percentiles, pooled.plots) == (own.percentiles, own.plots)
    np.testing.assert_equal(pooled.weight_by, own.weight_by)


@pytest.mark.parametrize("weighting", ["area", "grid"])
def test_a_field_weighs_by_its_area_on_the_ground(weighting):
    """The cobbles lie on four times the ground of the pebbles, in a quarter of the pixels."""
    pebbles, cobbles = field_of(discs(12, 50), 1.0), field_of(discs(6, 50), 4.0)
    conventions = Conventions(weighting=weighting, edge_rule="include")
    summary = pool([pebbles._replace(cutoff=0), cobbles._replace(cutoff=0)], conventions).summary
    assert (summary["pebble_percent"], summary["cobble_percent"]) == pytest.approx((20, 80))
    assert summary["sample_area_mm2"] == 600**2 + 1200**2


def test_a_masked_field_weighs_by_grid_as_by_area():
    mask = np.zeros((600, 600), bool)
    mask[:, :150] = True
    both = [field_of(discs(12, 50) * mask, mask=mask), field_of(discs(6, 100))]
    assert pool(both, Conventions(weighting="grid")).summary["pebble_percent"] == pytest.approx(20, abs=0.5)


def test_the_largest_cutoff_holds_for_all():
    summary = pool([field_of(discs(5, 20), 1.0), field_of(discs(3, 20), 2.0)], DEFAULTS).summary
    assert (summary["cutoff_mm"], summary["grains"], summary["grains_counted"]) == (24, 34, 9)


def test_a_field_without_grains_only_adds_its_area(fields):
    empty = field_of(np.zeros((500, 500), int), 0.01)
    without, added = pool(fields, DEFAULTS), pool([*fields, empty], DEFAULTS)
    assert added.percentiles == [pytest.approx(row) for row in without.percentiles]
    assert added.summary["sample_area_mm2"] == pytest.approx(without.summary["sample_area_mm2"] + 25)
    assert added.summary["no_grain_percent"] > without.summary["no_grain_percent"]
    nothing = pool([empty, empty], DEFAULTS).summary
    assert list(nothing) == list(added.summary)
    assert (nothing["d50_area_mm"], nothing["d50_grid_low_mm"], nothing["no_grain_percent"]) == (
        None,
        None,
        100,
    )


def test_the_order_of_the_fields_does_not_matter(fields):
    tied = [f._replace(grains=f.grains | {"b_axis_mm": f.grains["b_axis_mm"].round(1)}) for f in fields]
    forwards, backwards = pool(tied, DEFAULTS), pool(tied[::-1], DEFAULTS)
    assert forwards[:3] == backwards[:3]
    rows = len(tied[0].grains["edge_weight"])
    np.testing.assert_equal(forwards.weight_by["grid"][:rows], backwards.weight_by["grid"][-rows:])


def test_fields_that_cannot_be_pooled():
    with pytest.raises(EcpnError, match="only some of the samples have a scale"):
        pool([field_of(discs(2, 20), None), field_of(discs(2, 20), 1.0)], DEFAULTS)
    with pytest.raises(EcpnError, match="no samples"):
        pool([], DEFAULTS)


def test_small_fields_give_the_sites_d50():
    site = Site(600, 15, 0)
    summary = pool(site.tables(np.random.default_rng(0)), DEFAULTS).summary
    for name in ("area", "number", "grid"):
        assert [summary[f"d50_{name}_mm"]] == pytest.approx(site.truth(name, (50,), 0.42), rel=0.03)


def test_fields_that_agree_keep_the_uncertainty_of_their_grains():
    standard_error = 0.5 * np.sqrt(np.pi / 2 / 800)
    assert d50_margin([normal_grains(400)] * 2) == pytest.approx(1.645 * standard_error, rel=0.02)


def test_large_fields_that_differ_give_students_interval():
    medians = [-0.08, -0.03, 0.0, 0.03, 0.08]
    expected = stats.t.ppf(0.975, 4) * stats.sem(medians)
    assert d50_margin([normal_grains(10_000, m) for m in medians]) == pytest.approx(expected, rel=0.03)


def test_a_field_that_outweighs_the_other_leaves_the_site_uncertain():
    speck = whole_grains(np.array([0.01]))
    summary = pool([normal_grains(1000), speck], DEFAULTS).summary
    assert summary["d50_area_high_mm"] > 2 * summary["d50_area_mm"]


@pytest.mark.parametrize("edge_rule", get_args(EdgeRule))
def test_limits_are_finite_and_hold_the_estimate(edge_rule):
    rng = np.random.default_rng(0)
    visits = [Site(count, grains, 0.5).tables(rng) for count in (2, 3, 9) for grains in (2, 6, 60) * 6]
    for fields in [*visits, [field_of(discs(3, 20))] * 2]:
        pooled = pool(fields, Conventions(edge_rule=edge_rule))
        starts = np.cumsum([len(field.grains["edge_weight"]) for field in fields])[:-1]
        for row in pooled.percentiles:
            if sum(map(np.any, np.split(pooled.weight_by[row["weighting"]], starts))) > 1:
                assert 0 < row["low_mm"] <= row["size_mm"] <= row["high_mm"] < np.inf


@pytest.mark.parametrize("site", [Site(2, 200, 0.1), Site(3, 50, 0), Site(10, 30, 0.3)], ids=str)
def test_intervals_hold_the_truth_of_simulated_sites(site):
    rng = np.random.default_rng(0)
    held = coverage(site, (site.tables(rng) for _ in range(300)), ("area", "number", "grid"))
    assert 0.92 < held.mean() < 0.98
    assert held.min() > 0.89


def test_the_quarters_of_real_gravel_give_its_d50(real_data):
    parts = next(parts for name, parts in true_parts() if name == "seg_barton_creek")
    whole, *quarters = fields_of(parts)
    assert np.abs(d50_errors(whole, quarters[:4])).max() < 3
    assert np.abs(d50_errors(whole, quarters[1:5])).max() < 3
