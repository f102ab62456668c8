"""Real pictures made harder for the pore finder: other cameras, and blue or green things besides dye."""

import io
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage
from skimage.segmentation import find_boundaries

from ecpn_jax.resizing import resized, zoomed_shape

Change = Callable[[np.ndarray], np.ndarray]
# From a picture, its grains' labels and a source of chance.
Decoy = Callable[[np.ndarray, np.ndarray, np.random.Generator], np.ndarray]

_BLUES = np.array([(40, 130, 215), (25, 80, 190), (90, 160, 200), (30, 160, 170), (120, 180, 235)])


def _levels(picture: np.ndarray) -> np.ndarray:
    return picture.round().clip(0, 255).astype(np.uint8)


def _grey(picture: np.ndarray) -> np.ndarray:
    return picture.mean(axis=-1, keepdims=True, dtype=np.float32)


def _gain(*gains: float) -> Change:
    return lambda picture: _levels(picture * np.array(gains, np.float32))


def _saturation(factor: float) -> Change:
    return lambda picture: _levels(_grey(picture) + factor * (picture - _grey(picture)))


def _vignetted(picture: np.ndarray) -> np.ndarray:
    y, x = (np.linspace(-1, 1, side, dtype=np.float32) for side in picture.shape[:2])
    return _levels(picture * (1 - 0.2 * (y[:, None] ** 2 + x**2))[..., None])


def _compressed(picture: np.ndarray) -> np.ndarray:
    packed = io.BytesIO()
    Image.fromarray(picture).save(packed, "JPEG", quality=40)
    return np.asarray(Image.open(packed))


CAMERAS: dict[str, Change] = {
    "warmer": _gain(1, 0.9, 0.7),
    "cooler": _gain(0.75, 0.9, 1.05),
    "greener": _gain(0.85, 1, 0.85),
    "darker": _gain(0.55, 0.55, 0.55),
    "brighter": _gain(1.25, 1.25, 1.25),
    "faded": _saturation(0.6),
    "vivid": _saturation(1.4),
    "vignetted": _vignetted,
    "JPEG 40": _compressed,
    "halved": lambda picture: resized(picture, zoomed_shape(picture.shape, 0.5)),
}


def _dyed(picture: np.ndarray, where: np.ndarray, colour: np.ndarray) -> np.ndarray:
    """With the shading and texture that it had."""
    shading = _grey(picture) / np.quantile(_grey(picture), 0.9)
    return _levels(np.where(where[..., None], shading * colour, picture))


def _some_grains(labels: np.ndarray, rng: np.random.Generator, share: float) -> np.ndarray:
    present = np.unique(labels[labels > 0])
    return np.isin(labels, rng.choice(present, max(1, round(share * len(present))), replace=False))


def _recoloured(share: float, colours: np.ndarray) -> Decoy:
    return lambda picture, labels, rng: _dyed(picture, _some_grains(labels, rng, share), rng.choice(colours))


def _blue_stones(share: float, *, is_flat: bool) -> Decoy:
    """Of one colour, flat or else darker towards each stone's rim."""

    def decoy(picture: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        stones, shading = _some_grains(labels, rng, share), np.ones(labels.shape)
        if not is_flat:
            depth = ndimage.distance_transform_cdt(~find_boundaries(labels))
            shading -= rng.uniform(0.15, 0.5) * np.exp(-depth / depth[stones].mean())
        colours = shading[..., None] * rng.choice(_BLUES) + rng.normal(0, 2, picture.shape)
        return _levels(np.where(stones[..., None], colours, picture))

    return decoy


def _on_white(decoy: Decoy) -> Decoy:
    return lambda picture, labels, rng: decoy(np.full_like(picture, 240), labels, rng)


def _between(colours: np.ndarray) -> Decoy:
    return lambda picture, labels, rng: _dyed(picture, labels == 0, rng.choice(colours))


def _sky_lit_shadows(picture: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    shade = (1 - _grey(picture) / np.quantile(_grey(picture), 0.8)).clip(0)
    return _levels(picture * (1 + shade * rng.uniform(0.7, 1.5) * np.array([-0.5, 0.2, 1.2])))


def _water(picture: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Or sky: beyond a shore that follows the stones."""
    height = len(labels)
    beyond = np.indices(labels.shape)[0] < rng.uniform(0.15, 0.4) * height
    beyond &= ~np.isin(labels, labels[~beyond & (labels > 0)])
    ripples = ndimage.gaussian_filter(rng.normal(size=labels.shape), (2, 9))
    shading = 1 + rng.uniform(0, 0.1) * ripples / ripples.std()
    return _levels(np.where(beyond[..., None], shading[..., None] * rng.choice(_BLUES), picture))


def _card_and_pen(picture: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    drawn, side = Image.fromarray(picture), min(labels.shape)
    draw, (x, y), blue = ImageDraw.Draw(drawn), rng.uniform(0, 0.5, 2) * side, tuple(rng.choice(_BLUES))
    draw.rectangle((x, y, x + 0.4 * side, y + 0.2 * side), fill=blue)
    for left in x + side * np.arange(0.03, 0.35, 0.08):
        draw.rectangle((left, y + 0.03 * side, left + 0.04 * side, y + 0.08 * side), fill="white")
    draw.line((x, y + 0.3 * side, x + 0.45 * side, y + 0.45 * side), fill=blue, width=side // 35)
    return np.asarray(drawn)


def _rope(picture: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    y, x = np.indices(labels.shape) / min(labels.shape)
    across = np.abs(y - 0.3 - rng.uniform(0, 0.3) * x - 0.03 * np.sin(9 * x)) / rng.uniform(0.008, 0.03)
    shading = 1 - rng.uniform(0, 0.4) * across[..., None] ** 2
    return _levels(np.where(across[..., None] < 1, shading * rng.choice(_BLUES), picture))


def _tarpaulin(picture: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Most stones are left, and cast shadows on it."""
    stones, side = _some_grains(labels, rng, 0.7), min(labels.shape)
    shadow = ndimage.gaussian_filter(np.roll(stones, side // 100, (0, 1)).astype(np.float32), side / 150)
    folds = ndimage.gaussian_filter(rng.normal(size=labels.shape), (side / 60, side / 15))
    shading = (1 - rng.uniform(0.4, 0.8) * shadow) * (1 + rng.uniform(0, 0.1) * folds / folds.std())
    return _levels(np.where(stones[..., None], picture, shading[..., None] * rng.choice(_BLUES)))


ON_PHOTOS: dict[str, Decoy] = {
    "one blue pebble": _recoloured(0, _BLUES),
    "many blue pebbles": _recoloured(0.25, _BLUES),
    "blue shadows": _sky_lit_shadows,
    "algae": _between(np.array([(70, 150, 50), (60, 130, 80)])),
    "water or sky": _water,
    "blue card and pen": _card_and_pen,
    "blue rope": _rope,
    "blue tarpaulin": _tarpaulin,
}
BLUE_STONES: dict[str, Decoy] = {
    f"{how_many} stones blue, {look}": decoy
    for how_many, share in (("a third of the", 1 / 3), ("all", 1))
    for look, decoy in {
        "flat": _blue_stones(share, is_flat=True),
        "shaded": _blue_stones(share, is_flat=False),
        "shaded, on white": _on_white(_blue_stones(share, is_flat=False)),
        "with their texture": _recoloured(share, _BLUES),
    }.items()
}
IN_SECTIONS: dict[str, Decoy] = {
    "glauconite": _recoloured(0.2, np.array([(80, 150, 70), (70, 140, 95)])),
    "chlorite cement": _between(np.array([(150, 195, 150), (140, 190, 165)])),
    "hornblende": _recoloured(0.3, np.array([(80, 130, 85), (75, 135, 125)])),
    "glaucophane": _recoloured(0.3, np.array([(120, 140, 205), (150, 135, 200), (100, 150, 205)])),
}


def with_gypsum_plate(crossed: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """What was dark turns magenta, and each grain blue or yellow."""
    lit = (_grey(crossed) / np.quantile(_grey(crossed), 0.9)).clip(0, 1)
    shifted = np.where(_some_grains(labels, rng, 0.5)[..., None], (40, 150, 225), (240, 205, 90))
    return _levels(lit * shifted + (1 - lit) * np.array([190, 60, 160]))


# The share of each colour that such grains pass.
DARK_GRAINS = {"grey": (0.45, 0.45, 0.45), "micritic": (0.42, 0.35, 0.26), "red": (0.7, 0.36, 0.26)}


def with_dark_grains(plane: np.ndarray, grains: np.ndarray, passes: tuple[float, ...]) -> np.ndarray:
    thickness = ndimage.gaussian_filter(grains.astype(np.float32), 1)
    return _levels(plane * np.array(passes, np.float32) ** thickness[..., None])
