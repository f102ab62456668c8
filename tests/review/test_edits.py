import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage.draw import polygon2mask

from ecpn_jax.errors import EcpnError
from ecpn_jax.review import edits
from ecpn_jax.review.draft import Draft

Y, X = np.mgrid[:100, :200] + 0.5


def blocks():
    """Grains 1 and 2 touch, a crack of 2 px parts 2 from 3, and 4 lies apart."""
    labels = np.zeros((100, 200), np.int32)
    for label, columns in enumerate((np.s_[10:50], np.s_[50:90], np.s_[92:130], np.s_[170:190]), 1):
        labels[20:60, columns] = label
    return labels


def after(gesture, *points, labels=None, mask=None):
    draft = Draft(blocks() if labels is None else labels.copy(), mask)
    draft.apply(gesture(draft, np.array(points, float)))
    return draft


def areas(draft):
    return sorted(np.unique(draft.labels[draft.labels > 0], return_counts=True)[1].tolist())


def test_a_click_deletes_one_grain_and_a_drag_all_that_it_meets():
    assert np.array_equal(after(edits.delete, (60, 30)).labels, blocks() * (blocks() != 2))
    assert np.array_equal(after(edits.delete, (-50, 30), (100, 30)).labels, blocks() * (blocks() == 4))


def test_a_grain_in_pieces_is_deleted_whole():
    labels = np.where(blocks() == 4, 1, blocks())
    assert areas(after(edits.delete, (20, 30), labels=labels)) == [1520, 1600]


def test_a_merge_closes_the_crack_and_no_more():
    merged = after(edits.merge, (70, 40), (100, 40)).labels
    expected = blocks()
    expected[20:60, 50:130] = 5
    assert np.array_equal(merged, expected)


def test_a_merge_builds_no_bridge_between_grains_far_apart():
    assert areas(after(edits.merge, (120, 40), (180, 40))) == [1600, 1600, 1520 + 800]


@pytest.mark.parametrize(
    "stroke",
    [[(20, 5), (20, 80)], [(20, 35), (20, 45)], [(20, 80), (20, 40)]],
    ids=["right through", "within the grain", "half way"],
)
def test_a_split_parts_the_grain_along_the_stroke_and_loses_no_pixel(stroke):
    draft = after(edits.split, *stroke)
    assert np.array_equal(draft.labels > 0, blocks() > 0)
    assert areas(draft)[0] in (400, 440)
    assert len(np.unique(draft.labels[20:60, 10:20])) == len(np.unique(draft.labels[20:60, 21:50])) == 1


def test_a_split_spares_a_neighbour_that_it_only_enters_or_nicks():
    for stroke in ([(0, 40), (60, 40)], [(5, 50), (49, 24), (58, 18)]):
        labels = after(edits.split, *stroke).labels
        assert np.array_equal(labels == 2, blocks() == 2)
        assert len(np.unique(labels[blocks() == 1])) == 2


def test_a_split_that_stops_short_spares_a_small_neighbour_that_it_crosses():
    labels = blocks()
    labels[20:60, 10:42] = 0
    after_split = after(edits.split, (35, 40), (86, 40), labels=labels).labels
    assert np.array_equal(after_split == 1, labels == 1)
    assert len(np.unique(after_split[labels == 2])) == 2


def test_a_drag_spares_a_grain_that_it_grazes():
    labels = after(edits.merge, (30, 40), (45, 10), (70, 21), (95, 10), (110, 40)).labels
    assert np.array_equal(labels == 2, blocks() == 2)


@pytest.mark.parametrize("turns", [1, 1.25, 2])
def test_a_loop_that_runs_past_its_start_encloses_all_within_it(turns):
    angle = np.linspace(0, 2 * np.pi * turns, 200)
    radius = 40 - angle / 2
    loop = np.column_stack([100 + radius * np.cos(angle), 50 + radius * np.sin(angle)])
    distance, mask = np.hypot(X - 100, Y - 50), after(edits.leave_out, *loop).mask
    assert not mask[distance < 36].any()
    assert mask[distance > 41].all()


@pytest.mark.parametrize("is_joined", [False, True])
def test_redrawing_a_grain_smaller_leaves_no_ring(is_joined):
    one, other = (np.hypot(X - x, Y - 50) < 40 for x in (60, 135))
    angle = np.linspace(0, 2 * np.pi, 60)
    loop = np.column_stack([60 + 28 * np.cos(angle), 50 + 28 * np.sin(angle)])
    draft = after(edits.draw, *loop, labels=(one | other & is_joined).astype(np.int32))
    assert areas(draft) == pytest.approx([np.pi * 28**2, np.pi * 40**2][: 1 + is_joined], rel=0.1)


def test_one_stroke_splits_all_that_it_runs_through():
    assert len(areas(after(edits.split, (0, 40), (140, 40)))) == 7


def test_a_diagonal_split_halves_a_disc():
    disc = (np.hypot(X - 100, Y - 50) < 40).astype(np.int32)
    assert areas(after(edits.split, (50, 0), (150, 100), labels=disc)) == pytest.approx(
        [np.pi * 800] * 2, rel=0.03
    )


def test_a_drawn_grain_is_the_polygon():
    corners = np.array([(20.2, 70.1), (80.7, 65.3), (60.1, 95.4)])
    expected = polygon2mask((100, 200), corners[:, ::-1] - 0.5)
    assert np.array_equal(after(edits.draw, *corners).labels, blocks() + 5 * expected)


def test_drawing_over_a_grain_replaces_it_and_trims_its_neighbour():
    draft = after(edits.draw, (12, 22), (55, 22), (55, 58), (12, 58))
    assert areas(draft) == [800, 1600 - 5 * 36, 1520, 43 * 36]
    assert 1 not in draft.labels


def test_drawing_one_of_two_joined_grains_keeps_the_other():
    assert areas(after(edits.draw, (10, 20), (35, 20), (35, 60), (10, 60)))[:3] == [600, 800, 1000]


def test_drawing_across_a_grain_leaves_two_grains_and_not_one_in_pieces():
    draft = after(edits.draw, (25, 10), (35, 10), (35, 70), (25, 70))
    assert areas(draft) == [600, 600, 600, 800, 1520, 1600]


def test_an_area_is_left_out_and_taken_in_without_harm_to_the_labels():
    square = [(-20, -20), (70, -20), (70, 50), (-20, 50)]
    draft = after(edits.leave_out, *square)
    assert np.array_equal(draft.mask, (X > 70) | (Y > 50))
    with pytest.raises(EcpnError, match="no grain"):
        edits.delete(draft, np.array([(20.0, 30.0)]))
    draft.apply(edits.take_in(draft, np.array(square, float)))
    assert draft.mask is None
    assert np.array_equal(draft.labels, blocks())


def test_a_drawn_grain_stays_on_the_sample():
    draft = after(edits.draw, (20, 70), (80, 70), (80, 90), (20, 90), mask=X > 50)
    assert np.count_nonzero(draft.labels == 5) == 30 * 20


@pytest.mark.parametrize(
    ("gesture", "points", "cause"),
    [
        (edits.delete, [(150, 40)], "no grain"),
        (edits.delete, [(-5, 1000)], "no grain"),
        (edits.merge, [(20, 30), (30, 30)], "two or more"),
        (edits.split, [(20, 30)], "stroke through"),
        (edits.split, [(140, 0), (140, 99)], "crosses no grain"),
        (edits.draw, [(1, 1), (9, 9)], "right round"),
        (edits.draw, [(300, 1), (390, 9), (350, 90)], "on the picture"),
        (edits.draw, [(1, 1), (9, 9), (5, 5)], "too little"),
        (edits.leave_out, [(-9, -9), (900, -9), (-9, 900)], "nothing to measure"),
        (edits.take_in, [(1, 1), (90, 1), (1, 90)], "changes nothing"),
    ],
)
def test_a_gesture_that_does_nothing_says_why(gesture, points, cause):
    with pytest.raises(EcpnError, match=cause):
        after(gesture, *points)


def test_numbers_do_not_overflow():
    with pytest.raises(EcpnError, match="renumber"):
        after(edits.merge, (20, 30), (60, 30), labels=np.where(blocks() == 4, 2**31 - 1, blocks()))


def test_the_heart_of_a_ring_is_on_it():
    ring = (abs(np.hypot(X - 100, Y - 50) - 30) < 5).astype(np.int32)
    x, y = edits.heart_of(Draft(ring), 1)
    assert abs(np.hypot(x - 100, y - 50) - 30) < 2


@given(
    st.sampled_from([edits.delete, edits.split, edits.draw, edits.merge, edits.leave_out]),
    st.lists(st.tuples(st.floats(-20, 220), st.floats(-20, 120)), min_size=1, max_size=6),
)
def test_any_gesture_is_pure_and_reversible_and_only_a_merge_leaves_pieces(gesture, points):
    draft = Draft(blocks())
    digest = draft.digest
    try:
        patch = gesture(draft, np.array(points))
    except EcpnError:
        patch = None
    assert np.array_equal(draft.labels, blocks())
    if patch:
        draft.apply(patch)
        assert draft.digest != digest
        pieces = [
            ndimage.label(draft.labels == label, np.ones((3, 3)))[1]
            for label in draft.grains.columns["label"]
        ]
        assert gesture is edits.merge or set(pieces) <= {1}
        draft.apply(patch.reversed)
    assert np.array_equal(draft.labels, blocks())
    assert (draft.digest, draft.mask) == (digest, None)
