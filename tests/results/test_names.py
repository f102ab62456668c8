"""Folders get names that every system allows, in places that are folders."""

import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import ecpn_jax
from ecpn_jax import EcpnError
from ecpn_jax.batch import segment_all
from ecpn_jax.io.paths import portable_name

needs_lax_names = pytest.mark.skipif(os.name == "nt", reason="Windows refuses the photos' names")


@pytest.mark.parametrize(
    ("name", "portable"),
    [
        ("AUX", "AUX_"),
        ("com1.old", "com1_.old"),
        ("DH1: 12.5 m?", "DH1_ 12.5 m_"),
        ("a.", "a_"),
        ("a ", "a_"),
        ("a\tb\udcff", "a_b_"),
        ("auxiliary río 河", "auxiliary río 河"),
    ],
)
def test_portable_names(name, portable):
    assert portable_name(name) == portable == portable_name(portable)


def test_long_names_are_shortened_and_stay_apart():
    names = {portable_name("河" * 80 + ending) for ending in "ab"}
    assert len(names) == 2 and all(len(name.encode()) <= 120 for name in names)


@needs_lax_names
def test_scales_and_masks_go_by_the_samples_own_names(photo, ecpn, segment, column):
    names = ["AUX", "DH1: m?", "DH1: m*", "summary.csv"]
    for count, name in enumerate(names, start=3):
        photo(f"{name}.png", count)
    Path("scales.csv").write_text("sample,pixel_size_mm\n" + "".join(f"{n},{len(n)}\n" for n in names))
    Path("masks").mkdir()
    Image.fromarray(np.indices((90, 120))[1] < 60).save("masks/AUX.png")
    options = "--separate --pixel-size scales.csv --mask masks"
    segment(options)
    assert column() == {"AUX_": "2", "DH1_ m_": "5", "photos_DH1_ m_": "4", "summary.csv_": "6"}
    assert "4 up to date" in segment(options)
    ecpn("measure out --pixel-size scales.csv")
    assert column("pixel_size_mm")["AUX_"] == "3"
    assert ecpn_jax.segment("photos/AUX.png", method="ncut").save("new", name="NUL") == Path("new/NUL_")


@needs_lax_names
def test_a_folder_that_has_an_unfit_name_keeps_it(photo, ecpn, segment, column):
    photo("AUX.png", 3)
    segment()
    Path("out/AUX_").rename("out/AUX")
    segment("--cutoff 3px")
    ecpn("measure out --cutoff 4px")
    assert column() == {"AUX": "3"}


@pytest.mark.parametrize(
    "command",
    [
        "segment photos",
        "segment photos --dry-run",
        "measure photos/a.png",
        "simulate --size 64",
        "demo",
        "evaluate photos",
        "train --data simulated --init random",
    ],
)
def test_a_url_is_refused_as_an_output_folder(photo, ecpn, command, monkeypatch):
    monkeypatch.setattr("ecpn_jax.cli.train.keep_freed_memory", lambda: None)
    photo("a.png", 3)
    assert "gs://bucket/out: is a URL" in ecpn(f"{command} -o gs://bucket/out", status=1)
    assert list(Path().iterdir()) == [Path("photos")]


def test_a_url_is_refused_in_python(photo):
    result = ecpn_jax.segment(photo("a.png", 3), method="ncut")
    for write in (result.save, lambda out: segment_all(["photos"], out)):
        with pytest.raises(EcpnError, match="s3://bucket: is a URL"):
            write(Path("s3://bucket"))
    assert list(Path().iterdir()) == [Path("photos")]
