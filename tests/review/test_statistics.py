import contextlib

import numpy as np
import pytest
from scipy import ndimage

from ecpn_jax.errors import EcpnError
from ecpn_jax.grains import Conventions
from ecpn_jax.grains.facts import Facts
from ecpn_jax.pipeline.result import measure
from ecpn_jax.quadrats import Quadrat
from ecpn_jax.results.findings import Findings
from ecpn_jax.review import edits
from ecpn_jax.review.draft import Draft
from ecpn_jax.review.gaps import Gaps
from ecpn_jax.review.statistics import LiveStatistics
from ecpn_jax.review.stops import Stops
from ecpn_jax.samples.origin import Origin

SHAPE = (160, 240)
TILTED = Quadrat(((40, 15), (210, 25), (250, 150), (10, 140)), 500, 400)
GESTURES = (edits.delete, edits.merge, edits.split, edits.draw, edits.leave_out, edits.take_in)


def cells(rng):
    seeds = np.zeros(SHAPE, np.int32)
    seeds.flat[rng.choice(seeds.size, 60, replace=False)] = np.arange(1, 61)
    return seeds[tuple(ndimage.distance_transform_edt(seeds == 0, return_indices=True)[1])]


@pytest.mark.parametrize(
    ("conventions", "is_masked", "quadrat"),
    [
        (Conventions(), False, None),
        (Conventions(weighting="number", axis="feret_min"), True, None),
        (Conventions(weighting="grid", edge_rule="exclude", cutoff_mm=5), False, None),
        (Conventions(), False, TILTED),
        (Conventions(axis="a_axis"), True, TILTED),
    ],
)
def test_after_every_edit_and_undo_the_numbers_are_those_of_measuring_afresh(conventions, is_masked, quadrat):
    rng = np.random.default_rng(0)
    mask = np.hypot(*(np.indices(SHAPE) - [[[80]], [[120]]])) < 110 if is_masked else None
    pixel_size_mm = quadrat.pixel_size_mm if quadrat else 0.3
    origin = Origin(name="cells", shape=SHAPE, pixel_size_mm=pixel_size_mm, quadrat=quadrat)
    draft = Draft(cells(rng), mask, with_ferets="feret" in conventions.axis)
    live, done = LiveStatistics(draft, conventions, pixel_size_mm, quadrat), []

    def apply(patch):
        draft.apply(patch)
        live.follow(patch)
        labels = draft.labels if draft.mask is None else draft.labels * draft.mask
        afresh, name = measure(Findings(origin, labels, draft.mask), conventions), conventions.weighting
        assert np.array_equal(live.table["label"], afresh.table["label"])
        np.testing.assert_allclose(live.weight, afresh.table[f"weight_by_{name}"], rtol=1e-9, atol=1e-9)
        expected = [afresh.summary[f"d{percent}_{name}_mm"] for percent in (16, 50, 84)]
        assert [live.summary()["curve"][percent] for percent in (16, 50, 84)] == pytest.approx(expected)

    for number in range(18):
        with contextlib.suppress(EcpnError):
            points = rng.uniform(0, SHAPE[::-1]) + rng.uniform(-35, 35, (3, 2))
            done.append(GESTURES[number % len(GESTURES)](draft, points))
            apply(done[-1])
    assert len(done) > 10
    for patch in done[:-7:-1]:
        apply(patch.reversed)


def test_stops_come_by_doubt_times_weight_with_gaps_among_them():
    labels = np.zeros((100, 300), np.int32)
    for label, (left, side) in enumerate([(10, 40), (60, 20), (100, 30), (150, 5)], 1):
        labels[20 : 20 + side, left : left + side] = label
    draft, facts = Draft(labels), Facts.about(labels, {"confidence": np.array([0.9, 0.5, 0.6, 0.1])})
    gaps = Gaps(*np.array([(200, 250, 20), (50, 50, 30), (600, 25, 900), (25, 5, 30)]), np.array([0.5, 1, 1]))
    live = LiveStatistics(draft, Conventions(edge_rule="include"))
    stops = list(Stops(draft, live, facts, gaps, seen=()))
    assert [stop.label or stop.point for stop in stops] == [3, (200, 50), 2, 1]
    assert [stop.stake for stop in stops] == pytest.approx([360 / 2900, 300 / 3500, 200 / 2900, 160 / 2900])
    assert [stop.label for stop in Stops(draft, live, facts, gaps, {stops[0].key, stops[1].key})] == [2, 1]
    by_number = LiveStatistics(draft, Conventions(edge_rule="include", weighting="number"))
    assert [stop.label for stop in Stops(draft, by_number, facts, None, seen=())] == [2, 3, 1]
