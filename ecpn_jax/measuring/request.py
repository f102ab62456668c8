"""The options of `ecpn measure`, and the image and scale that they give to each label file."""

import functools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.paths import comparable
from ecpn_jax.measuring.files import LabelFile, image_beside
from ecpn_jax.samples.finding import find_samples
from ecpn_jax.samples.sample import Sample
from ecpn_jax.samples.scales import PixelSizes
from ecpn_jax.samples.walking import image_name
from ecpn_jax.scale import Scale
from ecpn_jax.truth import StatedKind


@dataclass(frozen=True)
class Request:
    """When results are corrected or measured again, what is not given here stays as it was.

    Attributes:
      conventions: fields of `Conventions`.
      image: the image that the labels were drawn on, or a folder of images named as the labels are.
    """

    pixel_sizes: PixelSizes = field(default_factory=PixelSizes)
    conventions: Mapping[str, Any] = field(default_factory=dict)
    kind: StatedKind = "auto"
    image: Path | None = None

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

    def scale_of(self, file: LabelFile, images: Iterable[Path]) -> Scale | None:
        """A table of scales may name the labels or their image."""
        others = (image_beside(file), Path(image_name(file.name)), file.path, *images)
        return self.pixel_sizes.scale_of(file.name, list(filter(None, others)))

    @functools.cached_property
    def _images(self) -> dict[str, Sample]:
        return {comparable(sample.name): sample for sample in find_samples(filter(None, [self.image]))}
