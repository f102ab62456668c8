import re

import jax
import numpy as np
import pytest

import classical
from classical import (
    affinities,
    clustering,
    colour,
    cuts,
    edges,
    grain_size,
    merging,
    regions,
    selection,
    spectral,
    superpixels,
    texture,
)
from classical.graphs import Graph
from classical.trees import Tree

ROW, PLANE, PLANES, FRAMES = (np.ones(shape, np.float32) for shape in [4, (8, 9), (3, 8, 9), (1, 3, 8, 9)])
CHAIN = Graph(np.arange(3), np.arange(1, 4), np.ones((2, 3)), 4)
TREE = Tree(np.array([-1]), np.zeros(4, int), [slice(1)])
CUES = selection.Cues(PLANE, PLANE, False)
IMAGE_SHAPES = "(H, W), (H, W, 3) or (frames, H, W, 3)"


@pytest.mark.parametrize(
    ("call", "name", "shape"),
    [
        (lambda: classical.slic(PLANES, 4), "an image", IMAGE_SHAPES),
        (lambda: classical.slic_clusters(ROW, 4), "an image", IMAGE_SHAPES),
        (lambda: classical.glbp(PLANES), "lightness", "(H, W)"),
        (lambda: classical.glbp(PLANE, mask=PLANE.T > 0), "mask", "(8, 9)"),
        (lambda: classical.glbp(PLANE, mask=ROW > 0), "mask", "(8, 9)"),
        (lambda: classical.pixel_affinities(PLANE), "features", "(C, H, W)"),
        (lambda: texture.gabor_magnitudes(PLANES), "lightness", "(H, W)"),
        (lambda: texture.gabor_means(PLANES), "lightness", "(H, W)"),
        (lambda: texture.local_binary_patterns(ROW), "planes", "(..., H, W)"),
        (lambda: texture.first_component(PLANE), "planes", "(C, ..., H, W)"),
        (lambda: clustering.seed_centres(PLANE, (2, 2)), "features", "(C, H, W)"),
        (lambda: clustering.settle_centres(FRAMES, PLANES, PLANE), "seeds", "(2 + C, rows, columns)"),
        (lambda: clustering.assign_pixels(PLANES, PLANE), "centres", "(2 + C, rows, columns)"),
        (lambda: superpixels.absorb_fragments(PLANES, 4), "clusters", "(H, W)"),
        (lambda: merging.merge_breadth_first(CHAIN, ROW), "colours", "(C, N)"),
        (lambda: merging.merge_tree(CHAIN, ROW, PLANE), "colours", "(..., 4)"),
        (lambda: colour.to_hsv_cone(PLANES.T), "rgb", "(3, ..., H, W)"),
        (lambda: affinities.pixel_graph(FRAMES, PLANE.T), "pixels", "(8, 9)"),
        (lambda: affinities.region_graph(CHAIN, ROW), "colours", "(C, N)"),
        (lambda: regions.basins(PLANES), "relief", "(H, W)"),
        (lambda: spectral.fiedler_vectors(CHAIN, ROW, ROW, blocks=ROW[1:]), "blocks", "(4,)"),
        (lambda: spectral.best_splits(CHAIN, ROW, ROW, ROW[1:], ROW, ROW), "y", "(4,)"),
        (lambda: cuts.cut_tree(CHAIN, ROW, ROW[1:], smallest=1), "sizes", "(4,)"),
        (lambda: cuts.best_leaves(TREE, ROW, ROW, 2), "ncuts", "(1,)"),
        (lambda: edges.gap_strength(PLANE), "planes", "(C, ..., H, W)"),
        (lambda: edges.outline_evidence([PLANES.T], PLANE > 0), "lab", "(3, H, W)"),
        (lambda: grain_size.estimate_grain_size(PLANES), "frames", "(F, C, H, W)"),
        (lambda: selection.select_grains(TREE, PLANE.T, CHAIN, CUES, 4), "superpixels", "(8, 9)"),
        (lambda: selection.grain_likeness(PLANE, ROW, ROW, ROW, 4, from_stack=False), "moments", "(6, ...)"),
        (lambda: selection.join_unparted(ROW[1:], CHAIN), "grains", "(4,)"),
    ],
)
def test_a_wrong_shape_is_refused_by_name(call, name, shape):
    with pytest.raises(ValueError, match=re.escape(f"{name} must have shape {shape}")):
        call()


@pytest.mark.parametrize("wrap", [lambda function: function, jax.jit], ids=["tiles", "jit"])
def test_the_message_gives_the_callers_shape_and_not_a_tiles(wrap):
    with pytest.raises(ValueError, match=re.escape(str(PLANES.shape))):
        wrap(texture.gabor_means)(PLANES)


def test_a_mask_of_numbers_is_refused():
    with pytest.raises(ValueError, match="mask must be bool"):
        classical.slic_clusters(PLANE, 4, mask=PLANE)


def test_glbp_takes_a_flat_mask():
    lightness = 100 * np.random.default_rng(0).random((8, 9), np.float32)
    mask = lightness > 30
    np.testing.assert_array_equal(
        classical.glbp(lightness, mask=mask.ravel()), classical.glbp(lightness, mask=mask)
    )
