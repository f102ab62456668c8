import numpy as np
import pytest
from scipy import ndimage
from skimage.measure import label

from ecpn_jax import EcpnError
from ecpn_jax.extinction import angle_and_amplitude, fit_curve
from ecpn_jax.simulation import ROCKS, fabric, simulate
from ecpn_jax.simulation.materials import MATERIALS
from ecpn_jax.simulation.rocks import CLUTTERED_ROCKS
from ecpn_jax.simulation.textures import TEXTURES

SMALL = {"shape": (96, 128), "grain_size_px": 30}


@pytest.mark.parametrize("rock", ROCKS | CLUTTERED_ROCKS)
def test_grains_are_connected_and_numbered(rock):
    section = simulate(3, rock=rock, angles_deg=(0, 30), **SMALL)
    assert section.stack.shape == section.labels.shape == (96, 128)
    assert section.labels.dtype == np.int32
    count = section.labels.max()
    assert count > 5
    assert label(section.labels, connectivity=1).max() == np.count_nonzero(np.unique(section.labels)) == count


def test_a_seed_fixes_the_section_whatever_the_angles():
    first, again, other = (simulate(seed, angles_deg=(0, 30), **SMALL) for seed in (1, 1, 2))
    plane_only = simulate(1, angles_deg=(), **SMALL)
    np.testing.assert_array_equal(first.stack.frames, again.stack.frames)
    np.testing.assert_array_equal(first.stack.plane, plane_only.stack.plane)
    np.testing.assert_array_equal(first.labels, plane_only.labels)
    assert (first.labels != other.labels).any()


def test_fabric_gives_the_labels_but_for_scale_bars():
    differing = []
    for seed in range(25):
        labels, bare = simulate(seed, angles_deg=(), **SMALL).labels, fabric(seed, **SMALL)
        assert not labels[bare == 0].any()
        differing.append(((labels > 0) != (bare > 0)).mean())
        assert differing[-1] or (labels == bare).all()
    assert 0 < np.count_nonzero(differing) < 8
    assert max(differing) < 0.1


def test_extinction_repeats_every_quarter_turn_and_changes_at_grain_edges():
    section = simulate(0, rock="quartzite", shape=(160, 160), grain_size_px=40)
    frames = np.array(section.stack.crossed, float)
    assert np.abs(frames[0] - frames[6]).mean() < 0.25 * np.abs(frames[0] - frames[3]).mean()
    angle_deg, _ = angle_and_amplitude(fit_curve(section.stack.crossed, section.stack.angles_deg))
    step_deg = np.abs((angle_deg[:, 6:] - angle_deg[:, :-6] + 45) % 90 - 45)
    same = section.labels[:, 6:] == section.labels[:, :-6]
    assert np.median(step_deg[same]) < 3
    assert np.median(step_deg[~same]) > 12


def test_olivine_is_cracked_but_keeps_one_extinction():
    section = simulate(4, rock="troctolite", shape=(200, 200), grain_size_px=70)
    angle_deg, _ = angle_and_amplitude(fit_curve(section.stack.crossed, section.stack.angles_deg))
    grey, agreement = section.stack.plane.mean(axis=2), []
    for number in np.flatnonzero(np.bincount(section.labels.ravel())[1:] > 800) + 1:
        inside = ndimage.binary_erosion(section.labels == number, iterations=3)
        if (grey[inside] < 0.7 * np.median(grey[inside])).mean() > 0.04:
            agreement.append(abs(np.exp(4j * np.deg2rad(angle_deg[inside])).mean()))
    assert len(agreement) >= 3
    assert np.median(agreement) > 0.9


@pytest.mark.parametrize(
    ("rock", "low", "high"), [("granite", 0, 0.01), ("lithic_sandstone", 0.01, 0.2), ("loose_sand", 0.3, 0.7)]
)
def test_space_between_grains(rock, low, high):
    assert low <= np.mean([fabric(seed, rock=rock, **SMALL) == 0 for seed in range(6)]) <= high


@pytest.mark.parametrize("size_px", [12, 40, 120])
def test_grain_size_is_the_median_diameter_by_area(size_px):
    labels = fabric(0, rock="quartzite", shape=(8 * size_px,) * 2, grain_size_px=size_px)
    area = np.bincount(labels.ravel())[labels[labels > 0]]
    assert 2 * np.sqrt(np.median(area) / np.pi) == pytest.approx(size_px, rel=0.25)


def test_any_size_within_the_limits_works():
    rng = np.random.default_rng(0)
    for seed in range(30):
        shape = tuple(rng.integers(32, 70, 2).tolist())
        section = simulate(seed, shape=shape, grain_size_px=8 * 40 ** rng.random(), angles_deg=(10,))
        assert section.stack.shape == shape


def test_the_tables_name_each_other_rightly():
    assert {name for material in MATERIALS.values() for name in material.textures} == TEXTURES.keys()
    rocks = (ROCKS | CLUTTERED_ROCKS).values()
    assert {name for rock in rocks for name in (*rock.grains, *rock.matrix)} == MATERIALS.keys()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"rock": "cheese"}, "unknown rock 'cheese'; choose quartz_sandstone"),
        ({"shape": (64, 10**6)}, "each side must be 32 to 4096"),
        ({"grain_size_px": 1}, "grain size must be 8 to 1000"),
        ({"grain_size_px": np.nan}, "grain size must be"),
        ({"angles_deg": (0, np.inf)}, "finite"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(EcpnError, match=message):
        simulate(0, **arguments)


def test_grains_look_like_their_minerals():
    section = simulate(1, rock="magnetite_quartzite", shape=(200, 200), grain_size_px=36, angles_deg=())
    minerals = np.array(section.minerals)
    assert len(minerals) == section.labels.max()
    brightness = ndimage.mean(section.stack.plane[..., 1], section.labels, np.arange(len(minerals)) + 1)
    assert np.quantile(brightness[minerals == "opaque"], 0.9) < brightness[minerals == "quartz"].min()


def test_rock_fragments_are_lithic():
    section = simulate(0, rock="lithic_sandstone", angles_deg=(), shape=(200, 200), grain_size_px=24)
    named = set(zip(section.materials, section.minerals, strict=True))
    assert named >= {("chert", "lithic"), ("volcanic", "lithic"), ("plagioclase", "feldspar")}


def test_pores_are_as_blue_as_the_dye_says_within_grains_too():
    sections = [simulate(seed, rock="arkose", angles_deg=(), **SMALL) for seed in range(24)]
    assert {section.dyed for section in sections} == {True, False}
    within = []
    for section in sections:
        red, _, blue = np.moveaxis(np.log(section.stack.plane + 5.0), -1, 0)
        tint = blue - red - np.median((blue - red)[section.epoxy < 0.05])
        if section.pores.mean() > 0.05:
            assert (np.quantile(tint[section.pores], 0.8) > 0.2) == section.dyed  # bubbles are colourless
        within += [*tint[section.pores & ndimage.binary_erosion(section.labels, iterations=3) & section.dyed]]
    assert len(within) > 300
    assert np.median(within) > 0.1


def test_bubbles_are_pores_even_in_matrix(monkeypatch):
    bubbly = [simulate(seed, rock="wacke", angles_deg=(), **SMALL) for seed in range(20)]
    monkeypatch.setattr("ecpn_jax.simulation.section.add_bubbles", lambda *_, **__: None)
    plain = [simulate(seed, rock="wacke", angles_deg=(), **SMALL) for seed in range(20)]
    gained = np.array([a.pores & ~b.pores for a, b in zip(bubbly, plain, strict=True)])
    assert gained.sum() > 50
    assert not np.array([section.labels for section in bubbly])[gained].any()


def test_a_gravel_bed_has_no_minerals_or_pores():
    bed = simulate(0, rock="river_gravel", **SMALL)
    assert (bed.minerals, bed.dyed, bed.pores.any()) == ((), False, False)
