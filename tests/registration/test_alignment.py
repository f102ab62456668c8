from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage, spatial
from skimage.registration import phase_cross_correlation
from skimage.transform import EuclideanTransform, warp

from ecpn_jax import EcpnError
from ecpn_jax.io.images import read_image
from ecpn_jax.registration import AlignmentError, Motion, aligned_stack, find_alignment
from ecpn_jax.roles import Role
from ecpn_jax.samples.finding import find_samples
from ecpn_jax.samples.reading import read_arrays, read_sample
from ecpn_jax.simulation import simulate

HEIGHT, WIDTH = 300, 400
CENTRE = 215.3 + 141.8j
CORNERS = CENTRE + 140 * np.array([1, 1j, -1, -1j])


def stage(turn_deg=0.0, shift=0j):
    turn = np.exp(1j * np.deg2rad(turn_deg))
    return Motion(turn, CENTRE - turn * CENTRE + shift)


def photograph(motion, angle_deg=None, seed=0):
    """A mosaic, drawn anew for each frame so that the truth is exact. Without an angle, in plane light."""
    rng = np.random.default_rng(seed)
    seeds, colours, extinction = (
        rng.uniform(-150, 550, (700, 2)),
        rng.uniform(0.3, 1, (700, 3)),
        rng.random(700),
    )
    y, x = np.mgrid[:HEIGHT, :WIDTH] + 0.5
    points = motion.inverse()(x + 1j * y)
    distances, grains = spatial.KDTree(seeds).query(np.dstack([points.real, points.imag]), k=2)
    gap = (distances[..., 1] - distances[..., 0])[..., None]
    if angle_deg is None:
        light = (0.8 - 0.3 * np.exp(-(gap**2) / 4)).repeat(3, axis=2)
    else:
        lit = colours * np.abs(np.sin(2 * np.deg2rad(angle_deg - 90 * extinction)))[:, None]
        near = np.clip(0.5 + gap / 3, 0, 1)
        light = near * lit[grains[..., 0]] + (1 - near) * lit[grains[..., 1]]
    noise = np.random.default_rng(int(angle_deg or 0) % 360).normal(0, 2, light.shape)
    return (10 + 230 * light + noise).clip(0, 255).astype(np.uint8)


def assert_recovered(found, truth):
    for motion, true in zip(found, truth, strict=True):
        assert np.abs(motion(CORNERS) - true(CORNERS)).max() < 0.5
        assert abs(motion.after(true.inverse()).angle_deg) < 0.1


@pytest.mark.parametrize(
    ("turns_deg", "stated_deg"), [((33.4, 57.1), (0, 30, 60)), ((-24.6, -131.0), (None,) * 3)]
)
def test_a_turning_stage_is_recovered_past_a_crosshair_and_a_scale_bar(turns_deg, stated_deg):
    truth = [stage(), stage(shift=3.3 - 1.6j), *(stage(turn, 3.3 - 1.6j) for turn in turns_deg)]
    frames = [photograph(motion, angle) for motion, angle in zip(truth, (None, 0, *turns_deg), strict=True)]
    for frame in frames:
        frame[149:151], frame[:, 199:201], frame[270:280, 290:380] = 0, 0, 255
    motions, residual_px = find_alignment(frames, angles_deg=[None, *stated_deg], first_is_plane=True)
    assert_recovered(motions, truth)
    assert residual_px < 0.5


def test_a_turned_stack_has_its_true_angles_and_only_what_all_frames_see():
    truth = [stage(turn) for turn in (0, -36, -57)]
    frames = [photograph(motion, -motion.angle_deg) for motion in truth]
    keep = np.ones((HEIGHT, WIDTH), bool)
    keep[200:215, 150:250] = False
    stack = read_arrays(frames, [Role("crossed", angle) for angle in (0, 30, 60)], mask=keep).stack
    assert stack.angles_deg == pytest.approx((0, 36, 57), abs=0.1)
    seen = np.ones_like(keep)
    for motion in truth:
        shift = motion(0.5 + 0.5j) - (0.5 + 0.5j)
        moved = EuclideanTransform(rotation=np.angle(motion.turn), translation=(shift.real, shift.imag))
        seen &= warp(keep, moved, order=0)
    assert np.mean(stack.mask != seen) < 0.002
    assert np.abs(stack.crossed[2].astype(int) - photograph(stage(), 57))[stack.mask].mean() < 3


def test_frames_a_few_pixels_apart_in_size_land_on_the_first_grid():
    first, second = photograph(stage(), 0), photograph(stage(), 40)
    stack, _ = aligned_stack([first, second[3:, 2:-4]], [None, None], [0, 40], first_is_plane=False)
    assert stack.angles_deg == (0, 40) and stack.shape == (HEIGHT, WIDTH)
    assert stack.mask.sum() == stack.mask[3:, 2:-4].sum() == (HEIGHT - 3) * (WIDTH - 6)
    assert np.abs(stack.crossed[1].astype(int) - second)[stack.mask].mean() < 1


def test_aligned_and_blank_frames_are_left_untouched():
    frames = [photograph(stage()), photograph(stage(), 0), np.zeros((HEIGHT, WIDTH, 3), np.uint8)]
    stack, _ = aligned_stack(list(frames), [None] * 3, [None, 0, 45], first_is_plane=True)
    assert stack.mask is None and all(ours is given for ours, given in zip(stack.frames, frames, strict=True))


def test_a_frame_of_another_field_fails_a_sample_that_the_user_insists_on(tmp_path):
    for angle, seed in ((0, 0), (30, 0), (60, 1)):
        Image.fromarray(photograph(stage(), angle, seed)).save(tmp_path / f"xpl_{angle}.bmp")
    assert [len(sample.frames) for sample in find_samples([tmp_path])] == [2, 1]
    (tmp_path / "frames.csv").write_text("file,angle\nxpl_0,0\nxpl_30,30\nxpl_60,60\n")
    (sample,) = find_samples([tmp_path])
    with pytest.raises(EcpnError, match=r"xpl_60.bmp: .* does not align"):
        read_sample(sample)
    assert read_sample(replace(sample, align=False)).origin.alignment_residual_px is None


@pytest.mark.parametrize("crop", [np.s_[::2, ::2], np.s_[:60, :80]])
def test_a_frame_at_another_magnification_or_a_scrap_is_refused(crop):
    with pytest.raises(AlignmentError):
        find_alignment([photograph(stage(), 0), photograph(stage(), 40)[crop]])


def test_a_simulated_section_is_recovered_when_turned():
    """The simulator's camera shakes too, so the truth is the turn after the frames' own small shifts."""
    frames = simulate(
        3, shape=(HEIGHT, WIDTH), rock="granite", grain_size_px=35, angles_deg=(0, 40)
    ).stack.crossed
    turned = Image.fromarray(frames[1]).rotate(
        43, Image.Resampling.BICUBIC, center=(CENTRE.real, CENTRE.imag)
    )
    truth = [Motion(), stage(-43).after(find_alignment(frames).motions[1])]
    assert_recovered(find_alignment([frames[0], np.asarray(turned)], angles_deg=[0, 40]).motions, truth)


SAND = "sections/loose_sand/NZ23-054 01 2.5x {} final.jpg"


@pytest.mark.parametrize(
    "names",
    [
        (SAND.format("XPL00"), SAND.format("XPL45")),
        ("sections/sandstone/ppl.jpg", "sections/sandstone/xpl.jpg"),
    ],
)
def test_a_shift_added_to_a_real_frame_is_recovered(crops, names):
    first, second = (read_image(crops / name)[0] for name in names)
    shifted = np.dstack([ndimage.shift(second[..., c], (-4.3, 2.6), mode="nearest") for c in range(3)])
    before, after = (find_alignment([first, frame]).motions[1] for frame in (second, shifted))
    assert abs(after(CENTRE) - before(CENTRE) - (2.6 - 4.3j)) < 0.2


def test_a_real_pair_has_the_shift_that_scikit_image_finds(crops):
    frames = [read_image(crops / f"sections/sandstone/{light}.jpg")[0] for light in ("ppl", "xpl")]
    slopes = [ndimage.gaussian_gradient_magnitude(frame.mean(axis=2), 2) for frame in frames]
    down, right = phase_cross_correlation(*slopes[::-1], upsample_factor=4, normalization=None)[0]
    assert np.hypot(down, right) > 5
    assert abs(find_alignment(frames).motions[1](CENTRE) - CENTRE - complex(right, down)) < 1


def test_a_real_frame_in_other_light_is_recovered_when_turned(crops):
    frames = [read_image(crops / SAND.format(light))[0] for light in ("XPL00", "XPL45")]
    turned = Image.fromarray(frames[1]).rotate(
        48, Image.Resampling.BICUBIC, center=(CENTRE.real, CENTRE.imag)
    )
    truth = stage(-48).after(find_alignment(frames).motions[1])
    found = find_alignment([frames[0], np.asarray(turned)], angles_deg=[0, 45]).motions[1]
    assert np.abs(found(CORNERS) - truth(CORNERS)).max() < 1
