"""Grain geometry: outlines are dropped into the gaps, largest first, and share out what overlaps."""

from dataclasses import dataclass

import numpy as np
from skimage import measure

from ecpn_jax.simulation.materials import MATERIALS, Material
from ecpn_jax.simulation.outlines import BANK_SIZE, DIRECTIONS, outline_bank
from ecpn_jax.simulation.patterns import cloud_tile, cut, log_uniform, noise
from ecpn_jax.simulation.rocks import Rock

_SMALLEST_RADIUS_PX = 3.0
_SMALLEST_LABEL_PX = 8
_PLACES_TRIED = 80
_RIM = np.arange(0, DIRECTIONS, DIRECTIONS // 64)
_RIM_YX = np.stack([np.sin(_RIM * 2 * np.pi / DIRECTIONS), np.cos(_RIM * 2 * np.pi / DIRECTIONS)])
# Room is probed at 16 points of the rim and at 4 near the centre.
_PROBES = np.concatenate([np.arange(0, 64, 4), np.arange(0, 64, 16)])
_PROBE_REACH = np.repeat([1, 1 / 3], [16, 4])
_FAR_PX = -1e3


@dataclass(frozen=True, eq=False)
class Packing:
    """N grains on a field. Each pixel has an owner, the grain that it lies in or nearest to.

    Attributes:
      size_px: the typical grain diameter.
      materials: what the grains may be made of.
      material: (N,) index into `materials`.
      centre_yx: (N, 2).
      radius_px: (N,) of the circle of equal area.
      long_axis: (N,) direction in radians.
      owner: (H, W) grain index.
      depth_px: (H, W) distance inside the owner's outline, negative between grains.
      neighbour: (H, W) index of the next nearest grain.
      contact_px: (H, W) distance to where the neighbour takes over.
    """

    size_px: float
    materials: tuple[Material, ...]
    material: np.ndarray
    centre_yx: np.ndarray
    radius_px: np.ndarray
    long_axis: np.ndarray
    owner: np.ndarray
    depth_px: np.ndarray
    neighbour: np.ndarray
    contact_px: np.ndarray


def connected_labels(grains: np.ndarray) -> np.ndarray:
    """(H, W) int32 with the connected pieces of `grains` numbered 1..N, crumbs left out."""
    pieces = measure.label(grains, connectivity=1)
    kept = np.bincount(pieces.ravel()) >= _SMALLEST_LABEL_PX
    kept[0] = False
    return (kept.cumsum() * kept).astype(np.int32)[pieces]


def pack(rng: np.random.Generator, rock: Rock, shape: tuple[int, int], size_px: float) -> Packing:
    """Fill a field with grains whose median diameter by area is near `size_px`."""
    growth_px = rng.uniform(*rock.growth) * size_px
    field = _Field(rng, shape, size_px, reach_px=3 + min(max(growth_px, 0) + 0.15 * size_px, 0.4 * size_px))
    materials = tuple(MATERIALS[name] for name in rock.grains)
    shares = np.array(list(rock.grains.values())) * rng.lognormal(0, 0.5, len(materials))
    crowding = rng.uniform(*rock.crowding)
    radius_px = _radii(rng, crowding * field.depth.size, size_px, rng.uniform(*rock.sorting))
    material = rng.choice(len(materials), len(radius_px), p=shares / shares.sum())
    radius_px = (radius_px * np.array([m.size for m in materials])[material]).clip(_SMALLEST_RADIUS_PX)
    order = np.argsort(-radius_px)
    radius_px, material = radius_px[order], material[order]

    count = len(radius_px)
    long_axis = rng.uniform(0, np.pi) + rng.normal(0, rng.uniform(0.3, 2.5), count)
    turns = (long_axis * DIRECTIONS / (2 * np.pi)).astype(int) + rng.integers(2, size=count) * DIRECTIONS // 2
    roughness_px = log_uniform(rng, *rock.roughness) * size_px * rng.uniform(0.4, 1.5, count)
    roughness_px = np.minimum(roughness_px, 0.15 * radius_px)
    overlap = rng.uniform(*rock.overlap)
    hardness = np.array([m.hardness for m in materials])[material] * rng.lognormal(0, 0.3, count)
    # The first grains fall anywhere; if all sought company, they would clump and sort themselves by size.
    snug = np.pi * (radius_px**2).cumsum() > (0.3 if crowding > 0.9 else 0.65) * field.depth.size
    centre_yx = np.zeros((count, 2), np.float32)
    for grain, pick in enumerate(rng.integers(1 << 30, size=count).tolist()):
        habits = materials[material[grain]].habits
        radii, slopes = (
            bank[pick % BANK_SIZE] for bank in outline_bank(habits[pick // BANK_SIZE % len(habits)])
        )
        turn, radius = int(turns[grain]), float(radius_px[grain])
        rim_yx = _RIM_YX * (radii.take(_RIM - turn, mode="wrap") * radius)
        y, x, excess_px = field.find_room(rim_yx, overlap * radius, snug=bool(snug[grain]))
        shrink = 1 - max(excess_px, 0) / radius
        if shrink < 0.5 or shrink * radius < 0.8 * _SMALLEST_RADIUS_PX:
            continue
        centre_yx[grain], radius_px[grain] = (y, x), radius * shrink
        outline = (radii * (radius * shrink), slopes, turn)
        field.lay(
            grain,
            y,
            x,
            outline,
            np.abs(rim_yx).max(axis=1) * (1.08 * shrink),
            float(roughness_px[grain]),
            float(hardness[grain]),
        )

    view = np.s_[field.margin : -field.margin, field.margin : -field.margin]
    depth, runner_up = field.depth[view], field.runner_up[view]
    contact_px = _distance_to_zero(depth - runner_up, field.owner[view] > field.neighbour[view])
    seam_px = rng.uniform(*rock.seams) * size_px
    depth = depth + growth_px
    if seam_px > 0:
        gap_px = seam_px * (noise(rng, shape, size_px / 7) + 0.3 * noise(rng, shape, size_px / 30))
        # A seam is shut until it is wide enough to label.
        np.minimum(depth, contact_px - gap_px + size_px * np.maximum(0.8 - gap_px, 0), out=depth)
    return Packing(
        size_px=size_px,
        materials=materials,
        material=material,
        centre_yx=centre_yx - field.margin,
        radius_px=radius_px,
        long_axis=long_axis,
        owner=field.owner[view].astype(np.intp),
        depth_px=depth,
        neighbour=field.neighbour[view].astype(np.intp),
        contact_px=contact_px,
    )


def _radii(rng: np.random.Generator, area_px: float, size_px: float, sorting: float) -> np.ndarray:
    """Log-normal radii by area, cut off at both ends, of grains that add up to `area_px`."""
    ladder = size_px / 2 * np.exp(sorting * np.linspace(-2.6, 2.0, 47))
    ladder = ladder[ladder >= max(size_px / 16, _SMALLEST_RADIUS_PX)]
    area_share = np.exp(-((np.log(2 * ladder / size_px) / sorting) ** 2) / 2)
    expected = area_px * area_share / area_share.sum() / (np.pi * ladder**2)
    steps = np.floor(expected[::-1].cumsum() + rng.random())
    steps[-1] += 1  # never an empty field
    return np.repeat(ladder[::-1], np.diff(steps, prepend=0).astype(int))


def _distance_to_zero(lead: np.ndarray, side: np.ndarray) -> np.ndarray:
    """Distance in px to where `lead` vanishes, to first order; `side` tells the two banks apart."""
    dy, dx = np.gradient(np.where(side, lead, -lead))
    return lead / np.sqrt(dy * dy + dx * dx).clip(0.5, 3)


class _Field:
    """A depth buffer with a margin: per pixel, the two grains that it lies deepest in."""

    def __init__(self, rng: np.random.Generator, shape: tuple[int, int], size_px: float, reach_px: float):
        self.rng, self.reach_px = rng, reach_px
        self.margin = int(0.35 * size_px) + 2
        padded = (shape[0] + 2 * self.margin, shape[1] + 2 * self.margin)
        self.depth, self.runner_up = np.full((2, *padded), _FAR_PX, np.float32)
        self.owner, self.neighbour = np.zeros((2, *padded), np.int32)
        sigma_px = size_px * rng.uniform(0.04, 0.09)
        self.bumps = noise(rng, padded, sigma_px) + rng.uniform(0.15, 0.5) * cut(rng, cloud_tile(), padded)
        self.stride = max(2, int(size_px / 14))
        self.gaps, self.searches_left = np.zeros(0, np.intp), 0
        self.half = 0
        self.polar = (np.zeros(0), np.zeros(0))

    def find_room(self, rim_yx: np.ndarray, allowed_px: float, *, snug: bool) -> tuple[int, int, float]:
        """A free place for an outline, and by how much it overlaps too deeply there."""
        width = self.depth.shape[1]
        if not self.searches_left:
            rows, columns = np.nonzero(self.depth[:: self.stride, :: self.stride] < -1)
            self.gaps = np.append((rows * width + columns) * self.stride, 0)
            self.searches_left = 1 + self.depth.size // self.stride**2 // 600
        self.searches_left -= 1
        places = self.gaps[(self.rng.random(_PLACES_TRIED) * len(self.gaps)).astype(np.intp)]
        dy, dx = (rim_yx.take(_PROBES, axis=1) * _PROBE_REACH).astype(np.intp)
        depths = self.depth.take((dy * width + dx)[:, None] + places, mode="wrap")
        excess = np.maximum(depths.max(axis=0) - allowed_px, depths[-4:].max(axis=0) * 4)
        snugness = np.maximum(depths, -self.reach_px).sum(axis=0) if snug else 0
        best = (snugness - 1e3 * np.maximum(excess, 0)).argmax()
        row, column = divmod(int(places[best]), width)
        return row, column, float(excess[best])

    def lay(
        self,
        grain: int,
        y: int,
        x: int,
        outline: tuple[np.ndarray, np.ndarray, int],
        half_yx: np.ndarray,
        roughness_px: float,
        hardness: float,
    ) -> None:
        """Enter one grain, given as radii and slopes by direction and the number of directions to turn it."""
        radii, slopes, turn = outline
        half_y, half_x = (int(half + self.reach_px) for half in half_yx.tolist())
        height, width = self.depth.shape
        top, bottom = max(y - half_y, 0), min(y + half_y + 1, height)
        left, right = max(x - half_x, 0), min(x + half_x + 1, width)
        distance, direction = self._polar(top - y, bottom - y, left - x, right - x)
        direction = (direction - turn) & (DIRECTIONS - 1)
        inset = radii.take(direction) - distance
        # Far outside, the slope would throw long rays from a grain's flanks.
        depth = inset * (slopes.take(direction) - np.minimum(inset, 0) * (0.4 / self.reach_px))
        # Each grain takes its bumps from somewhere else, or neighbours' bumps would cancel.
        rows, columns = depth.shape
        row, column = grain * 7919 % (height - rows + 1), grain * 104729 % (width - columns + 1)
        depth += roughness_px * self.bumps[row : row + rows, column : column + columns]
        depth += (hardness - 1) * np.maximum(depth, 0)

        window = np.s_[top:bottom, left:right]
        deepest, runner_up, owner = self.depth[window], self.runner_up[window], self.owner[window]
        first = depth > deepest
        np.copyto(self.neighbour[window], grain, where=depth > runner_up)
        np.copyto(self.neighbour[window], owner, where=first)
        np.copyto(owner, grain, where=first)
        np.maximum(runner_up, np.minimum(depth, deepest), out=runner_up)
        np.maximum(deepest, depth, out=deepest)

    def _polar(self, top: int, bottom: int, left: int, right: int) -> tuple[np.ndarray, np.ndarray]:
        """Distance and direction index of a window of offsets, cut from a grid that grows when it must."""
        needed = max(-top, bottom, -left, right)
        if needed > self.half:
            self.half = needed + needed // 4
            x = np.arange(-self.half, self.half + 1, dtype=np.float32)
            direction = np.arctan2(x[:, None], x) * (DIRECTIONS / (2 * np.pi)) + (DIRECTIONS + 0.5)
            self.polar = (np.sqrt(x[:, None] ** 2 + x**2), direction.astype(np.intp))
        window = np.s_[top + self.half : bottom + self.half, left + self.half : right + self.half]
        return self.polar[0][window], self.polar[1][window]
