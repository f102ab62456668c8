"""What users stored or wrote with release 0.1.0 still works. make_stored.py made the archive."""

import csv
import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import jax
import numpy as np
import pytest
import tifffile
from typer.testing import CliRunner

from ecpn_jax.cli import app
from ecpn_jax.data.folders import folder_fields
from ecpn_jax.models import ECPN
from ecpn_jax.results.decisions import Decisions, write_decisions
from ecpn_jax.training.loop import train
from ecpn_jax.training.settings import load_config
from ecpn_jax.weights import load_weights

ROOT, STORED = Path(__file__).parents[2], Path(__file__).with_name("stored.zip")
EXAMPLES = {path.stem: path.read_text("utf-8") for path in zipfile.Path(STORED, "examples/").iterdir()}


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    shutil.unpack_archive(STORED, tmp_path)
    monkeypatch.chdir(tmp_path)


def ecpn(command):
    done = CliRunner().invoke(app, command, catch_exceptions=False)
    assert done.exit_code == 0, done.output


def examples_today():
    """test_docs.py runs these."""
    pages = (page.read_text("utf-8") for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")))
    return {"\n".join(re.findall(r"^```python\n(.*?)^```", page, re.M | re.S)) for page in pages}


def table(path):
    with Path(path).open(encoding="utf-8") as file:
        return {next(iter(row.values())): row for row in csv.DictReader(file)}


def assert_agrees(row, released):
    """Since then there are more columns and flags, and no class is named from too few grains."""
    assert (row["checked"], row["group"], row["scale_source"]) == ("0", "photos", "typed")
    assert set(row["flags"].split("; ")) >= set(released["flags"].split("; "))
    for column in released.keys() - {"flags", "scale_source"}:
        assert row[column] == released[column] or (column.endswith("_class") and not row[column])


def assert_only_adds_columns(table, released):
    for line, old in zip(table.splitlines(), released.splitlines(), strict=True):
        assert (line + b",").startswith(old + b",")


@pytest.mark.parametrize("name", ["untouched", "corrected"])
def test_the_same_labels_give_the_same_tables(name):
    ecpn(f"measure out/{name} -o again")
    for path in (f"{name}/grains.csv", f"{name}/percentiles.csv"):
        assert_only_adds_columns(Path("again", path).read_bytes(), Path("out", path).read_bytes())
    assert_agrees(table("again/summary.csv")[name], table("out/summary.csv")[name])


def test_corrections_are_kept_with_the_confidence_of_the_other_grains(stand_in):
    before, correction = table("out/edited/grains.csv"), Path("out/corrected/grains.geojson").read_bytes()
    counts = {name: int(row["grains"]) for name, row in table("out/summary.csv").items()}
    ecpn("report out")
    assert "edits not measured" in table("out/summary.csv")["edited"]["flags"]
    for command in ("measure out", "segment photos -o out --pixel-size 0.01mm --mask mask.png"):
        ecpn(command)
        summary = table("out/summary.csv")
        assert int(summary["corrected"]["grains"]) == counts["corrected"]
        assert int(summary["edited"]["grains"]) == counts["edited"] - 1
        assert Path("out/corrected/grains.geojson").read_bytes() == correction
        confidence = {label: row["confidence"] for label, row in table("out/edited/grains.csv").items()}
        assert confidence == {"1": ""} | {label: before[label]["confidence"] for label in list(before)[2:]}


def test_old_results_take_decisions_and_undoing():
    folder, before = Path("out/untouched"), table("out/summary.csv")["untouched"]
    first = {name: (folder / name).read_bytes() for name in ("labels.tif", "grains.csv")}
    labels = tifffile.imread(folder / "labels.tif")
    tifffile.imwrite(folder / "labels.tif", labels * (labels != 1))
    write_decisions(folder, Decisions(checked=True, pixel_size_mm=0.5))
    ecpn("measure out/untouched")
    row = table("out/summary.csv")["untouched"]
    assert (row["corrected"], row["checked"], row["pixel_size_mm"]) == ("1", "1", "0.5")
    (folder / "labels.tif").write_bytes(first["labels.tif"])
    write_decisions(folder, Decisions())
    ecpn("measure out/untouched")
    assert_agrees(table("out/summary.csv")["untouched"], before)
    assert_only_adds_columns((folder / "grains.csv").read_bytes(), first["grains.csv"])
    assert not list(Path("out").rglob("*.earlier-*"))


def test_a_users_column_called_checked_stays_beside_ours():
    headings, *lines = Path("out/summary.csv").read_text("utf-8").splitlines()
    Path("out/summary.csv").write_text(
        "\n".join([f"{headings},checked", *(f"{x},by Ann" for x in lines)]), "utf-8"
    )
    for _ in range(2):
        ecpn("report out")
        rows = table("out/summary.csv").values()
        assert {(row["checked"], row["checked (yours)"]) for row in rows} == {("0", "by Ann")}
    assert not list(Path("out").glob("*.earlier-*"))


def test_corrections_can_be_trained_on():
    fields, problems = folder_fields(Path("out"), "auto")
    assert ([field.name for field in fields], problems) == (["corrected", "edited"], [])
    stack, truth, _ = fields[0].load()
    assert truth.labels.max() == int(table("out/summary.csv")["corrected"]["grains"])
    assert stack.mask.sum() == 112 * 130


def test_weights_give_the_same_logits():
    weights, kept = load_weights("run"), np.load("logits.npz")
    logits, _ = jax.jit(ECPN(weights.config).apply)(weights.variables, kept["frames"])
    np.testing.assert_allclose(logits, kept["logits"], atol=1e-4)


def test_a_run_goes_on_from_its_checkpoint():
    def losses():
        entries = map(json.loads, Path("run/metrics.jsonl").read_text().splitlines())
        return {entry["step"]: entry["loss"] for entry in entries if "loss" in entry}

    expected = losses()
    assert train(load_config("run/config.toml"), "run").step == 20
    assert losses() == {
        10: expected[10],
        20: pytest.approx(expected[20], rel=0.04),
    }  # on other random patches
    assert Path("run/checkpoints/20").is_dir()


def test_tfds_data_holds_the_same_fields():
    pytest.importorskip("tensorflow_datasets")
    from ecpn_jax.data.tfds import tfds_fields

    fields, _ = folder_fields(Path("labelled"), "auto")
    for kept, field in zip(tfds_fields(Path("tfds/grain_fields/1.0.0").resolve()), fields, strict=True):
        assert kept.digest == field.digest
        np.testing.assert_array_equal(kept.load().truth.labels, field.load().truth.labels)


@pytest.mark.parametrize(
    "page", [page for page, script in EXAMPLES.items() if script not in examples_today()]
)
def test_the_manuals_examples_run_unchanged(page, tmp_path):
    (tmp_path / "empty").mkdir()
    done = subprocess.run([sys.executable, "-c", EXAMPLES[page]], cwd="empty", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
