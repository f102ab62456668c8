"""GL-SLIC as a segmenter."""

from dataclasses import asdict, dataclass

from classical.glslic import Merging, gl_slic
from ecpn_jax.config import require
from ecpn_jax.segmenters.bridge import frames_of, segmentation_of
from ecpn_jax.stack import Segmentation, Segmenter, Stack


@dataclass(frozen=True)
class Settings:
    """The options of `classical.gl_slic`."""

    grain_size_px: float | None = None
    n_segments: int | None = None
    compactness: float = 10.0
    texture_weight: float = 3.0
    merging: Merging = "best-first"
    threshold: float = 0.05

    def __post_init__(self) -> None:
        for name in ("grain_size_px", "n_segments", "compactness"):
            value = getattr(self, name)
            require(value is None or value > 0, f"{name} must be above 0, not {value}")
        require(self.texture_weight >= 0, f"texture_weight must be at least 0, not {self.texture_weight}")
        require(0 <= self.threshold <= 1, f"threshold must be from 0 to 1, not {self.threshold}")


def build(settings: Settings) -> Segmenter:
    def segment(stack: Stack) -> Segmentation:
        plane_light = stack.plane is not None
        found = gl_slic(frames_of(stack), mask=stack.mask, plane_light=plane_light, **asdict(settings))
        details = {"grain_size_px": found.grain_size_px, "superpixels": int(found.superpixels.max())}
        return segmentation_of(found.labels, found.edges, **details)

    return segment
