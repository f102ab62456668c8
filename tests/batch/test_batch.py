import csv
import os
import shutil
import signal
import subprocess
import sys
import threading
import weakref

import numpy as np
import pytest
import tifffile
from PIL import Image

from ecpn_jax import EcpnError
from ecpn_jax.batch import Method, Options, running, segment_all, steps
from ecpn_jax.grains import Conventions
from ecpn_jax.report.joining import join_results
from ecpn_jax.samples import looks

NCUT = Method("ncut")


@pytest.fixture
def photos(tmp_path, pebbles):
    (tmp_path / "photos").mkdir()
    for name, count in {"a": 3, "b": 4, "c": 5}.items():
        Image.fromarray(pebbles(count)).save(tmp_path / "photos" / f"{name}.png")
    return tmp_path / "photos"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def run(photos, out, stand_in):
    """Runs the batch, and gives the names of the samples that it wrote."""

    def written(paths=(photos,), method=NCUT, **options):
        outcomes = segment_all(paths, out, Options(method, **options))
        assert [outcome.error for outcome in outcomes if outcome.error] == []
        return [outcome.name for outcome in outcomes if outcome.status == "written"]

    return written


def column(out, name="grains"):
    with (out / "summary.csv").open(encoding="utf-8-sig") as file:
        return {row["sample"]: row[name] for row in csv.DictReader(file)}


def test_a_second_run_redoes_only_what_changed(run, photos, out, pebbles):
    assert run() == ["a", "b", "c"]
    os.utime(photos / "a.png", (0, 0))
    assert run() == []
    before = (photos / "b.png").stat()
    Image.fromarray(pebbles(9)).save(photos / "b.png")
    os.utime(photos / "b.png", ns=(before.st_atime_ns, before.st_mtime_ns))
    (out / "c" / "overlay.jpg").unlink()
    assert run() == ["b", "c"]
    assert column(out) == {"a": "3", "b": "9", "c": "5"}


@pytest.mark.parametrize(
    "change",
    [
        {"method": Method("gl-slic")},
        {"method": Method("ncut", grain_size=30)},
        {"method": Method("ncut", settings={"radius": 3})},
        {"pixel_size": "1mm"},
        {"conventions": Conventions(cutoff_px=5)},
    ],
)
def test_other_settings_redo_a_sample(run, photos, change):
    only = [photos / "a.png"]
    assert (run(only), run(only, **change), run(only, **change)) == (["a"], ["a"], [])


def test_another_version_redoes_a_sample(run, photos, monkeypatch):
    run([photos / "a.png"])
    monkeypatch.setattr("ecpn_jax.batch.jobs.__version__", "99")
    assert run([photos / "a.png"]) == ["a"]


def test_weights_count_by_their_content(run, photos, tmp_path):
    weights, only = tmp_path / "w.safetensors", [photos / "a.png"]
    weights.write_bytes(b"first")
    assert run(only, Method(weights=weights)) == ["a"]
    weights.write_bytes(b"first")
    assert run(only, Method(weights=weights)) == []
    weights.write_bytes(b"other")
    assert run(only, Method(weights=weights)) == ["a"]


def test_a_bad_sample_is_reported_and_the_rest_finish(photos, out, stand_in):
    (photos / "b.png").write_bytes((photos / "b.png").read_bytes()[:150])
    (photos / "empty.jpg").touch()
    errors = {outcome.name: outcome.error for outcome in segment_all([photos], out, Options(NCUT))}
    assert "b.png" in errors["b"] and "truncated" in errors["b"]
    assert "empty.jpg: the file is empty" in errors["empty"]
    assert column(out) == {"a": "3", "c": "5"}
    assert "empty.jpg" in (out / "report.html").read_text()
    (photos / "empty.jpg").unlink()
    segment_all([photos], out, Options(NCUT))
    assert "empty.jpg" not in (out / "report.html").read_text()


def test_a_crash_in_one_sample_spares_the_others(photos, out, stand_in, monkeypatch):
    call = running.find_grains

    def fail_once(reading, method):
        found = call(reading, method)
        if len(stand_in) == 2:
            raise MemoryError("Unable to allocate")
        return found

    monkeypatch.setattr(running, "find_grains", fail_once)
    outcomes = segment_all([photos], out, Options(NCUT))
    assert [outcome.status for outcome in outcomes] == ["written", "failed", "written"]
    assert "b.png: not enough memory" in outcomes[1].error


def test_shards_share_out_every_sample_once(run, out):
    shares = [run(shard=(index, 2)) for index in (2, 1)]
    assert shares == [["b"], ["a", "c"]]
    assert run(shard=(4, 4)) == []
    join_results(out)
    assert column(out) == {"a": "3", "b": "4", "c": "5"}
    with pytest.raises(EcpnError, match="count from 1/N"):
        Options(shard=(0, 2))


def test_a_later_run_never_overwrites_a_namesake(run, photos, out, tmp_path, pebbles):
    run([photos / "a.png"])
    (tmp_path / "card").mkdir()
    Image.fromarray(pebbles(8)).save(tmp_path / "card" / "a.png")
    assert run([tmp_path / "card"]) == ["card_a"]
    assert run([tmp_path / "card", photos / "a.png"]) == []
    assert column(out) == {"a": "3", "card_a": "8"}


def test_moved_images_are_still_up_to_date(run, photos, tmp_path):
    run()
    assert run([shutil.move(photos, tmp_path / "elsewhere")]) == []


def test_results_among_the_images_are_not_input(photos, stand_in):
    for expected in ("written", "up to date"):
        for out in (photos / "out", photos):
            outcomes = segment_all([photos], out, Options(NCUT))
            assert [outcome[:2] for outcome in outcomes] == [(name, expected) for name in "abc"]


def test_masks_are_found_by_name_and_count_as_input(run, photos, out):
    (photos / "masks").mkdir()
    keep = np.ones((90, 120), bool)
    keep[:, :30] = False
    Image.fromarray(keep).save(photos / "masks" / "C_mask.png")
    run(mask=photos / "masks")
    assert column(out) == {"a": "3", "b": "4", "c": "3"}
    Image.fromarray(~keep).save(photos / "masks" / "C_mask.png")
    assert run(mask=photos / "masks") == ["c"]
    (photos / "masks" / "C_mask.png").rename(photos / "c_mask.png")
    assert run(mask=photos) == []


def test_each_sample_gets_its_own_scale_and_grain_size(run, out, tmp_path, stand_in):
    (tmp_path / "scales.csv").write_text("photo;pixel size (mm)\na.png;0,5\nB;0,25\nphotos/c;2\n")
    run(method=Method("ncut", grain_size="1cm"), pixel_size=tmp_path / "scales.csv")
    assert column(out, "pixel_size_mm") == {"a": "0.5", "b": "0.25", "c": "2"}
    assert set(column(out, "scale_source").values()) == {"scales.csv"}
    assert [options["grain_size_px"] for _, options in stand_in] == [20, 40, 5]


def test_a_row_of_scales_that_fits_two_samples_is_refused(photos, out, tmp_path, stand_in):
    shutil.copytree(photos, tmp_path / "more")
    (tmp_path / "scales.csv").write_text("sample,pixel_size\na,1mm\nmore/b,2mm\nphotos_b,3mm\n")
    outcomes = segment_all(
        [photos, tmp_path / "more"], out, Options(NCUT, pixel_size=tmp_path / "scales.csv")
    )
    errors = {outcome.name: outcome.error for outcome in outcomes}
    assert "'a' fits 2 samples" in errors["more_a"] and "no pixel size for sample" in errors["more_c"]
    assert column(out, "pixel_size_mm") == {"more_b": "2", "photos_b": "3"}


def test_maps_are_added_on_request_and_never_left_stale(run, tmp_path, out, pebbles):
    (tmp_path / "rock").mkdir()
    for angle in (0, 30, 60):
        Image.fromarray(pebbles(3) // (1 + angle // 30)).save(tmp_path / "rock" / f"xpl_{angle}.png")
    only = [tmp_path / "rock"]
    assert (run(only), run(only, maps=True), run(only, maps=True), run(only)) == (["rock"], ["rock"], [], [])
    assert tifffile.imread(out / "rock" / "extinction_angle_deg.tif").shape == (90, 120)
    run(only, pixel_size="1mm")
    assert not list((out / "rock").glob("extinction*"))


def test_reading_and_writing_overlap_with_segmenting(run, monkeypatch):
    together = threading.Barrier(3, timeout=30)

    def meeting(function, turn):
        calls = []

        def wrapped(*args, **kwargs):
            calls.append(None)
            if len(calls) == turn:
                together.wait()
            return function(*args, **kwargs)

        return wrapped

    monkeypatch.setattr(steps, "measure_into", meeting(steps.measure_into, 1))
    monkeypatch.setattr(running, "find_grains", meeting(running.find_grains, 2))
    monkeypatch.setattr(steps, "read_sample", meeting(steps.read_sample, 3))
    assert run() == ["a", "b", "c"]


@pytest.mark.parametrize(("overlapped_pixels", "most_held"), [(10**8, 3), (10, 1)])
def test_few_samples_are_held_at_once(run, photos, monkeypatch, overlapped_pixels, most_held):
    for name in "defg":
        shutil.copy(photos / "a.png", photos / f"{name}.png")
    held, counts, read_sample = weakref.WeakSet(), [], steps.read_sample

    def counting(*args, **kwargs):
        reading = read_sample(*args, **kwargs)
        held.add(reading)
        counts.append(len(held))
        return reading

    monkeypatch.setattr(steps, "read_sample", counting)
    monkeypatch.setattr(running, "_MOST_OVERLAPPED_PIXELS", overlapped_pixels)
    assert len(run()) == 7
    assert max(counts) <= most_held


KILLED_AT_A_RENAME = """
import itertools, os, signal, sys
import numpy as np
from scipy import ndimage
from ecpn_jax import batch, segmenters
from ecpn_jax.stack import Segmentation

def threshold(stack):
    labels, count = ndimage.label(stack.plane[..., 0] > 127)
    return Segmentation(labels, stack.plane[..., 0] * 0, np.linspace(0.7, 0.99, count))

def replace(*paths, real=os.replace, count=itertools.count()):
    if next(count) == int(sys.argv[3]):
        os.kill(os.getpid(), signal.SIGKILL)
    real(*paths)

segmenters.load_segmenter, os.replace = lambda *_: threshold, replace
batch.segment_all(sys.argv[1:2], sys.argv[2], batch.Options(batch.Method("ncut")))
"""


@pytest.mark.skipif(os.name == "nt", reason="needs SIGKILL")
def test_a_killed_batch_resumes_to_the_same_tables(run, photos, out, tmp_path):
    for rename in (4, 20):
        killed = subprocess.run([sys.executable, "-c", KILLED_AT_A_RENAME, photos, out, str(rename)])
        assert killed.returncode == -signal.SIGKILL
    assert run() == ["b", "c"]
    segment_all([photos], tmp_path / "whole", Options(NCUT))
    for table in (tmp_path / "whole").rglob("*.csv"):
        assert table.read_bytes() == (out / table.relative_to(tmp_path / "whole")).read_bytes()
    assert not list(out.rglob("*.partial"))


def test_an_up_to_date_batch_decodes_nothing(run, monkeypatch):
    run()
    monkeypatch.setattr(looks, "read_preview", lambda *_: pytest.fail("decoded"))
    assert run() == []
