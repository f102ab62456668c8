import csv
import json
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from ecpn_jax.cli import main
from ecpn_jax.io.labels.writing import write_labels


@pytest.fixture
def ecpn(tmp_path, monkeypatch, capsys, stand_in):
    """Runs a command in an empty folder, checks its exit status, and gives all that it printed."""
    monkeypatch.chdir(tmp_path)

    def command(*words, status=0):
        monkeypatch.setattr(sys, "argv", ["ecpn", *words[0].split(), *words[1:]])
        with pytest.raises(SystemExit) as stopped:
            main()
        code, printed = stopped.value.code, "".join(capsys.readouterr())
        printed += code if isinstance(code, str) else ""
        assert int(bool(code)) == status, printed
        return printed

    return command


@pytest.fixture
def segment(ecpn):
    return lambda options="", **expected: ecpn(f"segment photos -o out --method ncut {options}", **expected)


@pytest.fixture
def photo(ecpn, pebbles):
    """Saves a photo of so many pebbles below photos/."""

    def save(name, count):
        (path := Path("photos", name)).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pebbles(count)).save(path)
        return path

    return save


@pytest.fixture
def column():
    """A column of summary.csv by sample."""

    def cells(name="grains", out="out"):
        with Path(out, "summary.csv").open(encoding="utf-8") as file:
            return {row["sample"]: row[name] for row in csv.DictReader(file)}

    return cells


@pytest.fixture
def correct():
    """Saves a sample's outlines without the last grain, as QuPath would."""

    def save(folder, name="grains.geojson"):
        features = json.loads(Path(folder, "grains.geojson").read_text())["features"]
        Path(folder, name).write_text(json.dumps({"type": "FeatureCollection", "features": features[:-1]}))

    return save


@pytest.fixture
def erase():
    """Saves a sample's label image without some grains, as the editor would."""

    def save(folder, *grains):
        labels = tifffile.imread(path := Path(folder, "labels.tif"))
        write_labels(path, np.where(np.isin(labels, grains), 0, labels))

    return save


@pytest.fixture
def hide():
    """Saves a mask that leaves out a photo of pebbles from this column on."""

    def save(folder, left):
        Image.fromarray(np.broadcast_to(np.arange(120) < left, (90, 120))).save(Path(folder, "mask.png"))

    return save
