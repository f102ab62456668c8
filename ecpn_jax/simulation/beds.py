"""Kinds of loose sediment. A pair of numbers is a range, from which each photo draws its own value."""

from dataclasses import dataclass

from ecpn_jax.simulation.outlines import ANGULAR, BLOCKY, RAGGED, ROUND, SHARD, WORN, Habit
from ecpn_jax.simulation.rocks import Range


@dataclass(frozen=True)
class Bed:
    """A recipe for photos of stones. Lengths are relative to the grain size.

    Attributes:
      habits: the outlines that its stones may have.
      cover: the area of the stones that are dropped, over that of the field.
      sorting: the standard deviation of ln(grain size).
      sand_level: how high sand stands between the stones. Half-buried ones need 0 or more.
      faceted: the share of stones that have flat, broken faces.
      variety: how much the stones differ in colour.
      clutter: a factor on the chances of water, plants and rulers.
      heaped: whether the stones lie in a heap on a plain sheet, in place of sand.
    """

    habits: tuple[Habit, ...] = (ROUND, ROUND, WORN)
    cover: Range = (1.6, 2.6)
    sorting: Range = (0.35, 0.8)
    sand_level: Range = (-0.5, -0.15)
    faceted: Range = (-0.3, 0.3)
    variety: Range = (0.3, 1.0)
    clutter: float = 1.0
    heaped: bool = False


BEDS = {
    "river_gravel": Bed(),
    "sandy_gravel": Bed(cover=(0.45, 1.3), sorting=(0.6, 1.1), sand_level=(-0.12, 0.06)),
    "crushed_rock": Bed(
        (ANGULAR, ANGULAR, BLOCKY, SHARD, RAGGED),
        cover=(1.2, 2.6),
        sorting=(0.4, 0.95),
        sand_level=(-0.45, -0.05),
        faceted=(0.8, 1.5),
        variety=(0.05, 0.45),
        clutter=0.3,
    ),
    "heap": Bed(
        (ROUND, WORN, ANGULAR, BLOCKY),
        cover=(0.3, 2.2),
        sorting=(0.15, 0.6),
        faceted=(-0.5, 1.2),
        heaped=True,
    ),
}
