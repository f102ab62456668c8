"""A size distribution that was measured by other means than ours."""

import bisect
import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

Kind = Literal["count", "sieve"]


@dataclass(frozen=True, kw_only=True)
class Reference:
    """A cumulative curve. One that starts above 0% or ends below 100% has an open class there.

    Attributes:
      name: of the sample or group that it is for, if the table says.
      sizes_mm, percents_finer: the curve's points; neither ever falls.
      in_classes: the points are limits of classes, between which the curve is straight in phi. Between
        single stones it is straight in mm, as ours is.
      read_as: how the table was understood, in a short phrase.
    """

    name: str | None = None
    kind: Kind
    sizes_mm: tuple[float, ...]
    percents_finer: tuple[float, ...]
    in_classes: bool
    stones: int | None = None
    read_as: str = ""

    def as_json(self) -> dict[str, Any]:
        return {name: list(v) if isinstance(v, tuple) else v for name, v in vars(self).items()}

    @classmethod
    def from_json(cls, entries: Mapping[str, Any]) -> "Reference":
        fields: dict[str, Any] = {name: tuple(v) if isinstance(v, list) else v for name, v in entries.items()}
        return cls(**fields)

    def size_at(self, percent: float) -> float | None:
        """None in an open class. Where the curve is level at this percent, the least size."""
        sizes, percents = self.sizes_mm, self.percents_finer
        if not percents[0] <= percent <= percents[-1]:
            return None
        index = bisect.bisect_left(percents, percent)
        if percents[index] == percent:
            return sizes[index]
        low, high = sizes[index - 1 : index + 1]
        share = (percent - percents[index - 1]) / (percents[index] - percents[index - 1])
        return low * (high / low) ** share if self.in_classes else low + (high - low) * share

    def percent_under(self, size_mm: float) -> float | None:
        """None in an open class. Stones of just this size are not under it."""
        sizes, percents = self.sizes_mm, self.percents_finer
        index = bisect.bisect_left(sizes, size_mm)
        if index == len(sizes):
            return 100.0 if percents[-1] == 100 else None
        if index == 0:
            return percents[0] if percents[0] == 0 or sizes[0] == size_mm else None
        low, high = sizes[index - 1 : index + 1]
        share = math.log(size_mm / low, high / low) if self.in_classes else (size_mm - low) / (high - low)
        return percents[index - 1] + (percents[index] - percents[index - 1]) * share

    def above(self, cutoff_mm: float) -> "tuple[float | None, Reference | None]":
        """The percent under this size, and the rest as a whole of its own. None for what is not there."""
        under = self.percent_under(cutoff_mm)
        if under is None or under in (0, 100):
            return under, self if under == 0 else None
        first, least_mm = bisect.bisect_left(self.sizes_mm, cutoff_mm), cutoff_mm
        if self.stones and not self.in_classes:  # each stone stands at the middle of its share, and is whole
            under = 100 * math.floor(self.percents_finer[first] * self.stones / 100 + 0.25) / self.stones
            least_mm = self.sizes_mm[first]
        percents = (round(100 * (each - under) / (100 - under), 10) for each in self.percents_finer[first:])
        return under, dataclasses.replace(
            self,
            sizes_mm=(least_mm, *self.sizes_mm[first:]),
            percents_finer=(0.0, *percents),
            stones=self.stones and round(self.stones * (100 - under) / 100),
        )
