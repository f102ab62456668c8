"""A frame's colours as shares of the light that clear grains pass, which takes out lamp and exposure."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

_THUMBNAIL_PIXELS = 50_000
# Added to every level, so that noise in the dark has no colour.
_FLARE = np.float32(10)


def thumbnail_step(shape: tuple[int, ...]) -> int:
    return max(1, round(np.sqrt(shape[0] * shape[1] / _THUMBNAIL_PIXELS)))


def thumbnail(image: np.ndarray) -> np.ndarray:
    """Float32 means of 2 x 2 pixels on a coarse grid. A slide costs no more than a snapshot."""
    step = thumbnail_step(image.shape)
    if step == 1:
        return image.astype(np.float32)
    rows, columns = (np.arange(0, side, step) for side in image.shape[:2])
    corners = [
        image[np.ix_((rows + down).clip(max=len(image) - 1), (columns + right).clip(max=image.shape[1] - 1))]
        for down in (0, 1)
        for right in (0, 1)
    ]
    return np.add.reduce(corners, dtype=np.float32) / 4


def grey(picture: np.ndarray) -> np.ndarray:
    return (picture[..., 0].astype(np.float32) + picture[..., 1] + picture[..., 2]) / 3


def clear_colour(colours: np.ndarray) -> np.ndarray:
    """Of (N, 3) colours, that of the tenth with most red, which the dye absorbs."""
    clear, is_blue = _reddest(colours), np.maximum(colours[:, 1], colours[:, 2]) > 1.05 * colours[:, 0]
    if clear[1:].max() < 1.05 * clear[0] or is_blue.mean() > 0.5:
        return clear
    # Thin dye can pass a little more red than dark grains do. Clear grains in a blue light pass far more.
    grains = _reddest(colours[~is_blue])
    are_dark = grains[1:].max() < 0.75 * clear[1:].max()
    return grains if are_dark and grains[0] > 0.75 * clear[0] else clear


def _reddest(colours: np.ndarray) -> np.ndarray:
    return np.median(colours[colours[:, 0] >= np.quantile(colours[:, 0], 0.9)], axis=0)


@dataclass(frozen=True, eq=False)
class Passed:
    """By pixel, the light in each channel. 1 is that of a clear grain, whose (3,) levels are `clear`."""

    red: np.ndarray
    green: np.ndarray
    blue: np.ndarray
    clear: np.ndarray

    @classmethod
    def of(cls, picture: np.ndarray, clear: np.ndarray) -> "Passed":
        red, green, blue = ((picture[..., band] + _FLARE) / (clear[band] + _FLARE) for band in range(3))
        return cls(red, green, blue, clear)

    @cached_property
    def blueness(self) -> np.ndarray:
        """Green or blue over red, as the camera saw them. Grey among red grains is bluer, but not blue."""
        red, green, blue = self.clear + _FLARE
        return np.maximum(green * self.green, blue * self.blue) / (red * self.red)

    @cached_property
    def density(self) -> np.ndarray:
        """The optical density in red beyond that in green and blue. It grows with the thickness of dye."""
        return np.log((self.green + self.blue) / (2 * self.red))

    @cached_property
    def clarity(self) -> np.ndarray:
        """The light where the dye absorbs least."""
        return np.maximum(self.green, self.blue)

    @cached_property
    def hue(self) -> np.ndarray:
        """-1 for pure blue, 0 for cyan and 1 for pure green."""
        return (self.green - self.blue) / np.maximum(self.clarity - self.red, np.float32(0.01))
