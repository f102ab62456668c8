from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image

import ecpn_jax
from ecpn_jax.results.decisions import Decisions, write_decisions
from ecpn_jax.results.records import read_record
from ecpn_jax.stack import Stack
from scripts.burning import Design, burn_bar


@pytest.fixture
def ground():
    """Six discs of 40 px on a dark, noisy ground, with room below them."""
    y, x = np.mgrid[:300, :400]
    discs = (np.hypot(x % 120 - 60, y % 80 - 40) < 20) & (y < 160) & (x < 360)
    noise = np.random.default_rng(0).normal(0, 6, (300, 400, 3))
    return (np.where(discs[..., None], 190, 60) + noise).astype(np.uint8)


@pytest.fixture
def barred(ground):
    return burn_bar(ground, Design(length_px=160, label="200 µm"))


@pytest.fixture
def save(ecpn):
    def photo(name, pixels, **tags):
        Path("photos").mkdir(exist_ok=True)
        (exif := Image.Exif()).update({ExifTags.Base[tag]: value for tag, value in tags.items()})
        Image.fromarray(pixels).save(f"photos/{name}.png", exif=exif)

    return photo


def with_ruler(ground):
    """A mark every 20 px."""
    ruled = ground.copy()
    ruled[220:260, 40:360] = 240
    for x in range(50, 351, 20):
        ruled[220:240, x - 1 : x + 1] = 10
    return ruled


def test_a_bar_gives_the_scale_and_a_photo_without_one_fails_alone(
    save, barred, ground, segment, column, stand_in
):
    save("a", barred.frame)
    save("b", ground[::-1])
    assert "b.png: no scale bar was found" in segment(
        "--separate --pixel-size bar:200um --cutoff 0.02mm", status=1
    )
    assert float(column("pixel_size_mm")["a"]) == pytest.approx(0.2 / 160, rel=0.002)
    assert (column("scale_source"), column()) == ({"a": "scale bar"}, {"a": "6"})
    assert "1 up to date" in segment("--separate --pixel-size bar:200um --cutoff 0.02mm", status=1)
    assert len(stand_in) == 1


def test_a_bar_whose_label_is_not_read_is_taken_on_trust(ground, stand_in):
    for side in ("above", "none"):
        result = ecpn_jax.segment(
            burn_bar(ground, Design(side=side, backing="solid")).frame, pixel_size="bar:200um"
        )
        assert ("check its label" in repr(result)) == (side == "none")


def test_a_bar_is_left_out_unasked_unless_the_mask_keeps_all(barred, stand_in):
    for source in (barred.frame, Stack(barred.frame)):
        result = ecpn_jax.segment(source)
        assert result.summary["grains"] == 6 and not result.mask[barred.drawn].any()
        assert ecpn_jax.segment(source, mask=np.ones((300, 400))).summary["grains"] > 6


def test_a_bar_in_a_shifted_frame_is_placed_on_the_first(crops, stand_in):
    rock = np.asarray(Image.open(min(crops.glob("sections/**/*.jpg"))).convert("RGB").resize((420, 420)))
    first, second = rock[:400, :400], burn_bar(rock[12:412, 8:408], Design(backing="solid"))
    alone = ecpn_jax.segment(second.frame, pixel_size="bar:200um").findings.origin.gauge
    both = ecpn_jax.segment([first, second.frame], angles=["ppl", 0], pixel_size="bar:200um")
    assert np.subtract(both.findings.origin.gauge.start, alone.start) == pytest.approx((8, 12), abs=0.5)
    assert not both.mask[12:, 8:][second.drawn[:-12, :-8]].any()


@pytest.mark.parametrize("command", ["segment photos -o out --method ncut", "measure out"])
def test_a_ruler_gives_the_scale_and_is_no_grain(save, ground, segment, ecpn, column, command):
    save("a", with_ruler(ground))
    segment()
    assert column() == {"a": "7"}
    ecpn(f"{command} --pixel-size ruler:1cm")
    assert column() == {"a": "6"} and float(column("d50_area_mm")["a"]) == pytest.approx(20, rel=0.01)
    written = Path("out/a/result.json").read_bytes()
    ecpn(f"{command} --pixel-size ruler:1cm")
    assert Path("out/a/result.json").read_bytes() == written and read_record(Path("out/a")).gauge


@pytest.mark.parametrize("command", ["segment photos -o out --method ncut", "measure out"])
def test_a_scale_from_review_serves_where_no_ruler_is_found(save, ground, segment, ecpn, column, command):
    save("a", ground)
    segment()
    ecpn(f"{command} --pixel-size ruler:1cm", status=1)
    write_decisions(Path("out/a"), Decisions(pixel_size_mm=3))
    ecpn(f"{command} --pixel-size ruler:1cm")
    assert (column("pixel_size_mm"), column("flags")) == ({"a": "3"}, {"a": "few grains"})


def test_other_peoples_labels_take_a_scale_from_their_image(save, barred, ecpn, column):
    save("a", barred.frame)
    tifffile.imwrite("a.tif", np.pad(np.full((30, 30), 7, np.uint16), ((20, 250), (20, 350))))
    assert "needs the picture" in ecpn("measure a.tif -o out --pixel-size bar:200um", status=1)
    ecpn("measure a.tif -o out --image photos --pixel-size bar:200um")
    assert float(column("pixel_size_mm")["a"]) == pytest.approx(0.2 / 160, rel=0.002)


def test_a_height_is_worked_out_before_segmenting(save, ground, segment, ecpn, column):
    save("a", ground, FocalLengthIn35mmFilm=26)
    assert "4.9923 mm a pixel, from camera height" in segment("--pixel-size height:1.5m")
    ecpn("measure out --pixel-size height:3m")
    assert float(column("pixel_size_mm")["a"]) == pytest.approx(3000 * 43.267 / 26 / 500, rel=1e-4)


def test_a_tabled_quadrat_gives_way_to_review_and_comes_back(save, ground, segment, ecpn, column):
    save("a", ground)
    Path("t.csv").write_text("photo,corners,quadrat_mm\na,0 0 240 0 240 160 0 160,480x320\n")
    segment("--pixel-size t.csv")
    first = (column(), column("d50_area_mm"), column("scale_source"))
    assert first[0] == {"a": "4"} and float(first[1]["a"]) == pytest.approx(80, rel=0.01)
    write_decisions(Path("out/a"), Decisions(pixel_size_mm=3))
    segment("--pixel-size t.csv")
    assert column() == {"a": "6"}
    write_decisions(Path("out/a"), Decisions())
    ecpn("measure out")
    assert (column(), column("d50_area_mm"), column("scale_source")) == first
    ecpn("measure out --pixel-size 2mm")
    assert column() == {"a": "6"}


@pytest.mark.parametrize("corners", ["0 0 240 0 240 160 0 160", "0 400 0 160 160 160 160 400"])
def test_corners_of_a_turned_photo_may_be_as_it_is_stored(save, ground, segment, column, corners):
    save("a", np.rot90(ground), Orientation=6)
    Path("t.csv").write_text(f"photo,corners,quadrat_mm\na,{corners},480x320\n")
    printed = segment("--pixel-size t.csv")
    assert column() == {"a": "4"} and ("upright photo" in printed) == corners.startswith("0 0")


@pytest.mark.parametrize("command", ["segment photos -o out --method ncut", "measure out"])
def test_a_ruler_is_added_to_a_persons_mask(save, ground, segment, ecpn, column, command):
    save("a", with_ruler(ground))
    segment()
    Image.fromarray(np.indices((300, 400))[0] >= 80).save("out/a/mask.png")
    assert "now leaves out the ruler too" in ecpn(f"{command} --pixel-size ruler:1cm")
    assert column() == {"a": "3"} and len(list(Path("out/a").glob("mask.earlier-*"))) == 1
    written = Path("out/a/result.json").read_bytes()
    ecpn(f"{command} --pixel-size ruler:1cm")
    assert Path("out/a/result.json").read_bytes() == written
