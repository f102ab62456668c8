import csv
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from ecpn_jax.cli import main
from ecpn_jax.simulation import simulate


@pytest.fixture
def ecpn(tmp_path, monkeypatch, capsys, stand_in):
    """Runs `ecpn segment` in an empty folder, and gives its exit status, its output and its errors."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["ecpn", "segment", "--method", "ncut", "-o", "out", *arguments])
        with pytest.raises(SystemExit) as stopped:
            main()
        printed, code = capsys.readouterr(), stopped.value.code
        return (1, printed.out, code) if isinstance(code, str) else (code, printed.out, printed.err)

    return command


def rows(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_the_contract(ecpn, tmp_path, pebbles):
    Image.fromarray(pebbles(6)).save("río 河.png")
    Image.fromarray(pebbles(0)).save("bare.png")
    status, printed, errors = ecpn("río 河.png", "bare.png", "--pixel-size", "0,5 mm")
    assert (status, errors) == (0, "") and "0.5 mm a pixel" in printed
    folder = tmp_path / "out" / "río 河"
    labels = tifffile.imread(folder / "labels.tif")
    assert (labels.shape, labels.itemsize, labels.max()) == ((90, 120), 4, 6)
    assert (folder / "edges.png").exists() and (folder / "overlay.jpg").exists()
    assert [float(row["b_axis_mm"]) for row in rows(folder / "grains.csv")] == pytest.approx(
        [10] * 6, rel=0.03
    )
    bare, full = rows(tmp_path / "out" / "summary.csv")
    assert (bare["sample"], bare["grains"], bare["d50_area_mm"]) == ("bare", "0", "")
    assert float(full["d50_number_mm"]) == pytest.approx(10, rel=0.03)


def test_a_dry_run_shows_the_grouping_and_writes_nothing(ecpn, tmp_path, pebbles, stand_in):
    for name in ("s1_PPL", "s1_XPL00", "s1_XPL45", "IMG_5208"):
        Image.fromarray(pebbles()).save(f"{name}.png")
    status, printed, _ = ecpn(".", "--dry-run")
    assert status == 0 and not stand_in and not (tmp_path / "out").exists()
    assert "s1: 3 frames; no scale, so sizes are in pixels" in printed
    assert ["crossed", "45", "deg", "s1_XPL45.png"] in map(str.split, printed.splitlines())


def test_numbered_frames_need_no_flag_but_obey_one(ecpn, stand_in):
    stack = simulate(1, shape=(256, 288), rock="quartz_sandstone", grain_size_px=30, angles_deg=(0, 45)).stack
    for number, frame in enumerate(stack.frames, start=1):
        Image.fromarray(frame).save(f"slide-{number}.png")
    status, printed, _ = ecpn(".")
    assert status == 0 and "3 frames" in printed
    assert np.array_equal(stand_in[0][0].plane, stack.plane) and stand_in[0][0].angles_deg is None
    assert ecpn(".", "--angles", "ppl,0,45")[0] == 0 and stand_in[1][0].angles_deg == (0, 45)
    assert "3 written" in ecpn(".", "--separate")[1]


def test_every_file_is_in_a_sample_or_named(ecpn, pebbles):
    Image.fromarray(pebbles()).save("a.jfif", "JPEG")
    Image.fromarray(pebbles(4)).save("b.jpg")
    others = ["b.DNG", "b_mask.png", "c.dng", "d.czi", "e.svs", "notes.txt", ".f.jpg", "scan"]
    for name in others:
        Path(name).write_text("something")
    status, printed, errors = ecpn(".")
    assert status == 1 and "2 written" in printed and "3 failed" in printed
    assert [name for name in others if name not in printed + errors] == []
    assert "skipped b.DNG: its export of the same name is read instead" in printed


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.jpg"], "missing.jpg: no such file"),
        (["notes.jpg"], "notes.jpg: not a JPEG, PNG, TIFF or other image"),
        (["a.png", "--pixel-size", "0.39"], "with a unit"),
        (["a.png", "--pixel-size", "scales.csv"], "scales.csv: no such file"),
        (["a.png", "--grain-size", "2mm"], "needs a scale"),
        (["a.png", "--grain-size", "0.3"], "at least 2 pixels, or have a unit"),
        (["a.png", "--weights", "w"], "ncut takes no weights"),
        (["a.png", "--method", "ecpn", "--weights", "w"], "w: no such weights"),
        (["a.png", "--set", "radius"], "key=value"),
        (["a.png", "--shard", "3"], "I/N"),
        (["a.png", "--mask", "small.png"], "small.png: the mask is 4 x 3 pixels, but the image is 120 x 90"),
        (["a.png", "--angles", "zero"], "'zero' is neither an angle"),
    ],
)
def test_a_mistake_gets_one_line(ecpn, tmp_path, pebbles, arguments, cause):
    Image.fromarray(pebbles()).save("a.png")
    Image.new("L", (4, 3), 255).save("small.png")
    (tmp_path / "notes.jpg").write_text("not a photo")
    status, _, errors = ecpn(*arguments)
    assert status == 1 and cause in errors and len(errors.splitlines()) == 1
