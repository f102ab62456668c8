import shutil
import subprocess
import uuid
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from skimage import data

from ecpn_jax import EcpnError
from ecpn_jax.batch import segment_all
from ecpn_jax.io.calibration import read_scale
from ecpn_jax.io.images import linked_files, list_parts, read_image, read_parts, read_preview
from ecpn_jax.samples.finding import find_samples
from ecpn_jax.scale import Scale

PHOTO = data.astronaut()[:384, :384]
FRAMES = np.stack([PHOTO[:96, :128] // (1 + n) for n in range(3)])
LIGHTS = ["ppl", "xpl 0", "xpl 45"]
IMAGEJ = Path("/usr/share/java/ij.jar")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.ome.tif"


def write_series(path, *series, ome=True):
    with tifffile.TiffWriter(path, ome=ome) as file:
        for values, metadata in series:
            file.write(values, metadata=metadata)


def frames_in(path):
    return [picture.rgb for picture in read_parts(path, list_parts(path))]


def test_scenes_have_their_own_names_pixels_and_scales(path):
    scenes = {"left": (PHOTO, 2.0), "right": (PHOTO[:330, :330], 4.0), "speck": (PHOTO[:96, :96], 2.0)}
    series = [(values, {"Name": name, "PhysicalSizeX": size}) for name, (values, size) in scenes.items()]
    extras = [(PHOTO[:50], {"Name": "label image"}), (PHOTO[::2, ::2], {"PhysicalSizeX": 4.0})]
    write_series(path, *extras, *series)
    parts = list_parts(path)
    assert [part.scene for part in parts] == list(scenes)
    for part, rgb, (values, size) in zip(parts, frames_in(path), scenes.values(), strict=True):
        np.testing.assert_array_equal(rgb, values)
        assert read_scale(path, part).pixel_size_mm == size / 1000


@pytest.mark.parametrize(
    ("ome", "series", "scenes"),
    [
        (False, [(PHOTO, None), (PHOTO[:300], None)], ["1", "2"]),
        (False, [(PHOTO[::4, ::4], None), (PHOTO, None)], [""]),
        (True, [(PHOTO, {"Name": "a"}), (PHOTO[:300], {"Name": "a"})], ["1", "2"]),
        (True, [(PHOTO, {}), (PHOTO[2:], {})], ["", ""]),
        (True, [(PHOTO, {"Name": "ppl"}), (PHOTO[:350], {"Name": "xpl"})], ["", ""]),
        (
            True,
            [(FRAMES, {"axes": "CYXS", "Name": n, "Channel": {"Name": LIGHTS}}) for n in "ab"],
            [*"aaabbb"],
        ),
    ],
    ids=["pages", "thumbnail", "one name twice", "alike in size", "named lights", "the same lights twice"],
)
def test_which_series_are_other_fields(tmp_path, ome, series, scenes):
    write_series(tmp_path / "a.tif", *series, ome=ome)
    assert [part.scene for part in list_parts(tmp_path / "a.tif")] == scenes


def test_limits_apply_to_each_scene(path):
    write_series(path, *[(np.zeros((60, side, side), np.uint8), {"axes": "TYX"}) for side in (20, 30)])
    assert len(list_parts(path)) == 120


def test_channels_keep_their_labels_when_only_some_name_a_light(path):
    names = ["ppl", "xpl", "reflected"]
    write_series(path, (FRAMES[..., 0], {"axes": "CYX", "Channel": {"Name": names}}))
    assert [part.label for part in list_parts(path)] == names


def write_linked(folder, metadata_in):
    """One frame in each of three files. The metadata is in all, in the first, or in a companion."""
    paths = [folder / f"{name}.ome.tif" for name in "cab"]
    ids = [uuid.uuid4().urn for _ in range(4)]
    channels = "".join(f'<Channel ID="Channel:{n}" Name="{n}" SamplesPerPixel="3"/>' for n in LIGHTS)
    planes = "".join(
        f'<TiffData FirstC="{n}" IFD="0" PlaneCount="1">'
        f'<UUID FileName="{path.name}">{ids[n]}</UUID></TiffData>'
        for n, path in enumerate(paths)
    )
    sizes = 'SizeX="128" SizeY="96" SizeC="9" SizeZ="1" SizeT="1" PhysicalSizeX="2"'
    image = f'<Image><Pixels DimensionOrder="XYCZT" Type="uint8" {sizes}>{channels}{planes}</Pixels></Image>'
    xml = '<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" UUID="{}">{}</OME>'
    if metadata_in == "a.companion.ome":
        (folder / metadata_in).write_text(xml.format(ids[3], image))
    for path, own_id, frame in zip(paths, ids, FRAMES, strict=False):
        body = image if metadata_in in ("all", path.name) else f'<BinaryOnly MetadataFile="{metadata_in}"/>'
        tifffile.imwrite(path, frame, description=xml.format(own_id, body), metadata=None)
    return paths


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("metadata_in", ["all", "c.ome.tif", "a.companion.ome"])
def test_one_image_in_linked_files(tmp_path, metadata_in):
    paths = write_linked(tmp_path, metadata_in)
    for path in paths:
        assert linked_files(path) == tuple(paths)
        assert [part.label for part in list_parts(path)] == LIGHTS
        np.testing.assert_array_equal(frames_in(path), FRAMES)
        np.testing.assert_array_equal(read_preview(path, list_parts(path)[2], 128), FRAMES[2])
        assert read_scale(path).pixel_size_mm == 0.002
    (sample,) = find_samples([tmp_path])
    assert (sample.files, len(sample.frames)) == (tuple(paths), 3)
    paths[2].unlink()
    assert linked_files(paths[1]) == tuple(paths)
    with pytest.raises(EcpnError, match=r"linked to b\.ome\.tif"):
        list_parts(paths[0])


def test_a_change_in_any_linked_file_is_segmented_again(tmp_path, stand_in):
    (scans := tmp_path / "scans").mkdir()
    last = write_linked(scans, "all")[2]

    def statuses():
        return [outcome.status for outcome in segment_all([scans], tmp_path / "out")]

    assert (statuses(), statuses()) == (["written"], ["up to date"])
    tifffile.imwrite(last, FRAMES[1], description=tifffile.tiffcomment(last), metadata=None)
    assert statuses() == ["written"]


def test_an_ordinary_or_unreadable_file_is_linked_to_itself(path):
    write_series(path, (PHOTO, {}))
    assert linked_files(path) == (path,)
    path.write_bytes(b"")
    assert linked_files(path) == (path,)


@pytest.mark.parametrize("byteorder", "<>")
def test_an_imagej_stack_that_lists_only_its_first_page(tmp_path, byteorder):
    path, greys = tmp_path / "a.tif", FRAMES[..., 0]
    metadata = {"axes": "ZYX", "Labels": LIGHTS}
    tifffile.imwrite(
        path, greys * np.uint16(257), imagej=True, truncate=True, byteorder=byteorder, metadata=metadata
    )
    assert [part.label for part in list_parts(path)] == LIGHTS
    np.testing.assert_array_equal(np.array(frames_in(path))[..., 0], greys)
    path.write_bytes(path.read_bytes()[:-1000])
    with pytest.raises(EcpnError, match="truncated"):
        list_parts(path)


def test_a_page_that_kept_its_stacks_description_is_whole(tmp_path):
    tifffile.imwrite(
        tmp_path / "a.tif", PHOTO, description="ImageJ=1.53t\nimages=3\nslices=3\n", metadata=None
    )
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif")[0], PHOTO)


@pytest.mark.skipif(
    not (IMAGEJ.exists() and shutil.which("xvfb-run")), reason="ImageJ or Xvfb is not installed"
)
def test_a_photos_resolution_is_no_scale_once_imagej_has_saved_it(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", PHOTO, resolution=(360, 360), resolutionunit="INCH", metadata=None)
    (tmp_path / "save.ijm").write_text(
        f'open("{tmp_path}/a.tif"); saveAs("Tiff", "{tmp_path}/print.tif");'
        f'run("Set Scale...", "distance=250 known=100 unit=mm"); saveAs("Tiff", "{tmp_path}/scaled.tif");'
    )
    command = ["xvfb-run", "-a", "java", "-jar", IMAGEJ, "-port0", "-batch", tmp_path / "save.ijm"]
    subprocess.run(command, check=True, timeout=120)
    assert read_scale(tmp_path / "print.tif") == Scale(None, "none")
    assert read_scale(tmp_path / "scaled.tif") == Scale(0.4, "ImageJ metadata")


def test_an_aperio_slide_is_its_full_level(tmp_path):
    path, header = tmp_path / "a.svs", "Aperio Image Library v12.0.15\r\n"
    with tifffile.TiffWriter(path) as file:
        for values, text, options in [
            (PHOTO, "384x384 (128x128) RGB|AppMag = 20|MPP = 0.4990", {"tile": (128, 128)}),
            (PHOTO[::3, ::3], "384x384 -> 128x128 - |MPP = 0.4990", {}),
            (255 - PHOTO[::4, ::4], "384x384 -> 96x96", {"tile": (32, 32)}),
            (PHOTO[:300, :280], "label 280x300", {"subfiletype": 1}),
            (np.hstack([PHOTO, PHOTO]), "macro 768x384", {"subfiletype": 9}),
        ]:
            file.write(values, description=header + text, metadata=None, **options)
    np.testing.assert_array_equal(read_image(path)[0], PHOTO)
    assert read_scale(path) == Scale(0.000499, "Aperio metadata")
    np.testing.assert_array_equal(read_preview(path, list_parts(path)[0], 96), 255 - PHOTO[::4, ::4])


@pytest.mark.parametrize("side", [192, 128, 96, 70])
@pytest.mark.parametrize("metadata", [None, {}], ids=["plain", "shaped"])
def test_a_smaller_page_is_a_scene_unless_it_shows_the_same_picture(tmp_path, side, metadata):
    path, field = tmp_path / "a.tif", data.coffee()[:side, :side]
    thumbnail = np.array(Image.fromarray(PHOTO).resize((side, side)))
    write_series(path, (PHOTO, metadata), (thumbnail, metadata), ome=False)
    np.testing.assert_array_equal(frames_in(path), [PHOTO])
    write_series(path, (PHOTO, metadata), (field, metadata), ome=False)
    assert [part.scene for part in list_parts(path)] == ["1", "2"]
    np.testing.assert_array_equal(frames_in(path)[1], field)
    assert read_preview(path, list_parts(path)[0], 64).mean() == pytest.approx(PHOTO.mean(), abs=2)


def test_a_binned_image_of_another_field_is_a_scene(path):
    write_series(path, (PHOTO, {"PhysicalSizeX": 2.0}), (data.coffee()[:192, :192], {"PhysicalSizeX": 4.0}))
    assert len({part.scene for part in list_parts(path)}) == 2


def test_a_slides_unmarked_levels_are_known_without_decoding(tmp_path, monkeypatch):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        for side in (5120, 2560, 200):
            file.write(np.zeros((side, side), np.uint8), tile=(512, 512), compression="zlib", metadata=None)
    monkeypatch.delattr("ecpn_jax.io.readers.tiff_copies.read_page")
    assert [part.shape for part in list_parts(tmp_path / "a.tif")] == [(5120, 5120)]
