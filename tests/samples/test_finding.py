import functools
import io

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageDraw, ImageFilter

from ecpn_jax import EcpnError
from ecpn_jax.samples.finding import find_samples, survey
from ecpn_jax.samples.reading import read_sample
from ecpn_jax.simulation import simulate


@functools.cache
def field(number):
    """A plane-light frame, then crossed ones."""
    angles_deg = (0, 45, 22, 68)
    return simulate(
        number, shape=(160, 192), rock="quartz_sandstone", grain_size_px=20, angles_deg=angles_deg
    ).stack.frames


@pytest.fixture
def found(tmp_path):
    """Makes images below `rock/`, and gives each sample's roles, such as "ppl 0 45", or its problem.

    Fields are parted by ";" and their frames by "|". A "*" marks those in plane light.
    """

    def find(fields="", **options):
        for number, names in enumerate(filter(None, fields.split(";"))):
            plane, *crossed = field(number)
            for name in names.split("|"):
                frame, name = (plane, name[1:]) if name[0] == "*" else (crossed.pop(0), name)
                path = tmp_path / "rock" / (name if name.lower()[-4:] in (".jpg", ".png") else f"{name}.png")
                path.parent.mkdir(parents=True, exist_ok=True)
                Image.fromarray(frame).save(path)
        return {s.name: s.problem or roles(s) for s in survey([tmp_path / "rock"], **options).samples}

    return find


def roles(sample):
    def short(role):
        return "ppl" if role.light == "plane" else "xpl" if role.angle_deg is None else f"{role.angle_deg:g}"

    return " ".join(short(frame.role) for frame in sample.frames)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("*ppl|xpl", "ppl xpl"),
        ("*s1 Plane-Polarized Light.JPG|s1 crossed polars.JPG", "ppl xpl"),
        ("*10x_ppl|10x_xpl", "ppl xpl"),
        ("*s1PPL|s1XPL", "ppl xpl"),
        ("XPL00|XPL40|XPL50|XPL90", "0 40 50 90"),
        ("xpl_0|Xpl_5|XPL_120|xpl_15", "0 5 15 120"),
        ("xpl15|xpl30|xpl45", "15 30 45"),
        ("xpl_0|xpl_22.5|xpl_45", "0 22.5 45"),
        ("*ppl|xpl|xpl_45", "ppl 0 45"),
        ("*ppl|xpl_45", "ppl xpl"),
        ("*ppl|0|30|60", "ppl 0 30 60"),
        ("*s7_ppl|s7_xpl_0|s7_xpl_30", "ppl 0 30"),
        ("xpl_s7_0|xpl_s7_30|xpl_s7_60", "0 30 60"),
        ("s_0deg|s_15deg|s_30 Degrees|*s_ppl", "ppl 0 15 30"),
        ("шлиф 0°|шлиф 30°|шлиф 60º", "0 30 60"),
        ("*砂岩_单偏光|砂岩_正交0度|砂岩_正交45度", "ppl 0 45"),
        ("angle0|angle15|angle30", "0 15 30"),
        ("*NZ-054 2.5x PPL00 final|NZ-054 2.5x XPL00 final|NZ-054 2.5x XPL45 final", "ppl 0 45"),
        (
            "*a.vsi - 10x_ppl-0_01|*a.vsi - 10x_ppl-18_01|a.vsi - 10x_xpl-0_01|a.vsi - 10x_xpl-18_01",
            "ppl 0 18",
        ),
        ("*IMG_5208_ppl|IMG_5209_xpl_0|IMG_5210_xpl_45", "ppl 0 45"),
        ("*01_ppl|02_xpl_0|03_xpl_45", "ppl 0 45"),
        ("1_0deg|2_30deg|3_60deg", "0 30 60"),
        *(
            (f"*s1{plane}|s1{crossed}", "ppl xpl")
            for plane, crossed in [
                ("_NP", "_NX"),
                ("_LN", "_LP"),
                ("(-)", "(+)"),
                ("", "_xpl"),
                ("_a", "_b"),
                ("_b", "_a"),
                ("_ppl", ""),
            ]
        ),
        ("*Snap-101_ppl|Snap-102_xpl", "ppl xpl"),
        ("xpl_1|xpl_2", "xpl xpl"),
        ("IMG_0005|IMG_0010|IMG_0015", "xpl xpl xpl"),
        ("xpl_50ms|xpl_100ms", "xpl xpl"),
        ("s_xpl_-30|s_xpl_0|s_xpl_30", "-30 0 30"),
        ("*s_NP_0deg|s_NX_0deg|s_NX_45deg", "ppl 0 45"),
        ("*ppl_PP3|xpl_PP3", "ppl xpl"),
        ("*PP3_a|PP3_b", "ppl xpl"),
        ("s_gypsum|*s_ppl|s_xpl_0|s_xpl_45", "ppl 0 45"),
        ("frame_1|frame_2|*frame_3|frame_4", "ppl xpl xpl xpl"),
        ("0|30|60", "0 30 60"),
        ("*NP/a|NX/a", "ppl xpl"),
    ],
)
def test_frames_of_one_field_are_one_sample(found, names, expected):
    assert found(names) == {"a" if "/" in names else "rock": expected}


@pytest.mark.parametrize(
    "names",
    [
        *(
            "PP10;PP20;PP30",
            "flood_plain_0;flood_plain_50;flood_plain_100",
            "core_ppl_10;core_ppl_15;core_ppl_20",
        ),
        *("slope_10deg;slope_20deg", "cross_shore_0;cross_shore_10", "site_45°N;site_46°N"),
        *("depth_0;depth_15;depth_30", "0m;50m", "step_1;step_2", "frame_0001;frame_0002"),
    ],
)
def test_different_photos_are_a_sample_each(found, names):
    assert found("*" + names.replace(";", ";*")) == dict.fromkeys(names.split(";"), "ppl")


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("*1001_ppl;1002_xpl", {"1001_ppl": "ppl", "1002_xpl": "xpl"}),
        ("*s_ppl;s_xpl", {"s_ppl": "ppl", "s_xpl": "xpl"}),
        ("xpl_1;xpl_2", {"xpl_1": "xpl", "xpl_2": "xpl"}),
        ("*a_ppl|a_xpl;*b/ppl|b/xpl", {"a": "ppl xpl", "b": "ppl xpl"}),
        ("*a_ppl|b_xpl;*b_ppl|a_xpl", {"a": "ppl xpl", "b": "ppl xpl"}),
        ("*a-1_ppl|a-1_xpl;*a-2_ppl|a-2_xpl;*bar", {"a-1": "ppl xpl", "a-2": "ppl xpl", "bar": "ppl"}),
        (
            "*TS1/TS1_ppl_1|TS1/TS1_xpl_1;*TS1/TS1_ppl_2|TS1/TS1_xpl_2",
            {"TS1_1": "ppl xpl", "TS1_2": "ppl xpl"},
        ),
        ("*IMG_1|IMG_2;*IMG_3;IMG_4|*IMG_5", {"IMG_1": "ppl xpl", "IMG_3": "ppl", "IMG_5": "ppl xpl"}),
        ("*ppl_10|xpl_10;*ppl_20|xpl_20", {"10": "ppl xpl", "20": "ppl xpl"}),
        ("s1_xpl0|s1_xpl45;s2_xpl0|s2_xpl30|*s2_ppl", {"s1": "0 45", "s2": "ppl 0 30"}),
        ("*PPL/a|XPL/a;*PPL/b|XPL/b", {"a": "ppl xpl", "b": "ppl xpl"}),
        ("*PPL photos/a_ppl|XPL photos/a_xpl;*frames", {"a": "ppl xpl", "frames": "ppl"}),
        ("*x/a;*y/a;*y/b", {"x_a": "ppl", "y_a": "ppl", "b": "ppl"}),
        ("*x/s/ppl|x/s/xpl;*y/s/ppl|y/s/xpl", {"x_s": "ppl xpl", "y_s": "ppl xpl"}),
        ("*a.jpg|*a.png", {"a_jpg": "ppl", "a_png": "ppl"}),
        ("*a;a_mask|._a|.cache/b;*set/images/c|set/labels/c", {"a": "ppl", "c": "ppl"}),
    ],
)
def test_a_mix_is_grouped_and_named(found, names, expected):
    assert found(names) == expected


def test_names_differ_even_where_letter_case_is_ignored(found, tmp_path):
    names = found("x/Photo;x/photo;y/photo;x_photo")
    assert len({name.lower() for name in names}) == len(list(tmp_path.rglob("*.png")))


def test_a_file_given_twice_is_one_sample_but_two_links_to_it_are_two(found, tmp_path):
    found("a")
    (tmp_path / "rock" / "b.png").symlink_to("a.png")
    samples = find_samples([tmp_path, tmp_path / "rock" / ".." / "rock" / "a.png"])
    assert [sample.name for sample in samples] == ["a", "b"]


def grouped(folder, **frames):
    for name, frame in frames.items():
        Image.fromarray(frame).save(folder / f"{name}.png")
    return [[path.stem for path in sample.files] for sample in find_samples([folder])]


def test_a_series_that_was_copied_is_two_samples_that_say_so(tmp_path):
    plane, crossed, *_ = field(0)
    assert len(grouped(tmp_path, a_ppl=plane, a_xpl=crossed, b_ppl=plane, b_xpl=crossed)) == 2
    assert find_samples([tmp_path])[1].notes == ("shows the same field as a_ppl.png",)


def test_a_frame_that_is_not_used_or_does_not_fit_its_name_is_named(found, tmp_path):
    found("*s_ppl_0|*s_ppl_30|s_xpl_0;s_xpl_30")
    notes = [note for sample in find_samples([tmp_path]) for note in sample.notes]
    assert notes == [
        "s_ppl_30.png is not needed: it repeats the plane-light view",
        "is named like s_ppl_0.png, but shows another field",
    ]


@pytest.mark.parametrize("turn_deg", [3, 17, 90, 212])
def test_frames_on_a_turning_stage_are_found_among_others(tmp_path, turn_deg):
    turned = Image.fromarray(field(0)[1]).rotate(turn_deg, Image.Resampling.BICUBIC, center=(100, 74))
    frames = {"a": field(0)[0], "b": field(1)[0], "c": field(2)[1], "d": np.asarray(turned)}
    assert grouped(tmp_path, **frames) == [["a", "d"], ["b"], ["c"]]


def test_neighbouring_fields_and_other_exposures_stay_apart(tmp_path, crops):
    photo = np.asarray(Image.open(crops / "labelled/images/creek.jpg"))
    shaded = (photo * np.linspace(0.4, 1, photo.shape[1])[:, None]).astype(np.uint8)
    assert len(grouped(tmp_path, a=photo, b=photo // 2, c=shaded, d=np.rot90(photo))) == 4
    assert len(grouped(tmp_path, e=field(0)[0][:, :130], f=field(0)[1][:, 62:])) == 6


@pytest.mark.parametrize(("shift_px", "count"), [(90, 1), (210, 2)])
def test_a_named_pair_may_have_shifted_further_but_must_mostly_overlap(tmp_path, shift_px, count):
    section = simulate(7, shape=(360, 570), rock="quartz_sandstone", grain_size_px=20, angles_deg=(0,))
    plane, crossed = section.stack.frames
    assert len(grouped(tmp_path, s_ppl=plane[:, :360], s_xpl=crossed[:, shift_px:][:, :360])) == count


def test_masks_and_maps_of_a_photo_are_not_its_frames(tmp_path):
    section = simulate(5, shape=(256, 256), rock="quartz_sandstone", grain_size_px=50)
    painted = np.random.default_rng(0).integers(64, 256, (999, 3), np.uint8)[section.labels]
    heights = (section.labels * 37 + np.indices((256, 256)).sum(axis=0)).astype(np.uint8)
    assert len(grouped(tmp_path, a=section.stack.plane, b=painted, c=heights)) == 3


@pytest.mark.parametrize("stamp", ["bar", "crosshair", "quadrat", "eyepiece"])
def test_what_all_pictures_share_joins_none(tmp_path, stamp):
    def stamped(frame):
        draw = ImageDraw.Draw(image := Image.fromarray(frame).resize((384, 320), Image.Resampling.BICUBIC))
        if stamp == "bar":
            draw.rectangle((220, 260, 340, 305), "white")
            draw.text((230, 265), "|-0.5 mm-|", "black", font_size=22)
        elif stamp == "crosshair":
            draw.line([(0, 160), (384, 160), (192, 160), (192, 0), (192, 320)], "black", 2)
        elif stamp == "quadrat":
            for at in range(0, 384, 40):
                draw.line([(at, 0), (at + 20, 320)], "white", 2)
                draw.line([(0, at), (384, at - 24)], "white", 2)
        else:
            draw.circle((192, 160), 300, outline=(4, 4, 4), width=155)
        return np.asarray(image)

    frames = {
        "a": field(0)[0],
        "b": field(0)[1],
        "s_10deg": field(1)[0],
        "s_20deg": field(2)[1],
        "t": field(3)[1],
    }
    groups = grouped(tmp_path, **{name: stamped(frame) for name, frame in frames.items()})
    assert groups == [["a", "b"], ["s_10deg"], ["s_20deg"], ["t"]]


def test_a_named_pair_of_a_slaty_rock_is_one_sample(tmp_path):
    plane, crossed = (np.repeat(frame[:, :32], 8, axis=1) for frame in field(0)[:2])
    blurred = (
        np.asarray(Image.fromarray(frame).filter(ImageFilter.BoxBlur((6, 0)))) for frame in (plane, crossed)
    )
    assert len(grouped(tmp_path, **dict(zip(("s_ppl", "s_xpl"), blurred, strict=True)))) == 1


def test_other_pebbles_on_one_backdrop_are_other_fields(tmp_path, crops):
    def scattered(seed):
        draw = ImageDraw.Draw(bed := Image.open(crops / "labelled/images/beach.jpg"))
        for x, y in np.random.default_rng(seed).uniform(0, 1, (25, 2)) * bed.size:
            draw.circle((x, y), min(bed.size) / 18, (230, 220, 200), (20, 20, 20), 2)
        return np.asarray(bed)

    assert len(grouped(tmp_path, a=scattered(0), b=scattered(1), c=scattered(2))) == 3


def test_grey_copies_do_not_hide_the_pairs(found, tmp_path):
    found(";".join(f"*{n}_NP|{n}_NX" for n in range(10)))
    for number in range(10):
        Image.fromarray(field(number)[0]).convert("L").save(tmp_path / f"rock/{number}_grey.png")
    assert sorted(found().values()) == ["ppl"] * 10 + ["ppl xpl"] * 10


def test_names_decide_where_pictures_cannot(tmp_path):
    assert grouped(tmp_path, s_ppl=field(0)[0], s_xpl=np.zeros_like(field(0)[0])) == [["s_ppl", "s_xpl"]]
    Image.fromarray(field(0)[1]).save(whole := io.BytesIO(), "PNG")
    (tmp_path / "s_xpl.png").write_bytes(whole.getvalue()[:9000])
    (sample,) = find_samples([tmp_path])
    with pytest.raises(EcpnError, match=r"s_xpl\.png: cannot be read"):
        read_sample(sample)


def test_without_aligning_names_are_believed(found):
    assert found("*s_ppl;s_xpl;*PP10;*PP20", align=False) == {"s": "ppl xpl", "PP10": "ppl", "PP20": "ppl"}
    samples = found("*t/ppl_1;*t/ppl_2|t/xpl_2;*t/ppl_3|t/xpl_3", align=False)
    assert [samples[name] for name in ("ppl_1", "2", "3")] == ["ppl", "ppl xpl", "ppl xpl"]


@pytest.mark.parametrize(
    ("names", "angles", "expected"),
    [
        ("*PPL|PPX1|PPX2|PPX3", "0,15,30", "ppl 0 15 30"),
        ("*PPL|PPX1|PPX2|PPX3", "ppl, 0, 15, 30", "ppl 0 15 30"),
        ("frame_9|frame_10|frame_11", "0 30 60", "0 30 60"),
        ("frame_9|frame_10;frame_11", "0 30 60", "0 30 60"),
        ("0|15|30", "0°;30°;60°", "0 30 60"),
        ("a;b", "ppl,xpl", "ppl xpl"),
    ],
)
def test_options_overrule_the_pictures(found, names, angles, expected):
    assert found(names, angles_deg=angles) == {"rock": expected}
    assert len(found(separate=True)) == len(names.replace(";", "|").split("|"))


def test_angles_apply_to_each_series_and_spare_photos(found):
    names = "*岩石1-1|岩石1-2|岩石1-3;*岩石2-1|岩石2-2|岩石2-3;*岩石3-1|岩石3-2;*IMG_5208;*IMG_5209"
    samples = found(names, angles_deg="ppl,0,45")
    assert "2 frames, but --angles describes 3" in samples.pop("岩石3")
    assert samples == {"岩石1": "ppl 0 45", "岩石2": "ppl 0 45", "IMG_5208": "ppl", "IMG_5209": "ppl"}


def test_angles_that_fit_nothing_are_refused(found):
    with pytest.raises(EcpnError, match="fits no sample"):
        found("IMG_5208;IMG_5209", angles_deg="0,30,60")
    assert set(found(angles_deg="xpl").values()) == {"xpl"}


def test_a_manifest_says_what_names_do_not(found, tmp_path):
    found("a;b;c;d;e")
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
    assert found() == {"one": "ppl 22.5", "two": "0 30", "e": "ppl"}
    manifest.write_text("file,angle\nz.png,0\n")
    assert "line 2: there is no image 'z.png'" in found()["rock"]


def test_a_page_listed_twice_is_refused(found, tmp_path):
    found("a")
    (tmp_path / "rock/frames.csv").write_text("file,angle\na,0\na,30\n")
    assert "holds 1 frames, but the table of frames describes 2" in found()["rock"]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["PPL", "XPL 0", "XPL 45"], "ppl 0 45"),
        (["pPol 0°", "xPol 0°", "xPol 45°"], "ppl 0 45"),
        (["brightfield", "xPol 0°", "xPol 45°"], "ppl 0 45"),
        (["PPL", "XPL", "circular"], "ppl xpl"),
        (["one", "two", "three"], "ppl xpl xpl"),
    ],
)
@pytest.mark.parametrize("is_ome", [True, False])
def test_pages_are_known_by_their_labels_or_their_looks(tmp_path, names, expected, is_ome):
    labels = {"axes": "CYXS", "Channel": {"Name": names}} if is_ome else {"axes": "ZYXS", "Labels": names}
    path = tmp_path / "slide.ome.tif"
    tifffile.imwrite(path, np.stack(field(0)[:3]), ome=is_ome, imagej=not is_ome, metadata=labels)
    (sample,) = find_samples([tmp_path])
    assert (sample.name, roles(sample)) == ("slide", expected)
    assert len(sample.frames) + len(sample.notes) == 3


def test_angles_describe_pages(tmp_path):
    tifffile.imwrite(tmp_path / "slide.tif", np.stack(field(0)[1:4]))
    assert "3 frames, but --angles describes 2" in find_samples([tmp_path], angles_deg=[0, 1])[0].problem
    assert roles(find_samples([tmp_path], angles_deg=[60, 0, 30])[0]) == "0 30 60"


@pytest.mark.parametrize("side", [160, 130])
def test_each_scene_is_a_sample_with_its_own_scale(tmp_path, side):
    scenes = [field(0)[0], field(1)[0][:side, : side * 6 // 5]]
    with tifffile.TiffWriter(tmp_path / "slide.ome.tif") as file:
        for size_um, scene in enumerate(scenes, start=1):
            file.write(scene, metadata={"PhysicalSizeX": size_um})
    readings = [read_sample(sample) for sample in find_samples([tmp_path])]
    assert [reading.origin.pixel_size_mm for reading in readings] == [0.001, 0.002]
    assert all(np.array_equal(r.stack.plane, scene) for r, scene in zip(readings, scenes, strict=True))


def test_real_sets_are_grouped_without_flags(crops):
    samples = {s.name: roles(s) for s in find_samples([crops / "sections", crops / "labelled"])}
    photos = dict.fromkeys(("beach", "creek", "powder", "river"), "ppl")
    assert samples == {"loose_sand": "ppl 0 45", "sandstone": "ppl xpl", **photos}


def test_real_frames_are_grouped_under_any_names(crops, tmp_path):
    files = sorted(path for path in crops.rglob("*.jpg") if "labels" not in path.parts)
    for number, path in zip(np.random.default_rng(0).permutation(len(files)), files, strict=True):
        (tmp_path / f"IMG_{number}.jpg").symlink_to(path)

    def frames(samples):
        return {frozenset((frame.path.resolve(), frame.role.light) for frame in s.frames) for s in samples}

    assert frames(find_samples([tmp_path])) == frames(find_samples(files))
