import numpy as np
import pytest
from typer.testing import CliRunner

from ecpn_jax import EcpnError
from ecpn_jax.cli import app
from ecpn_jax.io.images import read_image
from ecpn_jax.io.masks import read_truth
from ecpn_jax.io.sheets import read_rows
from ecpn_jax.labelled import find_labelled
from ecpn_jax.roles import Role
from ecpn_jax.samples.finding import find_samples
from ecpn_jax.simulating import write_section
from ecpn_jax.simulation import simulate


def run(folder, *flags):
    arguments = ["simulate", "-o", str(folder), "--size", "64", "--grain-size", "20", *flags]
    CliRunner().invoke(app, arguments, catch_exceptions=False)
    return find_labelled(folder)


def test_a_written_section_reads_back_exactly(tmp_path):
    section = simulate(0, shape=(64, 80), grain_size_px=20, angles_deg=(0, 22.5, 105))
    assert write_section(section, tmp_path, "a") == tmp_path / "images" / "a"
    (found,) = find_labelled(tmp_path)
    assert [frame.role.angle_deg for frame in found.sample.frames] == [None, 0, 22.5, 105]
    np.testing.assert_array_equal([read_image(f.path)[0] for f in found.sample.frames], section.stack.frames)
    np.testing.assert_array_equal(read_truth(found.labels.path).labels, section.labels)


@pytest.mark.parametrize(
    ("angles", "lights"),
    [
        ("ppl", ["plane"]),
        ("30", ["crossed"]),
        ("PPL, XPL", ["plane", "crossed"]),
        ("0;-15;60", ["crossed"] * 3),
    ],
)
def test_every_mix_of_frames_is_a_labelled_set(tmp_path, angles, lights):
    found = run(tmp_path, "-n", "3", "--angles", angles, "--rock", "granite")
    assert [[frame.role.light for frame in item.sample.frames] for item in found] == [lights] * 3


def test_a_gravel_bed_is_one_photo_whatever_the_angles(tmp_path):
    (found,) = run(tmp_path, "-n", "1", "--angles", "0,30", "--rock", "river_gravel")
    assert [frame.role.light for frame in found.sample.frames] == ["plane"]


def test_rocks_come_in_turn_and_can_be_categories(tmp_path):
    found = run(tmp_path, "-n", "2", "--seed", "9", "--by-rock")
    assert [(item.category, item.name) for item in found] == [
        ("granite", "granite_00009"),
        ("troctolite", "troctolite_00010"),
    ]
    assert [frame.role for frame in found[0].sample.frames][:2] == [Role("plane"), Role("crossed", 0)]


@pytest.mark.parametrize("change", [("--angles", "ppl,0"), ("--size", "96"), ("--grain-size", "30")])
def test_a_run_can_be_extended_but_never_overwritten(tmp_path, change):
    run(tmp_path, "-n", "1")
    assert len(run(tmp_path, "-n", "2")) == 2
    before = {path: path.read_bytes() for path in tmp_path.rglob("[!.]*.*")}
    with pytest.raises(EcpnError, match="already holds something else"):
        run(tmp_path, *change)
    assert before == {path: path.read_bytes() for path in tmp_path.rglob("[!.]*.*")}


def test_repeated_angles_are_refused(tmp_path):
    with pytest.raises(EcpnError, match="angles must differ"):
        run(tmp_path, "--angles", "0,30,360")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("flags", [("--angles", "22.5"), ("--angles", "ppl,0", "--by-rock")])
def test_the_examples_name_each_grain_that_measure_finds(tmp_path, flags):
    sim, out = tmp_path / "sim", tmp_path / "out"
    run(sim, "-n", "1", "--seed", "3", *flags)
    run(sim, "-n", "2", "--seed", "2", *flags)
    CliRunner().invoke(app, ["measure", str(sim), "-o", str(out)], catch_exceptions=False)
    columns, *rows = read_rows(sim / "examples.csv")
    measured = []
    for path in out.glob("*/grains.csv"):
        headings, *grains = read_rows(path)
        measured += [[path.parent.name, grain[headings.index("label")]] for grain in grains]
    assert columns == ["sample", "label", "class"]
    assert sorted(row[:2] for row in rows) == sorted(measured)
    assert {sample.name for sample in find_samples([sim])} == {row[0] for row in rows}
    arkose = simulate(3, shape=(64, 64), rock="arkose", grain_size_px=20, angles_deg=())
    assert tuple(row[2] for row in rows if row[0].startswith("arkose")) == arkose.minerals


@pytest.mark.parametrize(("seed", "value"), [(0, 255), (3, 128)])
def test_pores_are_written_and_say_whether_they_are_dyed(tmp_path, seed, value):
    section = simulate(seed, shape=(96, 128), rock="arkose", grain_size_px=30, angles_deg=(0,))
    write_section(section, tmp_path, "a")
    assert section.pores.any()
    np.testing.assert_array_equal(read_image(tmp_path / "pores/a.png")[0][..., 0], section.pores * value)


def test_a_table_of_the_users_is_kept(tmp_path):
    (tmp_path / "examples.csv").write_text("mine,too\n1,2\n")
    with pytest.raises(EcpnError, match=r"examples\.csv: already holds something else"):
        run(tmp_path, "-n", "1")
    assert (tmp_path / "examples.csv").read_text() == "mine,too\n1,2\n"
