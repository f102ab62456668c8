"""Automatic normalized cuts as a segmenter."""

from dataclasses import asdict, dataclass

from classical.ncut import GraphKind, GraphTooLargeError, Stop, normalized_cut
from ecpn_jax.config import require
from ecpn_jax.errors import EcpnError
from ecpn_jax.segmenters.bridge import frames_of, segmentation_of
from ecpn_jax.stack import Segmentation, Segmenter, Stack


@dataclass(frozen=True)
class Settings:
    """The options of `classical.normalized_cut`."""

    grain_size_px: float | None = None
    n_segments: int | None = None
    graph: GraphKind = "regions"
    stop: Stop = "shape"

    def __post_init__(self) -> None:
        for name, value in (("grain_size_px", self.grain_size_px), ("n_segments", self.n_segments)):
            require(value is None or value > 0, f"{name} must be above 0, not {value}")


def build(settings: Settings) -> Segmenter:
    def segment(stack: Stack) -> Segmentation:
        plane_light = stack.plane is not None
        try:
            found = normalized_cut(
                frames_of(stack), mask=stack.mask, plane_light=plane_light, **asdict(settings)
            )
        except GraphTooLargeError as error:
            raise EcpnError(str(error)) from None
        details = {"grain_size_px": found.grain_size_px, "n_segments": found.n_segments}
        return segmentation_of(found.labels, found.edges, **details)

    return segment
