import csv
import itertools
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage

from ecpn_jax import EcpnError
from ecpn_jax.batch import Method
from ecpn_jax.batch.jobs import Job
from ecpn_jax.drawing import pictures
from ecpn_jax.grains import Conventions
from ecpn_jax.io.masks import read_labels
from ecpn_jax.pipeline.result import measure
from ecpn_jax.report.joining import join_results
from ecpn_jax.results.corrections import State, latest_labels, state_of
from ecpn_jax.results.findings import Findings
from ecpn_jax.results.output import note_failure, open_output
from ecpn_jax.results.records import read_record
from ecpn_jax.results.reopening import keep_correction, sample_of
from ecpn_jax.results.writing import write_folder
from ecpn_jax.samples.finding import find_samples
from ecpn_jax.samples.reading import read_sample
from ecpn_jax.scale import Scale


@pytest.fixture
def out(tmp_path):
    open_output(tmp_path / "out")
    return tmp_path / "out"


@pytest.fixture
def job_for(out, pebbles):
    def job_for(name="a", count=5, folder="in", method="ncut", **conventions):
        path = out.parent / folder / f"{name}.png"
        path.parent.mkdir(exist_ok=True)
        Image.fromarray(pebbles(count)).save(path)
        return Job(out, find_samples([path])[0], Method(method), Conventions(**conventions))

    return job_for


def write(job, first_label=1, pixel_size_mm=None):
    reading = read_sample(job.sample)
    red = reading.stack.plane[..., 0]
    labels = np.where(red > 127, ndimage.label(red > 127)[0] + first_label - 1, 0)
    origin = reading.origin.with_scale(pixel_size_mm and Scale(pixel_size_mm, "test"))
    found = Findings(origin, labels, edges=red, backdrop=reading.stack.backdrop)
    findings, correction = keep_correction(found, job.folder)
    analysis = measure(findings, job.conventions).analysis
    return write_folder(job.folder, findings, analysis, fingerprint=job.fingerprint, drawn_in=correction)


def rows(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*") if path.is_file()}


def erase_first_grain(folder):
    labels = tifffile.imread(folder / "labels.tif")
    tifffile.imwrite(folder / "labels.tif", labels * (labels != 1))


def test_the_contract(job_for, out):
    write(job_for("a10"), pixel_size_mm=0.0005)
    write(job_for("a9", count=0))
    assert join_results(out) == 2
    with tifffile.TiffFile(out / "a10/labels.tif") as tiff:
        assert (tiff.pages[0].dtype, tiff.pages[0].shape) == (np.int32, (90, 120))
        assert tiff.pages[0].compression != 1
    assert Image.open(out / "a10/edges.png").size == Image.open(out / "a10/overlay.jpg").size == (120, 90)
    grains = rows(out / "a10/grains.csv")
    assert [row["label"] for row in grains] == list("12345")
    assert float(grains[0]["b_axis_mm"]) == pytest.approx(0.01, rel=0.02)
    empty, full = rows(out / "summary.csv")
    assert (empty["sample"], empty["grains"], empty["d50_area_px"], empty["flags"]) == (
        "a9",
        "0",
        "",
        "no grains",
    )
    assert full["d50_number_mm"] == full["d50_area_mm"] == grains[0]["b_axis_mm"]
    assert "b_axis_px" in (out / "a9/grains.csv").read_text()


def test_every_column_is_documented(job_for, out):
    write(job_for(saltykov=True), pixel_size_mm=1.0)
    join_results(out)
    manual = (Path(__file__).parents[2] / "docs/outputs.md").read_text(encoding="utf-8")
    patterns = [re.sub(r"[A-Z]+", r"\\w+", name) for name in re.findall(r"`(\w*[a-z]\w*)`", manual)]
    for table in ("summary.csv", "a/grains.csv", "a/percentiles.csv"):
        assert [c for c in rows(out / table)[0] if not any(re.fullmatch(p, c) for p in patterns)] == []


def test_what_makes_a_sample_out_of_date(job_for):
    write(job_for())
    assert job_for().is_up_to_date()
    assert job_for(folder="copied").is_up_to_date()
    assert not job_for(method="gl-slic").is_up_to_date()
    assert not job_for(cutoff_px=5).is_up_to_date()
    assert not job_for(count=6).is_up_to_date()
    (job_for().folder / "grains.csv").unlink()
    assert not job_for().is_up_to_date()


def test_a_run_killed_at_any_moment_is_redone_and_not_taken_for_a_correction(job_for, out, monkeypatch):
    changed = {"method": "other"}
    write(job_for(**changed), first_label=20)
    expected, replace = contents(out / "a"), Path.replace
    for fatal in itertools.count():
        write(job_for())
        steps = itertools.count()

        def dying(path, target, fatal=fatal, steps=steps):
            if next(steps) == fatal:
                shutil.copy(path, out / "a/.left.partial")
                raise KeyboardInterrupt
            replace(path, target)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", dying)
            try:
                write(job_for(**changed), first_label=20)
                break
            except KeyboardInterrupt:
                pass
        assert not job_for(**changed).is_up_to_date()
        write(job_for(**changed), first_label=20)
        assert contents(out / "a") == expected
    assert fatal > 10


def test_tables_outlive_a_crash_while_drawing(job_for, out, monkeypatch):
    monkeypatch.setattr(pictures, "draw_views", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        write(job_for())
    join_results(out)
    assert rows(out / "summary.csv")[0]["grains"] == "5"
    assert len(rows(out / "a/grains.csv")) == 5


def test_edited_labels_are_kept_and_measured_in_every_later_run(job_for, out):
    write(job_for())
    erase_first_grain(out / "a")
    edited = (out / "a/labels.tif").read_bytes()
    join_results(out)
    assert "edits not measured" in rows(out / "summary.csv")[0]["flags"]
    for method in ("one", "another"):
        job = job_for(method=method)
        assert not job.is_up_to_date()
        record = write(job, first_label=50)
        assert (record.corrected, record.summary["grains"]) == (True, 4)
        assert (out / "a/labels.tif").read_bytes() == edited
        assert job.is_up_to_date()
    assert np.unique(read_labels(out / "a/rois.zip")).tolist() == [0, 2, 3, 4, 5]
    with pytest.raises(EcpnError, match="corrections made on another image"):
        write(job_for(count=7))
    assert (out / "a/labels.tif").read_bytes() == edited


def test_a_later_correction_sets_the_earlier_one_aside(job_for, out):
    write(job_for())
    document = json.loads((out / "a/grains.geojson").read_text())
    edited = json.dumps(document["features"][:-1])
    (out / "a/grains.geojson").write_text(edited)
    assert write(job_for()).summary["grains"] == 4
    erase_first_grain(out / "a")
    assert write(job_for()).summary["grains"] == 3
    assert [path.read_text() for path in out.glob("a/grains.earlier-*.geojson")] == [edited]


def test_the_states_of_a_correction(job_for, out):
    def state():
        return state_of(read_record(out / "a"))

    write(job_for())
    assert state() is State.UNTOUCHED
    erase_first_grain(out / "a")
    assert state() is State.EDITED
    features = json.loads((out / "a/grains.geojson").read_text())["features"]
    (out / "a/fixed.geojson").write_text(json.dumps(features[:-1]))
    assert state() is State.CONFLICTING
    (out / "a/fixed.geojson").unlink()
    write(job_for())
    assert state() is State.CORRECTED


def test_two_edited_files_are_ambiguous(job_for, out):
    write(job_for())
    erase_first_grain(out / "a")
    (out / "a/grains.geojson").write_text("[]")
    before = contents(out / "a")
    with pytest.raises(EcpnError, match=r"labels.tif and grains.geojson were each edited"):
        write(job_for())
    assert contents(out / "a") == before


def test_results_lead_back_to_their_images_after_both_have_moved(job_for, out, tmp_path):
    write(job_for())
    erase_first_grain(out / "a")
    (tmp_path / "moved").mkdir()
    for name in ("in", "out"):
        (tmp_path / name).rename(tmp_path / "moved" / name)
    record = read_record(tmp_path / "moved/out/a")
    assert sample_of(record).frames == tuple(find_samples([tmp_path.resolve() / "moved/in"])[0].frames)
    assert 1 not in read_labels(latest_labels(record))
    (tmp_path / "moved/in/a.png").write_bytes(b"another")
    with pytest.raises(EcpnError, match="moved or changed"):
        sample_of(record)


def test_other_peoples_files_are_not_replaced(job_for, out, tmp_path):
    (tmp_path / "summary.csv").write_text("mine")
    with pytest.raises(EcpnError, match="not written by ecpn"):
        open_output(tmp_path)
    (out / "b").mkdir()
    (out / "b/grains.csv").write_text("mine")
    with pytest.raises(EcpnError, match="already holds other files"):
        write(job_for("b"))
    write(job_for())
    with pytest.raises(EcpnError, match="holds the results of"):
        write(job_for(count=6, folder="another site"))


def test_a_damaged_or_newer_record_spoils_only_its_own_sample(job_for, out):
    for name in "abc":
        write(job_for(name))
    (out / "a/result.json").write_text('{"format": 99}')
    (out / "b/result.json").write_text("{")
    assert join_results(out) == 1
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "upgrade ecpn-jax" in page
    assert "is damaged" in page


def test_a_failure_is_reported_until_the_sample_is_written(job_for, out):
    note_failure(out, "a", "/home/my name/a.png: the file is empty")
    join_results(out)
    assert ": a.png: the file is empty" in (out / "report.html").read_text(encoding="utf-8")
    write(job_for())
    join_results(out)
    assert "the file is empty" not in (out / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("name", "cell"), [("=1+1", "'=1+1"), ("@x", "'@x"), ('a,"b" 岩', 'a,"b" 岩')])
def test_names_stay_text_in_a_spreadsheet(job_for, out, name, cell):
    write(job_for(name))
    join_results(out)
    assert rows(out / "summary.csv")[0]["sample"] == cell
