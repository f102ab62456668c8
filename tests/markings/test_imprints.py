import numpy as np
import pytest
from PIL import Image, ImageDraw

from ecpn_jax.markings.imprints import find_imprints
from scripts.burning import (
    BLACK,
    ORANGE,
    RED,
    WHITE,
    Design,
    burn_bar,
    burn_caption,
    covered_by,
    with_data_strip,
)


@pytest.fixture(scope="module")
def photo(crops):
    return np.asarray(Image.open(crops / "labelled/images/creek.jpg"))


def assert_is_masked(burnt, most=0.06):
    covered = covered_by(find_imprints(burnt.frame), burnt.drawn.shape)
    assert covered[burnt.drawn].mean() > 0.99
    assert covered.mean() < most


@pytest.mark.parametrize(
    "design",
    [
        Design(backing="solid", ink=BLACK),
        Design("beam", backing="translucent", quality=60),
        Design("u", ink=RED, side="beside"),
        Design("hollow", backing="edged", is_vertical=True, place=(0.02, 0.5)),
        Design(side="none", ink=RED),
    ],
)
def test_a_bar_is_masked_with_its_label_and_box(photo, design):
    assert_is_masked(burn_bar(photo, design))


@pytest.mark.parametrize(
    "design",
    [
        Design(label="2021/06/14 13:45", ink=ORANGE, font_px=26, quality=85),
        Design(label="Sample 12-B", backing="solid", place=(0, 0)),
        Design(label="KB-204", backing="translucent", is_vertical=True, place=(0.5, 0.5)),
    ],
)
def test_a_caption_is_masked(photo, design):
    assert_is_masked(burn_caption(photo, design))


@pytest.mark.parametrize("ink", [WHITE, BLACK])
@pytest.mark.parametrize("place", [(0.95, 0.05), (0.05, 0.95), (0.95, 0.95)])
def test_a_small_label_on_bare_rock_is_masked_with_its_bar(photo, ink, place):
    assert_is_masked(burn_bar(photo, Design(label="500 µm", font_px=16, ink=ink, place=place, quality=90)))


def test_a_data_strip_is_masked_whole(crops):
    powder = np.asarray(Image.open(crops / "labelled/images/powder.jpg").convert("RGB"))
    burnt = with_data_strip(np.tile(powder, (1, 2, 1)), Design(font_px=16, quality=90))
    assert_is_masked(burnt, most=burnt.drawn.mean() + 0.01)


def test_a_caption_on_a_plain_ground_makes_no_strip(pebbles):
    frame = np.pad(np.tile(pebbles(12), (4, 5, 1)), ((0, 50), (0, 0), (0, 0)), "edge")
    assert_is_masked(burn_caption(frame, Design(label="Sample 12-B", place=(0.1, 1))), most=0.03)


def test_the_corner_of_a_slide_is_searched_in_full_detail(photo):
    corner = burn_bar(photo, Design(backing="solid"))
    slide = np.zeros((6000, 6000, 3), np.uint8)
    slide[-photo.shape[0] :, : photo.shape[1]] = corner.frame
    outlines = [outline - (0, 6000 - photo.shape[0]) for outline in find_imprints(slide)]
    assert covered_by(outlines, corner.drawn.shape)[corner.drawn].all()


def test_rock_is_left_alone(crops):
    for path in sorted(crops.rglob("*.jpg")):
        frame = np.asarray(Image.open(path).convert("RGB"))
        harsh = np.clip(3 * frame.astype(int) - 256, 0, 255).astype(np.uint8)
        assert find_imprints(frame) == find_imprints(np.rot90(harsh)) == [], path


@pytest.mark.parametrize("pitch", [12, 30, 70])
@pytest.mark.parametrize("kind", ["discs", "rings", "blocks", "frames", "stripes", "chequers", "lath"])
def test_plain_drawings_are_left_alone(kind, pitch):
    rng = np.random.default_rng(pitch)
    picture = Image.new("RGB", (300, 300))
    draw = ImageDraw.Draw(picture)
    for row, column in np.ndindex(300 // pitch, 300 // pitch):
        x, y = 4 + pitch * column, 4 + pitch * row
        width, height = pitch * rng.uniform(0.3, 0.9, 2)
        box = (x, y + pitch - height, x + width, y + pitch)
        if kind in ("discs", "rings"):
            draw.ellipse(box, "white" if kind == "discs" else None, "white", 2)
        elif kind in ("blocks", "frames"):
            draw.rectangle(box, "white" if kind == "blocks" else None, "white", 2)
        elif kind == "chequers" and (row + column) % 2:
            draw.rectangle((x, y, x + pitch - 1, y + pitch - 1), "white")
        elif kind == "stripes" or (kind == "lath" and row == 2):
            draw.rectangle((20, y, 280, y + pitch // 3), "white")
    noisy = np.clip(np.asarray(picture) + rng.normal(0, 6, (300, 300, 3)), 0, 255).astype(np.uint8)
    assert find_imprints(np.asarray(picture)) == find_imprints(noisy) == []


def test_labels_shown_as_a_picture_are_left_alone(crops):
    colours = np.random.default_rng(0).choice([0, 128, 255], (1 << 16, 3)).astype(np.uint8)
    for path in sorted(crops.glob("labelled/labels/*.png")):
        assert find_imprints(colours[np.asarray(Image.open(path))]) == []


@pytest.mark.parametrize("shape", [(1, 1), (5, 900), (33, 33), (900, 32)])
def test_any_shape_will_do(shape):
    assert find_imprints(np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)) == []


def test_only_the_sandstones_with_a_bar_are_masked(real_data):
    paths = sorted(real_data.glob("sandstone/*/images/*/*.jpg"))
    masked = {
        f"{path.parent.name}/{path.stem}" for path in paths if find_imprints(np.asarray(Image.open(path)))
    }
    assert masked == {"field_4a/xpl", "field_7a/xpl", "field_10a/xpl"}
