"""What a sample is made of."""

from typing import NamedTuple


class Composition(NamedTuple):
    """Plain numbers and text.

    Attributes:
      classes, class_of_row: from `naming.numbered_classes`, for the rows of grains.csv.
    """

    classes: list[str]
    class_of_row: list[int]
