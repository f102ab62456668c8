import numpy as np
import pytest
from PIL import Image

from ecpn_jax import EcpnError, Stack, segment

pytestmark = pytest.mark.usefixtures("stand_in")


def test_files_and_arrays_give_the_same_grains(tmp_path, pebbles):
    photo = pebbles(7)
    Image.fromarray(photo).save(tmp_path / "a.png")
    labels, edges, table = segment(str(tmp_path / "a.png"), method="ncut", pixel_size="2mm")
    assert labels.shape == edges.shape == (90, 120)
    assert table["b_axis_mm"] == pytest.approx([40] * 7, rel=0.03)
    forms = [photo, photo / 255, photo.astype(np.uint16) * 257, photo.astype(int), photo[..., 0]]
    for source in [*forms, tmp_path, Image.fromarray(photo), Stack(photo)]:
        result = segment(source, method="ncut")
        np.testing.assert_array_equal(result.labels, labels)
        assert "b_axis_px" in result.table


def test_frames_are_put_in_order(pebbles, stand_in):
    frames = [pebbles(count) for count in (1, 2, 3)]
    for source in (frames, np.stack(frames), np.stack(frames)[..., 0]):
        assert segment(source, method="ncut", angles=[45, "ppl", 0]).labels.max() == 2
        stack, _ = stand_in[-1]
        assert stack.angles_deg == (0, 45)
        np.testing.assert_array_equal(stack.crossed[0][..., 0], frames[2][..., 0])


def test_a_mask_leaves_grains_out(pebbles):
    keep = np.ones((90, 120), bool)
    keep[:30] = False
    assert segment(pebbles(7), method="ncut", mask=keep).labels.max() == 3


def test_options_reach_the_method(pebbles, stand_in):
    segment(pebbles(), method="ncut", grain_size="0.3 mm", pixel_size="10um", settings={"radius": 3})
    segment(pebbles(), method="ncut", grain_size="25px")
    assert [options for _, options in stand_in] == [{"radius": 3, "grain_size_px": 30}, {"grain_size_px": 25}]


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        (np.zeros((3, 20, 20)), {}, r"must be \(H, W\)"),
        (np.zeros((0, 20, 3)), {}, r"must be \(H, W\)"),
        (None, {}, r"must be \(H, W\)"),
        (np.zeros((2, 20, 20, 3)), {}, "2 frames need as many angles"),
        (np.zeros((20, 20)), {"pixel_size": 0.39}, "with a unit"),
        (np.zeros((20, 20)), {"angles": [float("nan")]}, "angle"),
        (np.zeros((20, 20)), {"mask": np.zeros((20, 20))}, "leaves nothing"),
    ],
)
def test_mistakes_are_named(source, options, cause):
    with pytest.raises(EcpnError, match=cause):
        segment(source, method="ncut", **options)


def test_a_folder_of_several_samples_is_refused(tmp_path, pebbles):
    for name in "ab":
        Image.fromarray(pebbles()).save(tmp_path / f"{name}.png")
    with pytest.raises(EcpnError, match="2 samples"):
        segment(tmp_path, method="ncut")
