import csv
import json
from xml.etree import ElementTree

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage
from typer.testing import CliRunner

from ecpn_jax import EcpnError, metrics
from ecpn_jax.batch import Method, Options, segment_all
from ecpn_jax.cli import app
from ecpn_jax.data.folders import folder_fields
from ecpn_jax.evaluation import Protocol, evaluate
from ecpn_jax.grains import trace_outlines
from ecpn_jax.io.grids import Grid
from ecpn_jax.io.outlines.geojson import write_geojson
from ecpn_jax.labelled import find_labelled
from ecpn_jax.simulating import write_section
from ecpn_jax.simulation import simulate
from ecpn_jax.stack import Segmentation

PLACES = ("=granite/a", "=granite/b", "sand & <silt>/a")


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    for seed, place in enumerate(PLACES):
        section = simulate(seed, shape=(96, 128), rock="arkose", grain_size_px=36, angles_deg=(0,))
        write_section(section, folder, place)
    return folder


def truth_of(data, place):
    return tifffile.imread(data / "labels" / f"{place}.tif")


def probability(labels):
    """Only a few levels, to keep the thresholds few."""
    return np.round(ndimage.gaussian_filter(metrics.outline_band(labels) * 11.0, 0.7)) / 11


def save_all(data, folder, ending, convert, name=str):
    for place in PLACES:
        path, values = folder / f"{name(place)}{ending}", convert(truth_of(data, place))
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".npy":
            np.save(path, values)
        else:
            Image.fromarray(values).save(path)
    return folder


def run(*arguments):
    return CliRunner().invoke(app, ["evaluate", *map(str, arguments)], catch_exceptions=False).output


def rows_of(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


@pytest.mark.parametrize(
    ("ending", "dtype", "name"),
    [
        (".tif", np.int32, str),
        ("_mask.PNG", np.uint8, str.upper),
        ("_pred.npy", float, lambda place: place.replace("/", "_")),
    ],
)
def test_the_truth_scores_perfectly(data, tmp_path, ending, dtype, name):
    save_all(data, tmp_path, ending, lambda labels: labels.astype(dtype), name)
    for truth in (data, data / "labels"):
        scores = evaluate(truth, tmp_path).overall.scores
        perfect = ("grain_f1", "grain_pq", "grain_covering", "superpixel_asa", "matched_ods", "pixelwise_iou")
        assert [scores[key] for key in perfect] == [1] * len(perfect)


@pytest.mark.parametrize(
    ("ending", "encode"),
    [
        ("_edges.png", lambda p: np.round(255 * p).astype(np.uint8)),
        (".png", lambda p: np.round(255 * (1 - p)).astype(np.uint8)),
        (".png", lambda p: np.round(65535 * p).astype(np.uint16)),
        (".bmp", lambda p: np.round(255 * np.dstack([p] * 3)).astype(np.uint8)),
        (".tif", lambda p: p.astype(np.float32)),
        (".npy", lambda p: p[None]),
    ],
)
def test_edge_maps_score_the_same_however_they_are_saved(data, tmp_path, ending, encode):
    save_all(data, tmp_path, ending, lambda labels: encode(probability(labels)))
    scores = evaluate(data, tmp_path).samples[PLACES[0]]
    truth = truth_of(data, PLACES[0])
    tally = metrics.tally_image(truth, None, np.round(255 * probability(truth)).astype(np.uint8))
    assert scores == pytest.approx(metrics.pool_scores([tally]), abs=1e-9)
    assert scores["matched_ods"] > 0.9
    assert "grain_f1" not in scores


def test_drawn_lines_as_truth_and_as_prediction(data, tmp_path):
    save_all(data, tmp_path / "truth", ".png", lambda labels: ~metrics.outline_band(labels))
    save_all(data, tmp_path / "found", ".png", lambda labels: metrics.outline_band(labels).astype(np.uint8))
    scores = evaluate(tmp_path / "truth", tmp_path / "found").overall.scores
    assert scores["pixelwise_f"] == scores["matched_ods"] == 1


def test_geojson_predictions(data, tmp_path):
    for place in PLACES:
        outlines = list(trace_outlines(truth_of(data, place)))
        write_geojson(tmp_path / f"{place.replace('/', '_')}.geojson", outlines, Grid(shape=(96, 128)))
    assert evaluate(data, tmp_path).overall.scores["grain_pq"] > 0.95


def test_a_segmenter_and_its_saved_results_score_the_same(data, tmp_path):
    labels = (np.arange(96)[:, None] // 32 * 4 + np.arange(128) // 32 + 1).astype(np.int32)
    edges = np.round(255 * probability(labels)).astype(np.uint8)
    for name in ("=granite_a", "b", "sand & <silt>_a"):  # as `ecpn segment` names them
        (tmp_path / name).mkdir()
        tifffile.imwrite(tmp_path / name / "labels.tif", labels)
        Image.fromarray(edges).save(tmp_path / name / "edges.png")
    fresh = evaluate(data, lambda stack: Segmentation(labels, edges))
    assert fresh.samples == evaluate(data, tmp_path).samples
    each = [metrics.score_instances(truth_of(data, place), labels)["covering"] for place in PLACES]
    assert fresh.overall.scores["grain_covering"] == pytest.approx(np.mean(each))
    assert fresh.categories["=granite"].scores["grain_covering"] == pytest.approx(np.mean(each[:2]))


def test_the_command_writes_tables_and_a_plot(data, tmp_path):
    found, out = save_all(data, tmp_path / "found", ".tif", lambda x: np.roll(x, 3, 1)), tmp_path / "out"
    run(data, "--predictions", found, "-o", out)
    printed = run(data, "--predictions", found, "-o", out, "--tolerance", 3.5)
    record = json.loads((out / "scores.json").read_text())
    assert (record["format"], record["tolerance_px"], record["overall"]["images"]) == (1, 3.5, 3)
    assert f"{record['overall']['grain_f1']:.3f}" in printed
    assert "within 3.5 px" in printed and "Predictions were read: 3 as instances" in printed
    assert record["read_as"][PLACES[0]] == {"truth": "instances", "prediction": "instances"}
    rows = rows_of(out / "scores.csv")
    assert [row["category"] for row in rows] == ["all", "'=granite", "sand & <silt>"]
    assert float(rows[0]["matched_ods"]) == pytest.approx(record["overall"]["matched_ods"])
    assert len(rows_of(out / "sample_scores.csv")) == 3
    assert len(rows_of(out / "precision_recall.csv")) == 3 * 2 * 99
    assert "sand & <silt>" in ElementTree.parse(out / "precision_recall.svg").getroot().itertext()


def test_results_are_scored_within_their_mask_and_at_their_scale(tmp_path, pebbles, stand_in):
    Image.fromarray(pebbles(8)).save(tmp_path / "a.png")
    Image.fromarray(np.indices((90, 120))[1] < 90).save(tmp_path / "keep.png")
    for out, mask in (("masked", tmp_path / "keep.png"), ("whole", None)):
        segment_all(
            [tmp_path / "a.png"], tmp_path / out, Options(Method("ncut"), pixel_size="10um", mask=mask)
        )
    for method in (Method("ncut"), tmp_path / "whole"):
        assert evaluate(tmp_path / "masked", method).overall.scores["grain_f1"] == 1
    run(tmp_path / "masked", "--method", "ncut", "--grain-size", "0.3mm")
    run(tmp_path / "masked", "--method", "ncut", "--grain-size", "0.3mm", "--pixel-size", "5um")
    assert [options for _, options in stand_in[-2:]] == [{"grain_size_px": 30}, {"grain_size_px": 60}]


def test_results_lead_back_to_the_very_stack_that_was_segmented(tmp_path, crops, stand_in):
    Image.fromarray(np.indices((448, 512))[0] // 20 != 9).save(tmp_path / "keep.png")
    segment_all(
        [crops / "sections/sandstone"], tmp_path / "out", Options(Method("ncut"), mask=tmp_path / "keep.png")
    )
    (field,), _ = folder_fields(tmp_path / "out", "auto")
    np.testing.assert_equal(vars(field.load().stack), vars(stand_in[0][0]))


def test_a_set_is_found_by_a_path_that_goes_up_a_folder(data):
    assert len(find_labelled(data / "labels" / "..")) == len(PLACES)


def test_other_peoples_files_are_kept(data, tmp_path):
    (tmp_path / "scores.csv").write_text("mine")
    with pytest.raises(EcpnError, match="was not written by ecpn"):
        run(data, "--predictions", data / "labels", "-o", tmp_path)
    assert (tmp_path / "scores.csv").read_text() == "mine"


def test_missing_and_ambiguous_predictions_are_all_named(data, tmp_path):
    for name in ("a.png", "b.png", "b_mask.png"):  # two samples are called a
        Image.new("L", (128, 96)).save(tmp_path / name)
    with pytest.raises(
        EcpnError, match=r"(?s)3 problem.*no prediction for '=granite/a'.*several predictions"
    ):
        evaluate(data, tmp_path)


@pytest.mark.parametrize(
    ("convert", "message"),
    [
        (lambda labels: labels[:, 1:], r"a\.npy: is 127 x 96 pixels, but .*a\.tif is 128 x 96"),
        (lambda labels: 9.5 * probability(labels) - 4, r"a\.npy: holds -4 to .* not probabilities"),
        (lambda labels: labels.astype(object), r"a\.npy: is not a plain array"),
    ],
)
def test_bad_predictions_are_named(data, tmp_path, convert, message):
    with pytest.raises(EcpnError, match=message):
        evaluate(data, save_all(data, tmp_path, ".npy", convert))


def test_bad_settings_are_named(data):
    with pytest.raises(EcpnError, match="tolerance"):
        Protocol(tolerance_px=-1)
    with pytest.raises(EcpnError, match="either --predictions or a method"):
        run(data, "--predictions", data, "--method", "ncut")
    with pytest.raises(EcpnError, match="no such folder"):
        evaluate(data, data / "absent")
