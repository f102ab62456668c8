"""The options of `ecpn measure`, and the image and scale that they give to each label file."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.paths import comparable
from ecpn_jax.measuring.files import LabelFile, image_beside
from ecpn_jax.results.records import Record
from ecpn_jax.samples.finding import find_samples
from ecpn_jax.samples.sample import Sample
from ecpn_jax.samples.scales import PixelSizes
from ecpn_jax.samples.walking import image_name
from ecpn_jax.scale import Clue, Scale
from ecpn_jax.truth import StatedKind


class Given(NamedTuple):
    scale: Scale | Clue | None
    group: str | None


@dataclass(frozen=True)
class Request:
    """When results are corrected or measured again, what is not given here stays as it was.

    Attributes:
      conventions: fields of `Conventions`.
      image: the image that the labels were drawn on, or a folder of images named as the labels are.
      compare: a table of field counts or sieve results.
    """

    pixel_sizes: PixelSizes = field(default_factory=PixelSizes)
    conventions: Mapping[str, Any] = field(default_factory=dict)
    kind: StatedKind = "auto"
    image: Path | None = None
    compare: Path | None = None

    def image_of(self, file: LabelFile, *, alone: bool) -> Sample | None:
        """A file that is measured `alone` takes the only image, whatever that is called."""
        if self.image is None:
            return None
        if image := self.image_named_after(file):
            return image
        if alone and len(self._images) == 1:
            return next(iter(self._images.values()))
        raise EcpnError(f"{file.path}: {self.image} has no image named '{image_name(file.name)}'")

    def image_named_after(self, file: LabelFile) -> Sample | None:
        names = map(comparable, (file.name, image_name(file.name))) if self.image else ()
        return next((self._images[name] for name in names if name in self._images), None)

    def given_for(self, file: LabelFile, image: Sample | None, record: Record | None) -> Given:
        """`record` is of the results that there are. A table without a column of groups changes none."""
        sizes, names = self.pixel_sizes, names_for_rows(file, image, record)
        group = sizes.group_of(*names) if sizes.has_groups else record.group if record else None
        return Given(sizes.scale_of(*names), group)

    @functools.cached_property
    def _images(self) -> dict[str, Sample]:
        return {comparable(sample.name): sample for sample in find_samples(filter(None, [self.image]))}


def names_for_rows(
    file: LabelFile, image: Sample | None, record: Record | None
) -> tuple[str, list[Path], list[Path]]:
    """A table may name the labels or their image. See `PixelSizes.scale_of`."""
    is_own = record is not None and record.folder in (file.path.resolve(), file.path.resolve().parent)
    files = [
        *([] if is_own else [file.path]),
        *(record.sources if record else ()),
        *(image.files if image else ()),
    ]
    also = [Path(image_name(file.name)), *([file.path, Path(record.own_name)] if record else [])]
    return file.name, [*files, *filter(None, [image_beside(file)])], also
