"""One simulated thin section or gravel bed, as a pure function of its seed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ecpn_jax.config import require
from ecpn_jax.simulation.artefacts import add_bubbles, scale_bar
from ecpn_jax.simulation.beds import BEDS
from ecpn_jax.simulation.camera import photograph
from ecpn_jax.simulation.gravel import photograph_bed, visible_stones
from ecpn_jax.simulation.materials import MINERALS
from ecpn_jax.simulation.packing import Packing, connected_labels, pack
from ecpn_jax.simulation.painting import paint
from ecpn_jax.simulation.patterns import log_uniform
from ecpn_jax.simulation.piling import pile_up
from ecpn_jax.simulation.rocks import CLUTTERED_ROCKS, ROCKS, Rock
from ecpn_jax.stack import Stack

Seed = int | Sequence[int] | np.random.Generator

_SECTIONS = ROCKS | CLUTTERED_ROCKS
KINDS = (*_SECTIONS, *BEDS)

_SIDE_LIMITS_PX = (32, 4096)
_GRAIN_SIZE_LIMITS_PX = (8, 1000)


@dataclass(frozen=True, eq=False)
class Section:
    """A simulated field of view and its truth.

    Attributes:
      stack: a plane-light frame, and a crossed-polar frame for each angle. A gravel bed has one photo.
      labels: (H, W) int32. Grains are connected and numbered 1..N; 0 is no grain.
      rock: one of `KINDS`.
      grain_size_px: the grain size that was asked for or drawn.
      materials: grain n is made of `materials[n - 1]`, such as "chert". Empty for a gravel bed.
      epoxy: (H, W) float32, the share of the thickness that is epoxy or air. None for a gravel bed.
      dyed: whether the epoxy is blue or green.
    """

    stack: Stack
    labels: np.ndarray
    rock: str
    grain_size_px: float
    materials: tuple[str, ...] = ()
    epoxy: np.ndarray | None = None
    dyed: bool = False

    @property
    def minerals(self) -> tuple[str, ...]:
        """`materials` as a point counter names them: "quartz", "feldspar", "lithic", "olivine" and so on."""
        return tuple(MINERALS[name] for name in self.materials)

    @property
    def pores(self) -> np.ndarray:
        """(H, W) bool: more than half of the thickness is epoxy or air, between grains or within one."""
        return np.zeros(self.labels.shape, bool) if self.epoxy is None else self.epoxy > 0.5


def simulate(
    seed: Seed,
    *,
    shape: tuple[int, int] = (512, 512),
    rock: str | None = None,
    grain_size_px: float | None = None,
    angles_deg: Sequence[float] = (0, 15, 30, 45, 60, 75, 90),
) -> Section:
    """A thin section under the microscope, or a photo of a gravel bed, which has no use for angles.

    `rock` is one of `KINDS`. Unless given, it is drawn from `ROCKS`, and so is a grain size.
    `grain_size_px` is roughly the median, by area, of the grains' equivalent diameters. The angles change
    neither the grains nor the plane-light frame.
    """
    require(bool(np.isfinite(angles_deg).all()), f"angles must be finite, not {angles_deg}")
    rng = np.random.default_rng(seed)
    rock, size_px = _chosen(rng, shape, rock, grain_size_px)
    if rock in BEDS:
        photo, stones = photograph_bed(rng, BEDS[rock], shape, size_px)
        return Section(Stack(photo), connected_labels(stones), rock, size_px)
    recipe = _SECTIONS[rock]
    packing = pack(rng, recipe, shape, size_px)
    grains = _grains(packing)
    light, epoxy = paint(rng, recipe, packing)
    if rng.random() < (0.7 if rock.endswith("_sand") else 0.12):
        add_bubbles(rng, light, epoxy, packing, gritty=recipe.debris is not None)
    overlay = scale_bar(rng, shape) if rng.random() < 0.12 else None
    frames = photograph(rng, light, angles_deg, detail=max(1, (packing.size_px / 90) ** 0.3))
    if overlay is not None:
        inked = overlay[..., 3] > 127
        grains[inked] = epoxy.share[inked] = 0
        for frame in frames:
            frame[inked] = overlay[inked, :3]
    stack = Stack(frames[0], tuple(frames[1:]), tuple(map(float, angles_deg)))
    labels = connected_labels(grains)
    materials = _materials(recipe, packing, labels)
    return Section(stack, labels, rock, packing.size_px, materials, epoxy.share, epoxy.dyed)


def fabric(
    seed: Seed,
    *,
    shape: tuple[int, int] = (512, 512),
    rock: str | None = None,
    grain_size_px: float | None = None,
) -> np.ndarray:
    """(H, W) int32 labels alone: those of `simulate` with the same arguments, with nothing lying on top."""
    rng = np.random.default_rng(seed)
    rock, size_px = _chosen(rng, shape, rock, grain_size_px)
    if rock in BEDS:
        return connected_labels(visible_stones(pile_up(rng, BEDS[rock], shape, size_px)))
    return connected_labels(_grains(pack(rng, _SECTIONS[rock], shape, size_px)))


def _chosen(
    rng: np.random.Generator, shape: tuple[int, int], rock: str | None, size_px: float | None
) -> tuple[str, float]:
    rock = str(rng.choice(list(ROCKS))) if rock is None else rock
    require(rock in KINDS, f"unknown rock '{rock}'; choose {', '.join(KINDS)}")
    low, high = _SIDE_LIMITS_PX
    require(low <= min(shape) <= max(shape) <= high, f"each side must be {low} to {high} px, not {shape}")
    size_px = log_uniform(rng, 24, 96) if size_px is None else float(size_px)
    low, high = _GRAIN_SIZE_LIMITS_PX
    require(low <= size_px <= high, f"the grain size must be {low} to {high} px, not {size_px:g}")
    return rock, size_px


def _materials(recipe: Rock, packing: Packing, labels: np.ndarray) -> tuple[str, ...]:
    owner = np.zeros(labels.max() + 1, np.intp)
    owner[labels] = packing.owner
    names = list(recipe.grains)
    return tuple(names[index] for index in packing.material[owner[1:]])


def _grains(packing: Packing) -> np.ndarray:
    return (packing.owner + 1) * (packing.depth_px > 0)
