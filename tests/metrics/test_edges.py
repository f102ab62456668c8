import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from skimage import morphology

from ecpn_jax import EcpnError, metrics
from ecpn_jax.metrics.thinning import thin
from ecpn_jax.simulation import fabric

HALF = np.array([0.5])


def column(x, width=1):
    lines = np.zeros((40, 40), bool)
    lines[:, x : x + width] = True
    return lines


def strong(lines):
    return lines * np.uint8(255)


def matched_f(truth, found, tolerance_px=2.0):
    counts = metrics.matched_counts(truth, strong(found), tolerance_px=tolerance_px)
    return metrics.score_matched(counts[None])["ods"]


def test_matches_on_real_gravel_are_those_of_berkeleys_code(crops):
    """The counts are from pyEdgeEval 0.2.8, which wraps that code."""
    lines = metrics.outlines(np.asarray(Image.open(crops / "labelled/labels/river.png")))
    grey = np.asarray(Image.open(crops / "labelled/images/river.jpg").convert("L"), float)
    edges = (16 * ndimage.gaussian_gradient_magnitude(grey, 2)).clip(0, 255).astype(np.uint8)
    counts = metrics.matched_counts(lines, edges, tolerance_px=2, thresholds=np.array([0.25, 0.5, 0.75]))
    expected = [[4576, 18768, 4576, 7152], [3180, 8521, 3180, 7152], [1686, 3349, 1686, 7152]]
    np.testing.assert_allclose(counts, expected, rtol=0.003)


@pytest.mark.parametrize("seed", range(6))
def test_thinning_equals_scikit_image(seed):
    rng = np.random.default_rng(seed)
    mask = ndimage.gaussian_filter(rng.normal(size=(50, 70)), seed / 2) > rng.normal(0, 0.05)
    masks = np.stack([mask, ~mask])[:, seed:, seed:]
    np.testing.assert_array_equal(thin(masks), list(map(morphology.thin, masks)))


@pytest.mark.parametrize("tolerance_px", [0, 1.5, 2, 5])
def test_the_matching_is_as_large_as_the_hungarian_one(tolerance_px):
    truth, found = map(morphology.thin, np.random.default_rng(0).random((2, 30, 45)) < 0.12)
    near = cdist(np.argwhere(found), np.argwhere(truth)) <= tolerance_px
    size = near[linear_sum_assignment(near, maximize=True)].sum()
    for people in (1, 2):
        counts = metrics.matched_counts(
            [truth] * people, strong(found), tolerance_px=tolerance_px, thresholds=HALF
        )
        assert counts.tolist() == [[size, found.sum(), people * size, people * truth.sum()]]


def test_a_match_may_move_a_whole_line_of_others_along():
    """Each pixel's nearest partner is the wrong one, but for the two at the ends."""
    truth, found = np.zeros((2, 3, 300), bool)
    truth[1, 1:], found[1, :-1] = True, True
    assert matched_f(truth, found, 1) == 1


def test_a_shift_is_forgiven_up_to_the_tolerance_and_a_double_edge_is_not():
    assert matched_f(column(20), column(22)) == 1
    assert matched_f(column(20), column(23)) == 0
    assert matched_f(column(20), column(19) | column(21)) == pytest.approx(2 / 3)


def test_a_perfect_wide_edge_map_matches_the_outlines():
    labels = fabric(0, rock="granite", shape=(200, 200), grain_size_px=40)
    assert matched_f(metrics.outlines(labels), metrics.outline_band(labels)) > 0.98
    assert matched_f(metrics.outlines(labels), metrics.outlines(labels), 0) == 1


def test_pixelwise_scores_equal_a_plain_loop():
    rng = np.random.default_rng(0)
    truth, known = rng.random((2, 3, 20, 30)) < np.array([0.2, 0.9])[:, None, None, None]
    edges = (rng.integers(180, size=truth.shape) + truth * np.array([20, 50, 75])[:, None, None]).astype("u1")
    counts = [metrics.pixelwise_counts(t, e, known=k) for t, e, k in zip(truth, edges, known, strict=True)]
    scores = metrics.score_pixelwise(np.stack(counts), known.sum())

    def f(found, where=known):
        return 2 * (found & truth)[where].sum() / (found[where].sum() + truth[where].sum())

    maps = [edges.astype(int) * 100 >= 255 * k for k in range(1, 100)]
    own = [known & (np.arange(3) == image)[:, None, None] for image in range(3)]
    best = [max(maps, key=lambda found, where=where: f(found, where)) & where for where in own]
    half = maps[49]
    assert scores == pytest.approx(
        {
            "precision": truth[half & known].mean(),
            "recall": half[truth & known].mean(),
            "f": f(half),
            "accuracy": (half == truth)[known].mean(),
            "iou": f(half) / (2 - f(half)),
            "mean_iou": np.mean([f(half, where) / (2 - f(half, where)) for where in own]),
            "ods": max(map(f, maps)),
            "ois": f(np.any(best, axis=0)),
            "threshold": (np.argmax([f(found) for found in maps]) + 1) / 100,
        }
    )


def test_average_precision_leaves_out_the_branch_that_doubles_back():
    counts = np.array([[[50, 500, 50, 100], [80, 100, 80, 100], [20, 20, 20, 100]]])
    scores = metrics.score_matched(counts, thresholds=np.array([0.25, 0.5, 0.75]))
    assert scores["ap"] == pytest.approx(0.6 * 0.9, abs=0.011)


def test_blank_maps_score_zero():
    blank = np.zeros((40, 40), bool)
    assert matched_f(column(5), blank) == matched_f(blank, column(5)) == matched_f(blank, blank) == 0


@pytest.mark.parametrize(
    ("edges", "tolerance_px", "message"),
    [
        (np.zeros((40, 41), np.uint8), 2, "shape"),
        (np.zeros((40, 40)), 2, "must be uint8"),
        (np.zeros((40, 40), np.uint8), 1000, "tolerance must be 0 to 50"),
    ],
)
def test_bad_input_is_named(edges, tolerance_px, message):
    with pytest.raises(EcpnError, match=message):
        metrics.matched_counts(column(5), edges, tolerance_px=tolerance_px)
