import struct

import numpy as np
import pytest
from skimage import data

from ecpn_jax import EcpnError
from ecpn_jax.io.calibration import read_scale
from ecpn_jax.io.images import list_parts, read_image, read_parts, read_preview
from ecpn_jax.scale import Scale

czi = pytest.importorskip("pylibCZIrw.czi", reason="the czi extra is not installed")

PHOTO = data.astronaut()[:200, 100:400]
CHANNELS = {"Pol": ("ppol", 0), "Pol 2": ("xpol", 30), "cPol 0°": ("cpol", 0), "Bright": None}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "é 砂.czi"


def write(path, tiles, **metadata):
    with czi.create_czi(str(path)) as file:
        for rgb, options in tiles:
            file.write(np.ascontiguousarray(rgb[..., ::-1]), **options)
        file.write_metadata(**metadata)


def replace_metadata(path, xml):
    """The library writes neither polarisers nor scene names, so append a segment and point to it."""
    content, text = bytearray(path.read_bytes()), xml.encode()
    content[92:100] = struct.pack("<q", len(content))
    header = struct.pack("<16sqqi252x", b"ZISRAWMETADATA", 256 + len(text), 256 + len(text), len(text))
    path.write_bytes(content + header + text)


def channel_xml(name, settings):
    inner = "<PolarizationType>{}</PolarizationType><PolarizerAngle>{}</PolarizerAngle>"
    polariser = f"<PolarizingSettings>{inner.format(*settings)}</PolarizingSettings>" if settings else ""
    return f'<Channel Name="{name}">{polariser}</Channel>'


def test_scenes_and_polarisers(path):
    scenes = [PHOTO, PHOTO[::-1, :250]]
    tiles = [
        (scene // (1 + channel), {"scene": index, "location": (200 * index, -40), "plane": {"C": channel}})
        for index, scene in enumerate(scenes)
        for channel in range(4)
    ]
    write(path, tiles)
    channels = "".join(channel_xml(*each) for each in CHANNELS.items())
    dimensions = f'<Channels>{channels}</Channels><S><Scenes><Scene Index="0" Name="rim"/></Scenes></S>'
    image = f"<Information><Image><Dimensions>{dimensions}</Dimensions></Image></Information>"
    replace_metadata(path, f"<ImageDocument><Metadata>{image}</Metadata></ImageDocument>")
    parts = list_parts(path)
    assert [part.label for part in parts] == ["ppl 0deg", "xpl 30deg", "circular", "Bright"] * 2
    assert [part.scene for part in parts] == ["rim"] * 4 + ["2"] * 4
    for picture, (rgb, _) in zip(read_parts(path, parts), tiles, strict=True):
        np.testing.assert_array_equal(picture.rgb, rgb)
        assert picture.mask is None
    assert read_scale(path) == Scale(None, "none")


@pytest.mark.parametrize("values", [PHOTO, PHOTO * np.uint16(257), PHOTO[..., :1]], ids=["8", "16", "grey"])
def test_colours_scale_and_preview(path, values):
    write(path, [(values, {})], scale_x=0.44e-6, scale_y=0.44e-6)
    expected = np.broadcast_to(PHOTO[..., : values.shape[2]], PHOTO.shape)
    np.testing.assert_array_equal(read_image(path)[0], expected)
    (part,) = list_parts(path)
    assert (part.scene, read_scale(path, part)) == ("", Scale(0.00044, "CZI metadata"))
    preview = read_preview(path, part, 60)
    assert np.abs(preview - expected.reshape(40, 5, 60, 5, 3).mean(axis=(1, 3))).mean() < 8


def test_what_a_mosaic_did_not_scan_is_outside_the_sample(path):
    write(path, [(PHOTO[:100], {"location": (50, 70)}), (PHOTO[100:, :120], {"location": (50, 170)})])
    rgb, mask = read_image(path)
    assert not mask[100:, 120:].any()
    np.testing.assert_array_equal(rgb[mask], np.vstack([*PHOTO[:100], *PHOTO[100:, :120]]))


def test_the_planes_of_a_focus_stack_are_unlabelled_frames(path):
    write(path, [(PHOTO // (1 + z), {"plane": {"Z": z}}) for z in range(2)], channel_names={0: "xpl"})
    parts = list_parts(path)
    assert [part.label for part in parts] == ["", ""]
    np.testing.assert_array_equal([picture.rgb for picture in read_parts(path, parts)], [PHOTO, PHOTO // 2])


def test_a_truncated_scan_is_refused(path):
    write(path, [(PHOTO, {})])
    path.write_bytes(path.read_bytes()[:90_000])
    with pytest.raises(EcpnError, match=f"{path.name}: cannot be read"):
        read_image(path)
