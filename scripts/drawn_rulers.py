"""Rulers of many styles, and regular things that are none, drawn into photos at a known scale."""

import io
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from scipy import ndimage

STYLES = (
    *("plain", "hairline", "halves", "fives", "school", "steel", "two_sided", "negative", "transparent"),
    *("folding", "blocks", "five_blocks", "chequered", "card"),
)
DECOYS = ("mesh", "fabric", "lamellae", "text", "pebbles", "boot", "strings")
_PAPERS = ((245, 245, 240), (240, 205, 50), (205, 170, 115), (235, 230, 200))
_BLACK, _WHITE = (20, 20, 25), (245, 245, 245)

Colour = tuple[int, ...]


class Scene(NamedTuple):
    frame: np.ndarray
    body: np.ndarray


class _Sheet:
    """An RGBA picture that is drawn on in millimetres."""

    def __init__(self, length: float, width: float, px_per_mm: float, paper: Colour) -> None:
        self.zoom = px_per_mm
        self.picture = Image.new("RGBA", (round(length * px_per_mm), round(width * px_per_mm)), paper)
        self.pen = ImageDraw.Draw(self.picture)

    def box(self, x: float, y: float, length: float, width: float, ink: Colour) -> None:
        left, top = round(x * self.zoom), round(y * self.zoom)
        right = max(round((x + length) * self.zoom), left + 1)
        self.pen.rectangle((left, top, right - 1, max(round((y + width) * self.zoom) - 1, top)), ink)

    def text(self, x: float, y: float, words: str, size: float, ink: Colour) -> None:
        font = ImageFont.load_default(max(size * self.zoom, 2))
        self.pen.text((x * self.zoom, y * self.zoom), words, ink, font, anchor="mt")


def draw_ruler(style: str, px_per_cm: float, centimetres: int, rng: np.random.Generator) -> Image.Image:
    """Its picture, at exactly that size."""
    if style in ("blocks", "five_blocks", "chequered", "card"):
        return _blocks(style, px_per_cm / 10, 5 if style == "five_blocks" else min(centimetres, 20), rng)
    return _ticks(style, px_per_cm / 10, centimetres, rng)


def _ticks(style: str, zoom: float, count: int, rng: np.random.Generator) -> Image.Image:
    width, margin, tall = rng.uniform(16, 36), rng.uniform(2, 8), rng.uniform(5, 8)
    papers = {"steel": (165, 168, 172), "negative": _BLACK, "transparent": (235, 240, 240, 110)}
    paper = papers.get(style, _WHITE if style in ("plain", "hairline") else _PAPERS[rng.integers(4)])
    ink = _WHITE if style == "negative" else _BLACK
    width = max(width, 28) if style == "two_sided" else width
    sheet = _Sheet(10 * count + 2 * margin, width, zoom, paper)
    thickness = 0 if style == "hairline" else rng.uniform(0.6, 2)
    if style in ("plain", "hairline", "fives"):
        tall = width * rng.uniform(0.25, 0.5 if style == "fives" else 1)
        lengths = {50: 1.7 * tall, 10: tall} if style == "fives" else {10: tall}
    elif style == "halves":
        lengths, thickness = {10: 1.3 * tall, 5: 0.75 * tall}, thickness / 2
    else:
        lengths, thickness = {10: tall, 5: 0.72 * tall, 1: 0.45 * tall}, rng.uniform(0.2, 0.35)
    if style == "folding":
        for band in range(0, count, 20):
            sheet.box(margin + 10 * band, 0, 100, width, (225, 90, 70))
        lengths, thickness = {10: 0.4 * width}, rng.uniform(0.8, 1.8)
    for mm in range(10 * count + 1):
        if length := next((length for every, length in lengths.items() if mm % every == 0), 0):
            sheet.box(margin + mm - thickness / 2, 0, thickness, length, ink)
        if mm % 10 == 0 and style not in ("plain", "hairline", "fives"):
            sheet.text(margin + mm, lengths[10] + 1, str(mm // 10), 4.5, ink)
    for part in range(int(10 * count / 25.4 * 16) if style == "two_sided" else 0):
        length = next(
            length for every, length in {16: 7, 8: 5.5, 4: 4.2, 2: 3, 1: 2}.items() if part % every == 0
        )
        sheet.box(margin + part * 25.4 / 16 - thickness / 2, width - length, thickness, length, ink)
        if part % 16 == 0:
            sheet.text(margin + part * 25.4 / 16, width - 12, str(part // 16), 4.5, ink)
    return sheet.picture


def _blocks(style: str, zoom: float, count: int, rng: np.random.Generator) -> Image.Image:
    tall = rng.uniform(6, 20)
    margin = rng.uniform(4, 12) if style == "card" or (style != "blocks" and rng.random() < 0.6) else 0
    width = 2 * margin + {"chequered": 2 * tall, "card": 2 * tall + 14}.get(style, tall)
    sheet = _Sheet(10 * count + 2 * margin, width, zoom, _WHITE)
    ink = (190, 30, 30) if rng.random() < 0.2 else _BLACK
    for block in range(count):
        if block % 2 == 0 or style == "chequered":
            sheet.box(margin + 10 * block, margin + tall * (block % 2), 10, tall, ink)
    if style == "card":
        sheet.text(margin + 5 * count, margin + tall + 3, "Survey  cm", 7, ink)
        size = rng.choice([25.4, 50, 100])
        for start in np.arange(0, 10 * count - size + 2, 2 * size):
            sheet.box(margin + start, margin + tall + 14, size, tall, ink)
    return sheet.picture


def draw_decoy(kind: str, period_px: float, rng: np.random.Generator) -> Image.Image:
    zoom = period_px / 10
    length, width = {"pebbles": (100, 12), "boot": (130, 45), "text": (170, 40)}.get(kind, (170, 140))
    sheet = _Sheet(length, width, zoom, _WHITE if kind == "text" else (0, 0, 0, 0))
    if kind in ("mesh", "fabric", "strings"):
        if kind != "strings":
            sheet.box(0, 0, length, width, (40, 45, 60))
        thickness = {"mesh": 2, "fabric": 5, "strings": 0.6}[kind]
        for place in range(0, length, 10):
            sheet.box(place, 0, thickness, width, (210, 210, 200))
            sheet.box(0, place, length, thickness, (150, 60, 60) if kind == "fabric" else (210, 210, 200))
    elif kind == "lamellae":
        sheet.box(0, 0, length, width / 2, (190, 190, 195))
        for place in np.cumsum(rng.uniform(8, 12, 17)):
            sheet.box(place, 0, rng.uniform(2, 6), width / 2, (50, 50, 55))
    elif kind == "text":
        for line, words in enumerate(("Site 11, mill hill 1000 m", "minimum illumination III")):
            sheet.text(length / 2, 4 + 17 * line, words, 14, _BLACK)
    for place in range(0, length, 10) if kind in ("pebbles", "boot") else ():
        if kind == "boot":
            corners = np.array([(place + 1, 2), (place + 9, 22), (place + 1, 43)]) * zoom
            sheet.pen.line(corners.ravel().tolist(), (45, 40, 35), round(4 * zoom))
        else:
            box = np.array([place + 1, 2, place + 9, 10]) + rng.normal(0, 0.15, 4)
            sheet.pen.ellipse((box * zoom).tolist(), (215, 205, 190))
    return sheet.picture


def lay(
    photo: np.ndarray,
    picture: Image.Image,
    centre: tuple[float, float],
    degrees: float,
    shrink: int = 1,
    perspective: float = 0,
) -> Scene:
    """The picture is made `shrink` times smaller. Its scale changes by `perspective` from end to end."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    half = (np.abs([[cos, sin], [sin, cos]]) @ picture.size / shrink / 2 * (1 + perspective)).astype(int) + 2
    left, top = (int(each) for each in np.subtract(centre, half))
    to_middle = np.array([[1, 0, -half[0] * shrink], [0, 1, -half[1] * shrink], [0, 0, 1]])
    turn = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
    tilt = np.array([[1, 0, 0], [0, 1, 0], [perspective / 2 / picture.width, 0, 1]])
    to_corner = np.array([[1, 0, picture.width / 2], [0, 1, picture.height / 2], [0, 0, 1]])
    matrix = to_corner @ tilt @ turn @ to_middle
    kernel = Image.Resampling.BILINEAR if shrink > 1 else Image.Resampling.NEAREST
    size = int(2 * half[0] * shrink), int(2 * half[1] * shrink)
    terms = (matrix / matrix[2, 2]).ravel()[:8].tolist()
    laid = picture.transform(size, Image.Transform.PERSPECTIVE, terms, kernel).reduce(shrink)
    frame = Image.fromarray(photo)
    frame.paste(laid, (left, top), laid)
    cover = Image.new("L", frame.size)
    cover.paste(laid.getchannel("A"), (left, top))
    return Scene(np.asarray(frame), np.asarray(cover) > 60)


def hide_partly(scene: Scene, photo: np.ndarray, radius_px: float, rng: np.random.Generator) -> Scene:
    """Two discs of the photo lie on the ruler, as stones would."""
    cover = Image.new("1", photo.shape[1::-1])
    for y, x in rng.choice(np.argwhere(scene.body), 2):
        ImageDraw.Draw(cover).circle((int(x), int(y)), radius_px, 1)
    is_hidden = np.asarray(cover)
    return Scene(np.where(is_hidden[..., np.newaxis], photo, scene.frame), scene.body & ~is_hidden)


def photographed(frame: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """With uneven light, perhaps a shadow's edge, blur, noise and JPEG."""
    light = ndimage.zoom(rng.uniform(0.7, 1.1, (4, 4)), 16, order=1)
    if rng.random() < 0.3:
        light[:, rng.integers(16, 48) :] *= 0.6
    light_picture = Image.fromarray(light.astype(np.float32)).resize(
        frame.shape[1::-1], Image.Resampling.BILINEAR
    )
    blurred = np.asarray(Image.fromarray(frame).filter(ImageFilter.GaussianBlur(rng.uniform(0.3, 1))))
    noise = rng.standard_normal((*frame.shape[:2], 1), np.float32) * rng.uniform(1, 5)
    lit = blurred * np.asarray(light_picture)[..., np.newaxis] + noise
    return recompressed(lit.clip(0, 255).astype(np.uint8), int(rng.integers(65, 96)))


def recompressed(frame: np.ndarray, quality: int) -> np.ndarray:
    file = io.BytesIO()
    Image.fromarray(frame).save(file, "JPEG", quality=quality)
    return np.asarray(Image.open(file))
