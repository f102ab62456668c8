"""`classification.json`: how well the grains of an output folder were named."""

from pathlib import Path
from typing import Literal, NamedTuple

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.files import write_whole
from ecpn_jax.io.versioned import encode_versioned, read_versioned
from ecpn_jax.layout import CLASSIFICATION

FORMAT_VERSION = 1


class Classification(NamedTuple):
    """What the last classifier of a folder learnt from, and how it fared on examples that it had not seen.

    Attributes:
      confusion: how many examples of each of the `classes` (rows) were taken for each (columns).
      accuracy_by_number_percent, accuracy_by_area_percent: None if it could not be cross-validated.
      held_out: what cross-validation left out in turn.
      examples, samples: how many grains it learnt from, and of how many samples.
      classifier: the name of a saved classifier that was applied, if one was.
    """

    classes: list[str]
    confusion: list[list[int]]
    accuracy_by_number_percent: float | None
    accuracy_by_area_percent: float | None
    held_out: Literal["samples", "grains"]
    examples: int
    samples: int
    classifier: str | None = None

    @property
    def tried(self) -> int:
        """How many of the examples the accuracy is of."""
        return sum(map(sum, self.confusion))


def write_classification(out: Path, classification: Classification) -> None:
    write_whole(out / CLASSIFICATION, encode_versioned(FORMAT_VERSION, classification._asdict(), indent=1))


def read_classification(out: Path) -> Classification | None:
    """None if the folder has none."""
    if not (path := out / CLASSIFICATION).is_file():
        return None
    _, entries = read_versioned(path, FORMAT_VERSION)
    try:
        found = Classification(**{name: entries[name] for name in Classification._fields if name in entries})
        accuracies = (found.accuracy_by_number_percent, found.accuracy_by_area_percent)
        counts = [found.examples, found.samples, *(count for row in found.confusion for count in row)]
        is_square = {len(found.confusion), *map(len, found.confusion)} in ({0}, {len(found.classes)})
        if is_square and all(isinstance(each or 0, int | float) for each in (*accuracies, *counts)):
            return found
    except TypeError:
        pass
    raise EcpnError(f"{path}: is damaged; delete it, or run ecpn classify again")
