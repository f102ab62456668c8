"""The settings of the training data."""

from dataclasses import dataclass
from typing import Literal

from ecpn_jax.config import require
from ecpn_jax.simulation import KINDS
from ecpn_jax.truth import StatedKind


@dataclass(frozen=True)
class DataConfig:
    """What to train on.

    Attributes:
      sources: labelled folders, result folders, prepared TFDS folders, or "simulated".
      shares: each source's share of the patches; by default equal.
      labels: whether label files hold grains or edge maps.
      validation_share: the share of each source's fields, or folders, that is held out.
      split_by: "folder" keeps the fields of one folder below images/, such as a section, on one side.
      resize_width_px: scale every field to this width first.
      patch_px: the side of a training patch.
      sampling: "grid" takes patches at half-patch steps, each once an epoch. "random" takes them anywhere,
        at the scales that `grain_sizes_px` asks for.
      grain_sizes_px: the least, likeliest and greatest median grain diameter that fields are shrunk to.
      paste_share: the share of random patches onto which more of the field's grains are pasted.
      simulated_fields: how many sections "simulated" stands for; by default a new one for every patch.
      rocks: which rocks are simulated; by default all alike. Repeat a name to see it more often.
    """

    sources: tuple[str, ...] = ()
    shares: tuple[float, ...] | None = None
    labels: StatedKind = "auto"
    validation_share: float = 0.2
    split_by: Literal["field", "folder"] = "field"
    resize_width_px: int | None = None
    patch_px: int = 160
    sampling: Literal["random", "grid"] = "random"
    grain_sizes_px: tuple[float, float, float] = (8.0, 56.0, 160.0)
    paste_share: float = 0.25
    simulated_fields: int | None = None
    rocks: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        require(0 <= self.validation_share < 1, "data.validation_share must be from 0 to below 1")
        require(0 <= self.paste_share <= 1, "data.paste_share must be from 0 to 1")
        require(
            32 <= self.patch_px <= 2048 and self.patch_px % 32 == 0, "data.patch_px must be 32, 64 ... 2048"
        )
        least, likeliest, greatest = self.grain_sizes_px
        require(1 <= least < likeliest < greatest, "data.grain_sizes_px must be three rising sizes")
        require(min(self.shares or [1]) > 0, "data.shares must be above 0")
        require(set(self.rocks) <= set(KINDS), f"data.rocks must be among {', '.join(KINDS)}")
        for name in ("resize_width_px", "simulated_fields"):
            require(getattr(self, name) is None or getattr(self, name) > 0, f"data.{name} must be above 0")

    @property
    def window_px(self) -> int:
        """The side of what the host cuts. A random patch gets room to turn in."""
        return self.patch_px if self.sampling == "grid" else self.patch_px * 3 // 2
