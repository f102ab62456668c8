"""One sample's turn in a run: whether it is needed, and keeping what it found."""

import dataclasses
import functools
import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ecpn_jax import __version__
from ecpn_jax.errors import EcpnError
from ecpn_jax.grains import Conventions
from ecpn_jax.io.masks import read_labels
from ecpn_jax.io.records import Record, checksum, read_record
from ecpn_jax.io.samples import Sample
from ecpn_jax.results.folder import Layers, is_complete, pictured, read_confidence, write_folder
from ecpn_jax.results.output import sample_folder
from ecpn_jax.stack import Segmentation

if TYPE_CHECKING:  # `ecpn measure` starts sooner without the code that aligns frames
    from ecpn_jax.reading import Reading


@dataclass(frozen=True, eq=False)
class Job:
    """Everything that decides a sample's results.

    Attributes:
      out: the output folder, from `open_output`.
      settings: plain values that change the result: `method`, its options, the scale that was given.
        The report's methods section lists them.
      other_inputs: files besides the sample's whose content changes the result, such as a mask or weights.
    """

    out: Path
    sample: Sample
    settings: Mapping[str, Any] = field(default_factory=dict)
    conventions: Conventions = field(default_factory=Conventions)
    other_inputs: tuple[Path, ...] = ()

    @property
    def folder(self) -> Path:
        return sample_folder(self.out, self.sample.name)

    @functools.cached_property
    def sources(self) -> dict[Path, str]:
        return {path.resolve(): checksum(path) for path in self.sample.files}

    @functools.cached_property
    def fingerprint(self) -> str:
        """Of contents and not of paths or dates, so that a copied or moved batch is still up to date."""
        facts = [
            __version__,
            [*self.sources.values(), *map(_shared_checksum, self.other_inputs)],
            [(frame.part, frame.role) for frame in self.sample.frames],
            dict(self.settings),
            dataclasses.asdict(self.conventions),
        ]
        return hashlib.sha256(json.dumps(facts, sort_keys=True, default=str).encode()).hexdigest()


def is_up_to_date(job: Job) -> bool:
    """Whether the folder is complete, made from this input and these settings, and not edited since."""
    record = read_record(job.folder)
    return record is not None and record.fingerprint == job.fingerprint and is_complete(record)


def write_sample(job: Job, segmentation: Segmentation, reading: "Reading") -> Record:
    """Measure a sample and write its folder. Different samples may be written at the same time.

    Labels that a person has corrected stay, and are measured in place of `segmentation`'s. The record that
    is returned then says `corrected`.
    """
    stack = reading.stack
    draft = Record(
        job.folder,
        frames=job.sample.frames,
        sources=job.sources,
        settings=dict(job.settings),
        details={name: float(value) for name, value in segmentation.details.items()},
        fingerprint=job.fingerprint,
        **reading.geometry(),
    )
    layers = Layers(
        segmentation.labels, stack.mask, segmentation.confidence, segmentation.edges, pictured(stack)
    )
    earlier = read_record(job.folder)
    correction = earlier.correction() if earlier else None
    if earlier and correction:
        if earlier.shape != draft.shape or _grid_checksum(earlier) not in (None, _grid_checksum(draft)):
            raise EcpnError(
                f"{job.folder}: holds corrections made on another image; move it away to segment this one"
            )
        draft = dataclasses.replace(draft, corrected=True, settings=earlier.settings, details=earlier.details)
        layers = layers._replace(labels=read_labels(correction), confidence=read_confidence(job.folder))
    return write_folder(draft, layers, job.conventions, drawn_in=correction)


def _grid_checksum(record: Record) -> str | None:
    return record.sources[record.frames[0].path.resolve()] if record.frames else None


def _shared_checksum(path: Path) -> str:
    """Every job of a batch names the same weights, which are read once."""
    status = path.stat()
    return _checksum_as_of(path.resolve(), status.st_size, status.st_ctime_ns)


@functools.lru_cache(maxsize=8)
def _checksum_as_of(path: Path, *_: int) -> str:
    return checksum(path)
