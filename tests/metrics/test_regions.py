import numpy as np
import pytest
from PIL import Image
from skimage.measure import regionprops
from skimage.segmentation import expand_labels

from ecpn_jax.metrics import pool_scores, score_instances, score_superpixels, tally_image
from ecpn_jax.simulation import fabric


def boxes(*spans):
    """Grains 20 px high, each from one column to another."""
    labels = np.zeros((40, 200), np.int32)
    for number, (left, right) in enumerate(spans, start=1):
        labels[10:30, left:right] = 7 * number
    return labels


def test_instance_scores_by_hand():
    truth = boxes((0, 20), (30, 50), (60, 80), (90, 94))  # the last is too small to count
    found = boxes((0, 20), (30, 46), (60, 68), (120, 140))  # IoU 1, 0.8, a small piece, and a false grain
    scores = score_instances(truth, found)
    assert scores == pytest.approx(
        {
            **dict.fromkeys(("f1", "precision", "recall"), 2 / 3),
            "pq": 1.8 / 3,
            "ap50": 2 / 4,
            "ap75": 2 / 4,
            "ap90": 1 / 5,
            "covering": 400 * (1 + 0.8 + 0.4) / 1280,
            "d50_error": 0,
        },
        abs=1e-9,
    )
    assert score_instances(truth, found, partial=True)["f1"] == pytest.approx(4 / 5)
    truth[:, 110:] = -1
    assert score_instances(truth, found)["f1"] == pytest.approx(4 / 5)


def test_empty_images():
    assert np.isnan(list(score_instances(boxes(), boxes((0, 20))).values())).all()
    scores = score_instances(boxes((0, 20)), boxes())
    assert scores.pop("d50_error") == 1
    assert not any(scores.values())


@pytest.mark.parametrize("partial", [False, True])
def test_instance_scores_of_real_gravel_equal_a_loop_over_its_grains(crops, partial):
    truth = np.asarray(Image.open(crops / "labelled/labels/river.png")).astype(int)
    found = np.roll(expand_labels(truth, 2), (2, 3), (0, 1))
    found[found % 7 == 3] += 1  # merges
    found[::50] = found.max() + 1
    truth *= truth % 5 > 0
    true_grains, grains = regionprops(truth), regionprops(found)
    iou = np.zeros((len(true_grains), len(grains)))
    for i, j in np.ndindex(iou.shape):
        shared = np.sum(found[tuple(true_grains[i].coords.T)] == grains[j].label)
        iou[i, j] = shared / (true_grains[i].area + grains[j].area - shared)
    wide = [grain.axis_minor_length >= 12 for grain in true_grains]
    judged = [grain for grain in grains if not partial or np.mean(truth[tuple(grain.coords.T)] > 0) > 0.5]
    unmatched = {grain.label for grain, best in zip(grains, iou.max(axis=0), strict=True) if best <= 0.5}
    false = sum(grain.label in unmatched and grain.axis_minor_length >= 12 for grain in judged)
    hits = np.sum(iou[wide] > 0.5)

    def d50(regions):
        size, area = np.array(
            sorted((r.axis_minor_length, r.area) for r in regions if r.axis_minor_length >= 12)
        ).T
        return np.interp(area.sum() / 2, area.cumsum() - area / 2, size)

    expected = {
        "f1": 2 * hits / (hits + false + sum(wide)),
        "covering": np.average(iou.max(axis=1), weights=[grain.area for grain in true_grains]),
        "d50_error": abs(d50(judged) / d50(true_grains) - 1),
    }
    scores = score_instances(truth, found, partial=partial)
    assert 0 < expected["f1"] < 1
    assert {name: scores[name] for name in expected} == pytest.approx(expected, abs=1e-9)


def test_superpixel_scores_by_hand():
    x = np.tile(np.arange(40), (40, 1))
    assert score_superpixels(x // 20, x // 10) == {"boundary_recall": 1, "undersegmentation": 0, "asa": 1}
    assert score_superpixels(x // 20, x // 16) == pytest.approx(
        {"boundary_recall": 0, "undersegmentation": 8 / 40, "asa": 36 / 40}
    )


def test_unlabelled_grains_cost_nothing_if_declared():
    found = boxes((10, 40), (70, 100), (140, 170))
    truth = boxes((10, 40), (70, 100))
    blanked = np.where(np.arange(200) > 120, -1, truth)
    names = ("grain_f1", "matched_ods", "pixelwise_f", "superpixel_asa")
    for tally in (tally_image(truth, found, None, partial=True), tally_image(blanked, found, None)):
        assert [pool_scores([tally])[name] for name in names] == [1] * 4
    assert pool_scores([tally_image(truth, found, None)])["matched_ods"] == pytest.approx(0.8)


def test_chance_is_what_an_unrelated_rock_scores():
    truth, other = (fabric(seed, rock="quartzite", shape=(256, 256), grain_size_px=26) for seed in (0, 1))
    scores = pool_scores([tally_image(truth, other, None)])
    assert scores["matched_ods"] > 0.2
    assert scores["matched_chance"] == pytest.approx(scores["matched_ods"], abs=0.05)
