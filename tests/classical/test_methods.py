import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from skimage import measure, segmentation

from classical import gl_slic, normalized_cut, slic, slic_clusters
from classical.clustering import assign_pixels, seed_centres
from classical.superpixels import absorb_fragments
from ecpn_jax.errors import EcpnError
from ecpn_jax.extinction import linear_to_srgb
from ecpn_jax.io.masks import read_labels
from ecpn_jax.metrics.instances import score_instances
from ecpn_jax.metrics.superpixels import score_superpixels
from ecpn_jax.segmenters import load_segmenter
from ecpn_jax.stack import Stack

both_methods = pytest.mark.parametrize("method", [gl_slic, normalized_cut])


def mosaic():
    """16 grains that fill a square."""
    seeds = np.zeros((160, 160), int)
    centres = np.indices((4, 4)) * 40 + np.random.default_rng(0).integers(14, 26, (2, 4, 4))
    seeds[*centres] = np.arange(1, 17).reshape(4, 4)
    return segmentation.expand_labels(seeds, 160)


def assert_connected_from_1(labels):
    assert labels.dtype == np.int32
    assert labels.max() == len(np.unique(labels[labels > 0])) == measure.label(labels, connectivity=1).max()


def assert_reaches_scikit_image(image, truth, n_segments, slic=slic):
    theirs = segmentation.slic(image, n_segments)
    ours = slic(image, theirs.max())
    assert_connected_from_1(ours)
    assert ours.max() == pytest.approx(theirs.max(), rel=0.1)
    found, expected = score_superpixels(truth, ours), score_superpixels(truth, theirs)
    assert found["asa"] > expected["asa"] - 0.005
    assert found["boundary_recall"] > expected["boundary_recall"] - 0.01


def test_slic_reaches_scikit_image(pebbles):
    assert_reaches_scikit_image(*pebbles, 400)


class TestSlicClusters(chex.TestCase):
    @pytest.fixture(autouse=True)
    def keep_pebbles(self, pebbles):
        self.pebbles = pebbles

    @chex.variants(with_jit=True, without_jit=True)
    def test_they_reach_scikit_image_once_connected(self):
        def connected_clusters(image, n_segments):
            clusters = self.variant(slic_clusters, static_argnums=1)(image, int(n_segments))
            return absorb_fragments(np.asarray(clusters), n_segments)

        assert_reaches_scikit_image(*self.pebbles, 400, connected_clusters)


def test_slic_reaches_scikit_image_on_gravel(crops):
    image = np.asarray(Image.open(crops / "labelled/images/river.jpg"))
    assert_reaches_scikit_image(image, read_labels(crops / "labelled/labels/river.png"), 560)


def test_seeds_move_off_an_edge():
    features = np.broadcast_to(np.arange(9) >= 4, (3, 9, 9)).astype(np.float32)
    assert seed_centres(features, (1, 1))[1].item() == pytest.approx(1 / 9)


def test_pixels_take_the_nearest_centre_unless_they_are_outvoted():
    """Across the edges of tiles too."""
    is_right = np.arange(300) > np.arange(270)[:, None] // 90 + 252
    features = np.broadcast_to(is_right, (3, 270, 300)) * np.float32(100)
    features[:, 5::6, 1:250:3] = 100
    centres = np.array([[[0, 0]]] * 2 + [[[0, 100]]] * 3, np.float32)
    np.testing.assert_array_equal(assign_pixels(features, centres), 1 + (features[0] > 0))
    np.testing.assert_array_equal(assign_pixels(features, centres, vote=True), 1 + is_right)


def test_clusters_under_jit_and_vmap_are_those_of_tiles(pebbles):
    images = np.stack([pebbles[0][:80, :96], pebbles[0][80:160, :96]])
    masks = images[..., 0] > 45

    def clusters(image, mask):
        return slic_clusters(image, 60, mask=mask, texture_weight=1)

    found = jax.jit(jax.vmap(clusters))(images, masks)
    assert np.mean(found == np.stack(list(map(clusters, images, masks)))) > 0.97


@both_methods
@pytest.mark.parametrize(
    "convert",
    [
        np.copy,
        lambda rgb: rgb[..., 1],
        lambda rgb: rgb * np.uint16(257),
        lambda rgb: rgb / 255,
        jnp.asarray,
        np.invert,
    ],
    ids=["rgb", "grey", "16-bit", "float", "jax", "dark on white"],
)
def test_pebbles_are_found_and_the_ground_is_no_grain(pebbles, method, convert):
    image, truth = pebbles
    found = method(convert(image))
    assert_connected_from_1(found.labels)
    scores = score_instances(truth, found.labels)
    assert scores["f1"] > 0.95
    assert scores["covering"] > 0.85
    assert found.edges[segmentation.find_boundaries(truth)].mean() > 2 * found.edges.mean()


@both_methods
def test_a_few_pebbles_on_bare_ground_are_found(pebbles, method):
    image, truth = pebbles[0][:40, :120], pebbles[1][:40, :120]
    ground = np.random.default_rng(0).normal(50, 3, (300, 400, 3)).astype(np.uint8)
    ground[100:140, 100:220] = image
    assert score_instances(np.pad(truth, ((100, 160), (100, 180))), method(ground).labels)["f1"] == 1


@both_methods
def test_touching_grains_of_one_colour_are_no_backdrop(method):
    truth = mosaic()
    lines = segmentation.find_boundaries(truth, mode="outer")
    lines[::12] = lines[1::12] = lines[:, ::12] = False
    labels = method(ndimage.gaussian_filter(0.9 - 0.5 * lines, 0.7), grain_size_px=40).labels
    assert score_instances(truth, labels)["f1"] > 0.8


@both_methods
def test_two_runs_agree(pebbles, method):
    np.testing.assert_array_equal(method(pebbles[0]).labels, method(pebbles[0]).labels)


@both_methods
@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_constant_image_has_no_grains(method, level):
    assert not method(np.full((70, 300, 3), level, np.uint8)).labels.any()


EVERY_MODE = [
    (gl_slic, {}),
    (gl_slic, {"merging": "breadth-first"}),
    (normalized_cut, {}),
    (normalized_cut, {"n_segments": 3}),
    (normalized_cut, {"graph": "pixels"}),
    (normalized_cut, {"graph": "pixels", "stop": "count"}),
]


@pytest.mark.parametrize(("method", "options"), EVERY_MODE)
def test_any_shape_mask_and_grain_size_gives_connected_labels(method, options):
    rng = np.random.default_rng(0)
    for shape in [(1, 1), (1, 30), (30, 1), (2, 3), (17, 45), (50, 44)]:
        for share, size_px in [(1, None), (0.5, None), (0.02, 0.5), (0.5, 1e4)]:
            mask = rng.random(shape) < share
            mask.flat[rng.integers(mask.size)] = True
            image = rng.integers(0, 256, (*shape, 3), np.uint8)
            found = method(image, mask=mask, grain_size_px=size_px, **options)
            assert found.labels.shape == found.edges.shape == shape
            assert not found.labels[~mask].any()
            assert_connected_from_1(found.labels)


@both_methods
def test_a_mask_in_two_pieces_keeps_the_grains_of_both(pebbles, method):
    image, truth = pebbles
    mask = np.ones(truth.shape, bool)
    mask[:, 80:160] = False
    assert score_instances(truth * mask, method(image * mask[..., None], mask=mask).labels)["f1"] > 0.95


def test_the_papers_pixel_graph_finds_pebbles_at_the_count_given(pebbles):
    image, truth = pebbles[0][:80, :80], pebbles[1][:80, :80]
    found = normalized_cut(image, graph="pixels", n_segments=5)
    assert found.labels.max() == found.n_segments == 5
    assert score_instances(truth, found.labels)["recall"] == 1


def test_superpixels_and_texture_come_back(pebbles):
    found = gl_slic(pebbles[0], n_segments=300, merging="none")
    voted = slic(pebbles[0], 300, texture_weight=3)
    assert found.labels.max() == pytest.approx(voted.max(), rel=0.05)
    assert score_superpixels(voted, found.labels)["asa"] > 0.95
    np.testing.assert_array_equal(found.labels, found.superpixels)
    assert found.texture.std() == pytest.approx(1, abs=0.01)


@both_methods
def test_new_image_sizes_compile_nothing(pebbles, method, caplog):
    method(pebbles[0])
    with jax.log_compiles():
        for extra in (-150, 7, 230):
            method(np.tile(pebbles[0], (3, 3, 1))[: 200 + extra, : 240 + 2 * extra // 3])
        assert not caplog.text
        jax.jit(lambda x: x + 1)(1)
        assert "Compiling" in caplog.text


@both_methods
@pytest.mark.parametrize(
    ("image", "options", "message"),
    [
        (np.zeros((9, 9, 4), np.uint8), {}, "must have shape"),
        (np.zeros((0, 9), np.uint8), {}, "must have shape"),
        (np.zeros((9, 9), int), {}, "uint8, uint16 or float"),
        (np.full((9, 9), 255.0), {}, r"in \[0, 1\]"),
        (np.full((9, 9), np.nan), {}, r"in \[0, 1\]"),
        (np.zeros((9, 9)), {"mask": np.ones((9, 8), bool)}, "mask must be bool"),
        (np.zeros((9, 9)), {"mask": np.zeros((9, 9), bool)}, "leaves nothing"),
        (np.zeros((9, 9)), {"n_segments": 0}, "n_segments must be above 0"),
    ],
)
def test_bad_input_is_named(method, image, options, message):
    with pytest.raises(ValueError, match=message):
        method(image, **options)


@both_methods
def test_jit_is_refused_with_the_way_forward(method):
    with pytest.raises(TypeError, match="slic_clusters"):
        jax.jit(method)(jnp.zeros((9, 9)))


@pytest.mark.parametrize("name", ["gl-slic", "ncut"])
def test_grains_that_differ_only_in_extinction_are_told_apart(name):
    truth = mosaic()
    extinction_deg = (np.array([0, 45, 0, 45, 22, 67, 22, 67] * 2) + 11.0)[truth - 1, None] * np.ones(3)
    angles_deg = (0, 15, 30, 45, 60, 75, 90)
    crossed = tuple(
        linear_to_srgb(0.6 * np.sin(np.deg2rad(2 * (t - extinction_deg))) ** 2) for t in angles_deg
    )
    found = load_segmenter(name)(Stack(np.full((160, 160, 3), 230, np.uint8), crossed, angles_deg))
    assert score_instances(truth, found.labels)["f1"] > 0.9
    assert found.edges.dtype == np.uint8
    assert found.details["grain_size_px"] == pytest.approx(45, rel=0.4)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("gl-slic", {"threshold": 2}, "threshold"),
        ("gl-slic", {"merging": "all"}, "merging"),
        ("ncut", {"grain_size_px": 0}, "grain_size_px"),
        ("ncut", {"graph": "pixels", "grain_size_px": 12}, "use the graph of regions"),
    ],
)
def test_bad_settings_are_named(name, options, message):
    with pytest.raises(EcpnError, match=message):
        load_segmenter(name, options)(Stack(np.zeros((900, 900, 3), np.uint8)))


@pytest.mark.parametrize("name", ["beach", "river"])
def test_a_grey_photo_gives_nearly_the_grains_of_the_colour_one(crops, name):
    photo = Image.open(crops / f"labelled/images/{name}.jpg")
    in_colour, in_grey = (gl_slic(np.array(photo.convert(mode))).labels.max() for mode in ("RGB", "L"))
    assert in_grey == pytest.approx(in_colour, rel=0.25)
