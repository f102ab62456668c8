import inspect

import numpy as np
import pytest
from scipy import special

from classical import coefficients, edges, gl_slic, normalized_cut, selection
from classical.merging import merge_tree
from classical.regions import connect, region_borders, region_moments, relabel
from ecpn_jax.metrics import score_instances
from scripts.fit_classical import as_source, fit_grain, fit_outline
from scripts.fitting.examples import example_of
from scripts.fitting.regression import Rows, logistic_regression
from scripts.fitting.rows import part_ious


def test_regression_recovers_known_coefficients_and_ignores_rows_of_no_share():
    rng, known = np.random.default_rng(0), [1.5, -0.25, 4.0]
    terms = rng.normal(size=(200, 3))
    true = Rows(terms, special.expit(terms @ known - 1), rng.random(200))
    noise = Rows(terms, rng.random(200), np.zeros(200))
    assert logistic_regression([true, noise], intercept=-1) == known


def test_overlaps_of_parts_match_loops():
    rng = np.random.default_rng(0)
    superpixels, truth = connect(rng.integers(1, 4, (9, 11))), rng.integers(-1, 4, (9, 11))
    areas, borders = region_moments(superpixels)[0], region_borders(superpixels, rng.random((9, 11)))
    tree = merge_tree(borders, areas, rng.random((3, len(areas))))
    parts = [relabel(superpixels, tree.labels(one)) > 0 for one in np.eye(len(tree.parents), dtype=bool)]
    grains = [truth == label for label in (1, 2, 3)]
    expected = [max((part & grain).sum() / (part | grain).sum() for grain in grains) for part in parts]
    np.testing.assert_allclose(part_ious(tree, superpixels, truth), expected)


def test_coefficients_fitted_to_some_pebbles_find_the_others(pebbles, monkeypatch):
    image, truth = pebbles
    examples = [example_of(image[:120], truth[:120])]
    outline = fit_outline(examples, outline_share=0.4)
    grain = fit_grain(examples, outline)
    monkeypatch.setattr(edges, "PHOTO_OUTLINE", outline)
    monkeypatch.setattr(selection, "PHOTO_GRAIN", grain)
    for method in (gl_slic, normalized_cut):
        assert score_instances(truth[120:], method(image[120:]).labels)["f1"] > 0.9


@pytest.mark.parametrize("name", ["PHOTO_OUTLINE", "PHOTO_GRAIN", "STACK_OUTLINE", "STACK_GRAIN"])
def test_coefficients_are_printed_as_the_source_holds_them(name):
    assert as_source(name, getattr(coefficients, name)) in inspect.getsource(coefficients)
