"""What every segmenter takes, and what it gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from ecpn_jax.errors import EcpnError


@dataclass(frozen=True, eq=False)
class Stack:
    """The aligned frames of one sample, each (H, W, 3) uint8 sRGB.

    Attributes:
      plane: the plane-light frame or an ordinary photo, if there is one.
      crossed: the crossed-polar frames, if any.
      angles_deg: the polariser angle of each crossed frame; None when unknown.
      mask: (H, W) bool, True on the sample; None when that is everywhere.
    """

    plane: np.ndarray | None = None
    crossed: tuple[np.ndarray, ...] = ()
    angles_deg: tuple[float, ...] | None = None
    mask: np.ndarray | None = None

    def __post_init__(self) -> None:
        if not self.frames:
            raise EcpnError("a stack needs at least one frame")
        for frame in self.frames:
            if frame.dtype != np.uint8 or frame.shape != (*self.shape, 3):
                raise EcpnError(
                    f"frames must be uint8 of shape {(*self.shape, 3)}, not {frame.dtype} of {frame.shape}"
                )
        if self.angles_deg is not None and len(self.angles_deg) != len(self.crossed):
            raise EcpnError(f"{len(self.angles_deg)} angles for {len(self.crossed)} crossed-polar frames")
        if self.mask is not None and (self.mask.dtype != bool or self.mask.shape != self.shape):
            raise EcpnError(f"the mask must be bool of shape {self.shape}")

    @property
    def frames(self) -> tuple[np.ndarray, ...]:
        """Every frame, plane light first."""
        return tuple(self.crossed) if self.plane is None else (self.plane, *self.crossed)

    @property
    def backdrop(self) -> tuple[np.ndarray, ...]:
        """The frames to draw on: plane light, or else all the crossed ones, so that no grain is extinct."""
        return self.crossed if self.plane is None else (self.plane,)

    @property
    def shape(self) -> tuple[int, int]:
        return self.frames[0].shape[:2]

    def map(self, change: Callable[[np.ndarray], np.ndarray]) -> "Stack":
        """Apply one crop, flip or resize to every frame and to the mask."""
        return Stack(
            plane=None if self.plane is None else change(self.plane),
            crossed=tuple(change(frame) for frame in self.crossed),
            angles_deg=self.angles_deg,
            mask=None if self.mask is None else change(self.mask),
        )


@dataclass(frozen=True, eq=False)
class Segmentation:
    """Grains on a stack's grid.

    Attributes:
      labels: (H, W) int32. Grains are connected and numbered 1..N; 0 is no grain, as is all outside the mask.
      edges: (H, W) uint8 edge strength.
      confidence: (N,) in [0, 1], for methods that have one.
      details: what the method chose by itself, such as `grain_size_px`.
      facts: further (N,) columns of numbers or text for grains.csv.
    """

    labels: np.ndarray
    edges: np.ndarray
    confidence: np.ndarray | None = None
    details: Mapping[str, float] = field(default_factory=dict)
    facts: Mapping[str, np.ndarray] = field(default_factory=dict)


Segmenter = Callable[[Stack], Segmentation]
