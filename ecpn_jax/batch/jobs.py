"""One sample's turn in a batch, and whether it is needed."""

import dataclasses
import functools
import hashlib
import json
import math
from dataclasses import dataclass
from pathlib import Path

from ecpn_jax import __version__
from ecpn_jax.grains.conventions import Conventions
from ecpn_jax.io.files import remembered_checksum
from ecpn_jax.io.georeference import sidecars
from ecpn_jax.results.moving import point_at
from ecpn_jax.results.output import sample_folder
from ecpn_jax.results.records import Record, put_in_group, read_record
from ecpn_jax.results.starts import answers
from ecpn_jax.results.writing import is_complete
from ecpn_jax.samples.sample import Sample
from ecpn_jax.scale import Clue, Scale
from ecpn_jax.segmenters.method import Method


def planned_size_mm(scale: Scale | Clue | None) -> float | None:
    """Any size stands in for one that is yet to be found."""
    return 1.0 if isinstance(scale, Clue) else scale.pixel_size_mm if scale else None


@dataclass(frozen=True, eq=False)
class Job:
    """Everything that decides a sample's results. `sample.problem` says if it cannot be done.

    Attributes:
      sample: under the name of its folder.
      sample_name: its own, if that is another.
      given_scale: the sample's, if it was typed or tabled.
    """

    out: Path
    sample: Sample
    method: Method
    conventions: Conventions
    sample_name: str | None = None
    given_scale: Scale | Clue | None = None

    @property
    def folder(self) -> Path:
        return sample_folder(self.out, self.sample.name)

    @property
    def pixels(self) -> int:
        """Over all its frames."""
        return sum(math.prod(frame.part.shape) for frame in self.sample.frames)

    @functools.cached_property
    def fingerprint(self) -> str:
        """Of contents and not of paths or dates, so that a copied or moved batch is still up to date."""
        sample = self.sample
        pixel_size_mm = planned_size_mm(sample.scale)
        shared = [path for path in (self.method.weights_file(), sample.mask) if isinstance(path, Path)]
        shared += sidecars(sample.frames[0].path)
        files = dict.fromkeys(frame.path.resolve() for frame in sample.frames)
        # The frames of a linked OME-TIFF all name its first file.
        others = sorted(digest for path, digest in sample.checksums.items() if path not in files)
        inputs = [
            __version__,
            [*(sample.checksums[path] for path in files), *others, *map(remembered_checksum, shared)],
            [(frame.part, frame.role) for frame in sample.frames],
            [
                pixel_size_mm,
                sample.align,
                sample.scale if isinstance(sample.scale, Clue) else sample.scale and sample.scale.quadrat,
            ],
            self.method.describe(pixel_size_mm),
            dataclasses.asdict(self.conventions),
        ]
        return hashlib.sha256(json.dumps(inputs, sort_keys=True, default=str).encode()).hexdigest()

    def point_at_files(self, record: Record) -> Record:
        moved = point_at(record, self.sample.checksums, self.sample_name or self.sample.name)
        return put_in_group(moved, self.sample.group)

    def is_up_to_date(self) -> bool:
        """Whether the folder is complete, made from this input and these settings, and not edited since."""
        record = read_record(self.folder)
        return record is not None and answers(record, self.fingerprint) and is_complete(record)
