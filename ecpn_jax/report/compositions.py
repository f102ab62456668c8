"""What an output folder's samples and groups are made of, as the rows of composition.csv and qfl.csv."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ecpn_jax.classes import spellings
from ecpn_jax.drawing.triangle import Mark, draw_triangle
from ecpn_jax.grains.composition import CLASS, COUNTS, MEASURES, UNNAMED, Part
from ecpn_jax.grains.modes import MATRIX, NON_GRAIN, OUTSIDE_GRAINS
from ecpn_jax.grains.poles import POLES, pole_of
from ecpn_jax.grains.sandstones import SCHEME, Sandstone, name_sandstone
from ecpn_jax.report.groups import Group

_PERCENTS = [f"{measure}{end}_percent" for measure in MEASURES for end in ("", "_low", "_high")]
_FIRST_COLUMNS = ("level", "name", "samples", "part", "class", *_PERCENTS, *COUNTS)


class Measured(NamedTuple):
    """What is held of each sample that has classes or dye."""

    parts: list[Part]
    summary: Mapping[str, Any]


class Rock(NamedTuple):
    """A sample or a group.

    Attributes:
      level: which of the two.
      samples: how many its parts are of.
      parts: they sum to 100, and their classes are spelt as in all the folder.
      basis: the axis, weighting and unit of their sizes.
      sandstone: None if it has no classes, or the folder lacks a pole.
    """

    level: str
    name: str
    samples: int
    parts: list[Part]
    basis: dict[str, str]
    sandstone: Sandstone | None = None

    @property
    def has_classes(self) -> bool:
        return any(part["part"] == CLASS for part in self.parts)


class Rocks(NamedTuple):
    """Samples and groups by name; the folder's classes from the commonest; and the QFL triangle, or ""."""

    samples: dict[str, Rock]
    groups: dict[str, Rock]
    classes: list[str]
    triangle: str

    @property
    def all(self) -> list[Rock]:
        return [*self.groups.values(), *self.samples.values()]

    def composition_rows(self) -> Iterator[dict[str, Any]]:
        for rock in self.all:
            for part in rock.parts:
                row = dict.fromkeys(_FIRST_COLUMNS) | _heading(rock) | part
                del row["effective"]
                yield row | (rock.basis if "grains_used" in part else {})

    def qfl_rows(self) -> Iterator[dict[str, Any]]:
        for rock in self.all:
            if found := rock.sandstone:
                percents = zip(POLES, found.percents or [None] * 3, strict=True)
                yield _heading(rock) | {
                    **{f"{pole.lower()}_percent": percent for pole, percent in percents},
                    "grains": found.grains,
                    "unknown_percent": found.unknown_percent,
                    "rock_name": found.name,
                    "why_unnamed": found.why_unnamed,
                    "scheme": SCHEME,
                }


def rocks_of(samples: Mapping[str, Measured], groups: Sequence[Group]) -> Rocks:
    abundance = Counter[str]()
    for part in (part for each in samples.values() for part in each.parts if part["part"] == CLASS):
        abundance[part["class"]] += part["area_percent"]
    spelling = spellings(name for name, _ in abundance.most_common())
    classes = list(dict.fromkeys(spelling.values()))
    has_poles = set(POLES) <= set(map(pole_of, classes))

    def rock_of(level: str, name: str, count: int, parts: list[Part], summary: Mapping[str, Any]) -> Rock:
        spelt = _of_whole(parts, spelling)
        rock = Rock(level, name, count, spelt, {key: summary[key] for key in ("axis", "weighting", "unit")})
        return rock._replace(sandstone=name_sandstone(spelt)) if has_poles and rock.has_classes else rock

    of_samples = {name: rock_of("sample", name, 1, *each) for name, each in samples.items()}
    of_groups = {
        group.name: rock_of("group", group.name, group.samples_in_parts, group.parts, group.summary)
        for group in groups
        if group.parts
    }
    marks = list(_marks(of_samples, of_groups, groups))
    return Rocks(of_samples, of_groups, classes, draw_triangle(marks) if marks else "")


def _of_whole(parts: Sequence[Part], spelling: Mapping[str, str]) -> list[Part]:
    """Those that sum to 100, with the classes in the order and the spelling of the folder's."""
    has_dye = any(part["part"] == MATRIX for part in parts)
    kept = (part for part in parts if not (has_dye and part["part"] == NON_GRAIN))
    spelt = (part | {"class": spelling.get(part["class"], part["class"])} for part in kept)
    order, rank = (CLASS, UNNAMED, *OUTSIDE_GRAINS), {name: index for index, name in enumerate(spelling)}
    return sorted(spelt, key=lambda part: (order.index(part["part"]), rank.get(part["class"], 0)))


def _heading(rock: Rock) -> dict[str, Any]:
    return {"level": rock.level, "name": rock.name, "samples": rock.samples}


def _marks(
    samples: Mapping[str, Rock], of_groups: Mapping[str, Rock], groups: Sequence[Group]
) -> Iterator[Mark]:
    """Samples look like their group, unless there is only one to tell apart."""
    pooled = [group for group in groups if group.name in of_groups and group.samples_in_parts > 1]
    series = {name: group.name for group in pooled for name in group.samples} if len(of_groups) > 1 else {}
    for rock in (*(of_groups[group.name] for group in pooled), *samples.values()):
        if rock.sandstone and rock.sandstone.percents:
            is_group = rock.level == "group"
            own = rock.name if is_group else series.get(rock.name, rock.name)
            yield Mark(rock.name, rock.sandstone.percents, own, is_group, bool(rock.sandstone.name))
