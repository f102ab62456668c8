import numpy as np
import pytest
import tifffile
from PIL import Image

from ecpn_jax import EcpnError
from ecpn_jax.samples.finding import find_samples


@pytest.fixture
def found(tmp_path):
    """Makes the named images below `rock/`, and gives each sample's roles, such as "ppl 0 45", or problem."""

    def find(names, **options):
        for name in names.split("|") if isinstance(names, str) else names:
            path = tmp_path / "rock" / (name if name.lower()[-4:] in (".jpg", ".png") else f"{name}.png")
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.new("RGB", (4, 3)).save(path)
        return {s.name: s.problem or roles(s) for s in find_samples([tmp_path / "rock"], **options)}

    return find


def roles(sample):
    def short(role):
        return "ppl" if role.light == "plane" else "xpl" if role.angle_deg is None else f"{role.angle_deg:g}"

    return " ".join(short(frame.role) for frame in sample.frames)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("ppl|xpl", "ppl xpl"),
        ("s1 Plane-Polarized Light.JPG|s1 crossed polars.JPG", "ppl xpl"),
        ("10x_ppl|10x_xpl", "ppl xpl"),
        ("s1PPL|s1XPL", "ppl xpl"),
        ("XPL00|XPL40|XPL50|XPL90", "0 40 50 90"),
        ("xpl_0|Xpl_5|XPL_120|xpl_15", "0 5 15 120"),
        ("xpl15|xpl30|xpl45", "15 30 45"),
        ("xpl_0|xpl_22.5|xpl_45", "0 22.5 45"),
        ("ppl|xpl|xpl_45", "ppl 0 45"),
        ("ppl|xpl_45", "ppl xpl"),
        ("ppl|0|30|60", "ppl 0 30 60"),
        ("s7_ppl|s7_xpl_0|s7_xpl_30", "ppl 0 30"),
        ("xpl_s7_0|xpl_s7_30|xpl_s7_60", "0 30 60"),
        ("s_0deg|s_15deg|s_30 Degrees|s_ppl", "ppl 0 15 30"),
        ("шлиф 0°|шлиф 30°|шлиф 60º", "0 30 60"),
        ("砂岩_单偏光|砂岩_正交0度|砂岩_正交45度", "ppl 0 45"),
        ("angle0|angle15|angle30", "0 15 30"),
        (
            "NZ23-054 01 2.5x PPL00 final|NZ23-054 01 2.5x XPL00 final|NZ23-054 01 2.5x XPL45 final",
            "ppl 0 45",
        ),
        (
            [f"17BSK043.vsi - 10x_{light}-{a}_01" for light in ("ppl", "xpl") for a in (0, 18, 36)],
            "ppl 0 18 36",
        ),
        ("IMG_5208_ppl|IMG_5209_xpl_0|IMG_5210_xpl_45", "ppl 0 45"),
        ("01_ppl|02_xpl_0|03_xpl_45", "ppl 0 45"),
        ("1_0deg|2_30deg|3_60deg", "0 30 60"),
    ],
)
def test_a_folder_of_frames_is_one_sample(found, names, expected):
    assert found(names) == {"rock": expected}


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("IMG_5208|IMG_5209", {"IMG_5208": "ppl", "IMG_5209": "ppl"}),
        ("a_ppl|a_xpl|b/ppl|b/xpl", {"a": "ppl xpl", "b": "ppl xpl"}),
        ("a|a_labels|a-mask", {"a": "ppl"}),
        ("t0000|t0015|t0030", {"t0000": "ppl", "t0015": "ppl", "t0030": "ppl"}),
        ("site_15|site_30|site_45", {"site_15": "ppl", "site_30": "ppl", "site_45": "ppl"}),
        ("cross-section 1|flood plain 2", {"cross-section 1": "ppl", "flood plain 2": "ppl"}),
        ("s1_xpl|s2_xpl|s3_ppl", {"s1_xpl": "xpl", "s2_xpl": "xpl", "s3_ppl": "ppl"}),
        ("a-1_ppl|a-1_xpl|a-2_ppl|a-2_xpl|bar", {"a-1": "ppl xpl", "a-2": "ppl xpl", "bar": "ppl"}),
        ("ppl_10|xpl_10|ppl_20|xpl_20", {"10": "ppl xpl", "20": "ppl xpl"}),
        ("s1_xpl0|s1_xpl45|s2_xpl0|s2_xpl30|s2_ppl", {"s1": "0 45", "s2": "ppl 0 30"}),
        ("PPL/a|PPL/b|XPL/a|XPL/b", {"a": "ppl xpl", "b": "ppl xpl"}),
        ("x/a|y/a|y/b", {"x_a": "ppl", "y_a": "ppl", "b": "ppl"}),
        ("x/s/ppl|x/s/xpl|y/s/ppl|y/s/xpl", {"x_s": "ppl xpl", "y_s": "ppl xpl"}),
        ("a.jpg|a.png", {"a_jpg": "ppl", "a_png": "ppl"}),
        ("a|a_mask|._a|.cache/b|set/images/c|set/labels/c", {"a": "ppl", "c": "ppl"}),
    ],
)
def test_a_mix_is_grouped_and_named(found, names, expected):
    assert found(names) == expected


def test_names_differ_even_where_letter_case_is_ignored(found, tmp_path):
    names = found("x/Photo|x/photo|y/photo|x_photo")
    assert len({name.lower() for name in names}) == len(list(tmp_path.rglob("*.png")))


def test_a_file_given_twice_is_one_sample_but_two_links_to_it_are_two(found, tmp_path):
    found("a")
    (tmp_path / "rock" / "b.png").symlink_to("a.png")
    samples = find_samples([tmp_path, tmp_path / "rock" / ".." / "rock" / "a.png"])
    assert [sample.name for sample in samples] == ["a", "b"]


def test_every_file_lands_in_exactly_one_sample_of_its_own_name(tmp_path):
    rng = np.random.default_rng(0)
    words = ["s", "S", "1", "2", "0", "45", "5208", "ppl", "xpl", "15deg", "10x", "frame"]
    for trial in range(40):
        (folder := tmp_path / str(trial)).mkdir()
        for _ in range(6):
            Image.new("1", (1, 1)).save(folder / f"{'_'.join(rng.choice(words, rng.integers(1, 4)))}.png")
        samples = find_samples([folder])
        assert sorted(path for sample in samples for path in sample.files) == sorted(folder.iterdir())
        assert len({sample.name.lower() for sample in samples}) == len(samples)


@pytest.mark.parametrize(
    ("names", "angles", "expected"),
    [
        ("PPL|PPX1|PPX2|PPX3", "0,15,30", "ppl 0 15 30"),
        ("PPL|PPX1|PPX2|PPX3", "ppl, 0, 15, 30", "ppl 0 15 30"),
        ("frame_9|frame_10|frame_11", "0 30 60", "0 30 60"),
        ("0|30|60", "0°;30°;60°", "0 30 60"),
    ],
)
def test_ambiguous_numbers_are_refused_until_a_flag_settles_them(found, names, angles, expected):
    assert "--angles" in found(names)["rock"]
    assert found(names, angles_deg=angles) == {"rock": expected}
    assert len(found(names, separate=True)) == len(names.split("|"))


def test_angles_apply_to_each_numbered_series_and_spare_photos(found):
    names = [f"岩石{slide}-{n}" for slide in (1, 2) for n in (1, 2, 3)] + [
        "岩石3-1",
        "岩石3-2",
        "IMG_5208",
        "IMG_5209",
    ]
    samples = found(names, angles_deg="ppl,0,45")
    assert "2 frames, but --angles describes 3" in samples.pop("岩石3")
    assert samples == {"岩石1": "ppl 0 45", "岩石2": "ppl 0 45", "IMG_5208": "ppl", "IMG_5209": "ppl"}


def test_angles_that_fit_nothing_are_refused(found):
    with pytest.raises(EcpnError, match="fits no sample"):
        found("IMG_5208|IMG_5209", angles_deg="0,30,60")
    assert set(found([], angles_deg="xpl").values()) == {"xpl"}


def test_two_files_for_one_frame_are_refused(found):
    assert "both claim to be the plane light frame" in found("ppl.jpg|ppl.png|xpl.jpg")["rock"]


def test_a_manifest_says_what_names_do_not(found, tmp_path):
    found("a|b|c|d|e")
    manifest = tmp_path / "rock" / "Frames.CSV"
    rows = [
        "Sample;File;Light;Angle (deg)",
        "one;A.png;PPL;",
        "one;b;XPL;22,500",
        "",
        "two;d.png;;30",
        "two;c.png;;0",
    ]
    manifest.write_text("My slides\n" + "\n".join(rows), encoding="utf-8-sig")
    assert found([]) == {"one": "ppl 22.5", "two": "0 30", "e": "ppl"}
    manifest.write_text("file,angle\nz.png,0\n")
    assert "line 2: there is no image 'z.png'" in found([])["rock"]


RGB = np.zeros((3, 8, 9, 3), np.uint8)
NAMES = ["PPL", "XPL 0", "XPL 45"]


@pytest.mark.parametrize(
    "options",
    [
        {"ome": True, "metadata": {"axes": "CYXS", "Channel": {"Name": NAMES}}},
        {"imagej": True, "metadata": {"axes": "ZYXS", "Labels": NAMES}},
    ],
)
def test_pages_are_known_by_their_labels(tmp_path, options):
    tifffile.imwrite(tmp_path / "slide.ome.tif", RGB, photometric="rgb", **options)
    (sample,) = find_samples([tmp_path])
    assert (sample.name, roles(sample)) == ("slide", "ppl 0 45")


def test_unlabelled_pages_need_angles(tmp_path):
    tifffile.imwrite(tmp_path / "slide.tif", RGB, photometric="rgb")
    assert "--angles ppl,0,15" in find_samples([tmp_path])[0].problem
    assert (
        "holds 3 frames, but --angles describes 2" in find_samples([tmp_path], angles_deg=[0, 1])[0].problem
    )
    assert roles(find_samples([tmp_path], angles_deg=[60, 0, 30])[0]) == "0 30 60"


def test_real_sets_are_grouped_without_flags(crops):
    samples = {s.name: roles(s) for s in find_samples([crops / "sections", crops / "labelled"])}
    photos = dict.fromkeys(("beach", "creek", "powder", "river"), "ppl")
    assert samples == {"loose_sand": "ppl 0 45", "sandstone": "ppl xpl", **photos}


def test_a_phones_photo_is_reported_unless_it_was_exported(found, tmp_path):
    found("a")
    for name in ("a.HEIC", "b.HEIC"):
        (tmp_path / "rock" / name).write_text("ftypheic")
    samples = found("a")
    assert list(samples) == ["a", "b"]
    assert "b.HEIC: .HEIC files cannot be read" in samples["b"]
