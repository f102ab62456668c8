import numpy as np
import pytest
from scipy import stats
from skimage.draw import ellipse
from skimage.measure import label

from ecpn_jax import EcpnError
from ecpn_jax.grains import Conventions, measure_grains, sedimentology, stereology, summarise
from ecpn_jax.grains.flags import find_flags
from ecpn_jax.grains.percentiles import bootstrap_intervals, weighted_percentiles
from ecpn_jax.grains.weighting import weigh

FRACTIONS = sedimentology.FOLK_WARD_PERCENTS / 100
SIEVED = np.array([5, 15, 40, 25, 15])


def summary_of(labels, pixel_size_mm=None, **conventions):
    grains = measure_grains(labels, pixel_size_mm=pixel_size_mm)
    chosen = Conventions(**conventions)
    return summarise(grains, area_px=labels.size, pixel_size_mm=pixel_size_mm, conventions=chosen).summary


@pytest.fixture(scope="module")
def bed():
    """Log-normal ellipses on a torus, and the b-axis and area of each."""
    rng, side = np.random.default_rng(0), 1600
    labels, sizes = np.zeros((side, side), np.int32), []
    for width in np.sort(30 * 2 ** (0.5 * rng.normal(size=900).clip(-2, 2.5)))[::-1]:
        rows, columns = ellipse(0, 0, 0.7 * width, 0.5 * width, rotation=rng.uniform(-3, 3))
        for y, x in rng.integers(side, size=(50, 2)):
            place = (rows + y) % side, (columns + x) % side
            if not labels[place].any():
                sizes.append((width, len(rows)))
                labels[place] = len(sizes)
                break
    return label(np.pad(labels, (0, 300), "wrap")), *np.array(sizes).T


@pytest.mark.parametrize(
    ("phi", "expected"),
    [
        (stats.norm.ppf(FRACTIONS), (0, 0.995669, 0, 0.999452)),
        (FRACTIONS, (0.5, 0.306364, 0, 0.737705)),
        (stats.expon.ppf(FRACTIONS), (0.900027, 0.860684, 0.469151, 1.098420)),
        (
            np.interp(FRACTIONS * 100, np.cumsum([0, *SIEVED]), range(-1, 5)),
            (1.814444, 1.112222, 0.066140, 1.018802),
        ),
    ],
)
def test_folk_and_ward(phi, expected):
    assert sedimentology.folk_ward(phi)[:4] == pytest.approx(expected, abs=5e-7)


def test_the_matched_pair_in_qgrains_manual():
    """Sizes whose logarithmic statistics are QGrain's have its geometric ones, in microns."""
    mean, sorting, skewness, kurtosis = 6.575368, 2.095234, 0.309115, 0.932854
    inner = sorting / (1 / 4 + 1.65 / 6.6)  # from phi 16 to phi 84, with 1.65 times that from 5 to 95
    spans = np.array([1.65, 1, 1.65 / 2.44 / kurtosis]) * inner
    below, above = spans * (1 - skewness) / 2, spans[::-1] * (1 + skewness) / 2
    phi = mean - inner * skewness / 3 + np.array([*-below, 0, *above])
    sizes_mm = np.repeat(2**-phi, [10, 10, 15, 30, 15, 10, 10])
    grains = measure_grains(np.arange(1, 101).reshape(10, 10), pixel_size_mm=1.0)
    conventions = Conventions(cutoff_px=0, edge_rule="include", weighting="number")
    row = summarise(
        grains | {"b_axis_mm": sizes_mm}, area_px=10**6, pixel_size_mm=1.0, conventions=conventions
    ).summary
    found = [row[f"folk_ward_{name}"] for name in ("mean_phi", "sorting_phi", "skewness", "kurtosis")]
    assert found == pytest.approx([mean, sorting, skewness, kurtosis], rel=1e-6)
    geometric = 1000 * row["folk_ward_mean_mm"], 2 ** row["folk_ward_sorting_phi"]
    assert geometric == pytest.approx((10.486175, 4.272953), rel=1e-6)


def test_moments_and_their_classes():
    found = sedimentology.moments(np.arange(-0.5, 4), SIEVED)
    assert found[:4] == pytest.approx((1.8, 1.053565, -0.107742, 2.551497), abs=5e-7)
    assert found[4:] == ("poorly sorted", "symmetrical", "mesokurtic")


def test_a_tail_of_fine_grains_is_fine_skewed():
    assert sedimentology.folk_ward(stats.expon.ppf(FRACTIONS)).skewness_class == "very fine skewed"


@pytest.mark.parametrize(
    ("size_mm", "name"),
    [
        (0.003, "clay"),
        (0.0625, "very fine sand"),
        (1.999, "very coarse sand"),
        (2, "granule"),
        (256, "boulder"),
    ],
)
def test_a_size_on_a_limit_is_in_the_class_above(size_mm, name):
    assert sedimentology.wentworth_class(size_mm) == name
    assert sedimentology.wentworth_percents(np.array([size_mm]), np.ones(1))[name] == 100


@pytest.mark.parametrize(
    ("number", "intercept_um", "per_mm2"), [(0, 320, 7.75), (1, 226.3, 15.5), (5, 56.6, 248), (10, 10, 7936)]
)
def test_astm_numbers(number, intercept_um, per_mm2):
    assert stereology.astm_from_intercept(intercept_um / 1000) == pytest.approx(number, abs=2e-3)
    assert stereology.astm_from_density(per_mm2) == pytest.approx(number, abs=1e-4)


def test_saltykov_coefficients():
    chance = stereology.section_probabilities(6)
    assert chance[:, 0] == pytest.approx([0.60749, 0.16833, 0.08952, 0.05200, 0.03134, 0.01925], abs=5e-6)
    inverse = [1.6461, -0.4561, -0.1162, -0.0415, -0.0173, -0.0078]
    assert np.linalg.inv(chance)[:, 0] == pytest.approx(inverse, abs=1e-4)


@pytest.mark.parametrize("spread", [0.1, 0.2, 0.5])
def test_saltykov_recovers_the_spheres_behind_their_sections(spread):
    rng = np.random.default_rng(0)
    cut = np.exp(rng.normal(spread**2, spread, 20_000))  # a plane meets spheres in proportion to their size
    sections = cut * np.sqrt(1 - rng.uniform(size=len(cut)) ** 2)
    found = stereology.saltykov_percentiles(sections, np.ones(len(cut)), [50])
    assert found == pytest.approx(np.exp(3 * spread**2), rel=0.025)


def test_equal_weights_give_hazen_percentiles():
    sizes = np.random.default_rng(0).lognormal(size=101)
    expected = np.percentile(sizes, [5, 50, 84], method="hazen")
    assert weighted_percentiles(sizes, np.ones(101), [5, 50, 84]) == pytest.approx(expected)


def test_intervals_are_seeded_and_cover_the_truth():
    samples = np.random.default_rng(0).lognormal(0, 0.4, (80, 150))
    limits = np.array([bootstrap_intervals(sizes, sizes**2, 50) for sizes in samples])
    truth = np.exp(2 * 0.4**2)
    assert 0.87 < np.mean((limits[:, 0] < truth) & (truth < limits[:, 1])) < 1
    assert (bootstrap_intervals(samples[0], samples[0] ** 2, 50) == limits[0]).all()


def test_d50_has_no_bias_over_crops_of_a_known_population(bed):
    labels, widths, areas = bed
    corners = 1600 * stats.qmc.Halton(2, scramble=False).random(250)
    tables = [measure_grains(labels[y : y + 250, x : x + 250]) for y, x in corners.astype(int)]
    truth = {"number": np.median(widths), "area": weighted_percentiles(widths, areas, 50)}

    def bias(rule, weighting):
        conventions = Conventions(edge_rule=rule)
        weights = [weigh(table, conventions) for table in tables]
        d50 = [
            weighted_percentiles(t["b_axis_px"], w[weighting], 50)
            for t, w in zip(tables, weights, strict=True)
        ]
        return np.median(d50) / truth[weighting] - 1

    assert abs(bias("weighted", "area")) < 0.015
    assert abs(bias("weighted", "number")) < 0.015
    assert bias("exclude", "area") < -0.025


def test_a_large_grain_that_the_frame_cuts_still_counts_by_area():
    labels = np.zeros((200, 200), int)
    labels[:, :120], labels[50:70, 150:170], labels[100:120, 150:170] = 1, 2, 3
    summary = summary_of(labels)
    assert summary["d50_area_px"] > 120
    assert summary["d50_number_px"] == pytest.approx(23.07, abs=0.01)


def test_grid_sampling_agrees_with_area_and_phi_with_millimetres(bed):
    summary = summary_of(bed[0], 0.01)
    assert summary["d50_grid_mm"] == pytest.approx(summary["d50_area_mm"], rel=0.08)
    by_hand = -np.log2([summary[f"d{percent}_area_mm"] for percent in (16, 50, 84)]).mean()
    assert summary["folk_ward_mean_phi"] == pytest.approx(by_hand)
    assert summary["folk_ward_mean_class"] == "medium sand"
    assert summary["no_grain_percent"] == pytest.approx(100 * np.mean(bed[0] == 0))
    assert summary["astm_g_intercept"] is None


def test_the_mean_intercept_of_discs():
    y, x = np.mgrid[:300, :300]
    labels = (np.hypot(y % 100 - 50, x % 100 - 50) < 40) * (y // 100 * 3 + x // 100 + 1)
    assert summary_of(labels)["mean_intercept_px"] == pytest.approx(np.pi * 80 / 4, rel=0.01)


def test_no_grains_give_empty_values_under_the_same_names(bed):
    empty = summary_of(np.zeros((9, 9), int), 0.1, saltykov=True)
    assert list(empty) == list(summary_of(bed[0][:300, :300], 0.1, saltykov=True))
    assert {value for name, value in empty.items() if name.startswith(("d", "folk", "moment", "mean"))} == {
        None
    }


def test_a_cutoff_in_millimetres_needs_a_scale(bed):
    labels = bed[0][:400, :400]
    assert summary_of(labels, 0.5, cutoff_mm=20)["d5_number_mm"] >= 20
    with pytest.raises(EcpnError, match="needs a scale"):
        summary_of(labels, cutoff_mm=20)


def test_flags(bed):
    def flags(labels, confidence=1.0, **options):
        grains = measure_grains(labels, confidence=np.full(len(np.unique(labels[labels > 0])), confidence))
        return find_flags(grains, summarise(grains, area_px=labels.size).summary, **options)

    labels = bed[0][:800, :800]
    assert flags(labels) == []
    assert flags(labels * 0) == ["no grains"]
    assert flags(labels[:250, :250]) == ["few grains"]
    assert "near resolution limit" in flags(labels[::2, ::2])
    assert "grains in pieces" in flags(labels % 20)
    assert flags(labels, 0.3, alignment_residual_px=3) == ["poor alignment", "low confidence"]
