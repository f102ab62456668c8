"""What a batch will do with each sample. Planning writes nothing."""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ecpn_jax.batch.folders import places_in_output
from ecpn_jax.batch.given_masks import with_masks
from ecpn_jax.batch.jobs import Job
from ecpn_jax.config import require
from ecpn_jax.errors import EcpnError
from ecpn_jax.grains import Conventions
from ecpn_jax.results.decisions import read_decisions
from ecpn_jax.results.places import Place
from ecpn_jax.roles import Angles
from ecpn_jax.samples.finding import survey
from ecpn_jax.samples.reading import scale_in_metadata
from ecpn_jax.samples.sample import Sample
from ecpn_jax.samples.scales import PixelSizes
from ecpn_jax.samples.walking import mask_files
from ecpn_jax.scale import Scale
from ecpn_jax.segmenters.method import Method


@dataclass(frozen=True)
class Options:
    """The options of `ecpn segment`.

    Attributes:
      pixel_size: such as "0.39mm", or a table with a size for each sample.
      mask: one image for all samples, or a folder of images named after the samples that need one.
      angles, separate: overrule how files are grouped; see `survey`.
      align: False takes frames as they lie.
      maps: also write the max image and the extinction maps.
      shard: (I, N) takes every Nth sample from the Ith, counted from 1.
    """

    method: Method = field(default_factory=Method)
    conventions: Conventions = field(default_factory=Conventions)
    pixel_size: str | Path | None = None
    mask: Path | None = None
    angles: Angles | None = None
    separate: bool = False
    align: bool = True
    maps: bool = False
    shard: tuple[int, int] = (1, 1)

    def __post_init__(self) -> None:
        index, count = self.shard
        require(1 <= index <= count, f"--shard {index}/{count}: shards count from 1/N to N/N")


class Plan(NamedTuple):
    """The jobs of this shard.

    Attributes:
      passed_over: each file or folder that is in no sample, with the reason.
      samples: those of all shards, under their own names.
    """

    out: Path
    options: Options
    jobs: list[Job]
    passed_over: dict[Path, str]
    samples: list[Sample]


def plan_batch(paths: Iterable[Path | str], out: Path | str, options: Options | None = None) -> Plan:
    """Group the files into samples, and find each one's folder, scale and mask."""
    out, options = Path(out), options or Options()
    sizes = PixelSizes.parse(options.pixel_size)
    masks = mask_files(options.mask) if options.mask else []
    samples, passed_over = survey(
        paths,
        angles_deg=options.angles,
        separate=options.separate,
        align=options.align,
        leave_out=filter(None, [*masks, sizes.table]),
    )
    row_uses = Counter(sizes.row_of(sample.name, sample.files) for sample in samples if sizes.table)
    options.method.weights_file()  # refuses weights that are not there

    def job_of(sample: Sample, place: Place) -> Job:
        name = place.name
        try:
            scale = _scale_of(sample, sizes, row_uses)
            reviewed = place.record and read_decisions(place.record.folder).scale
            # These refuse millimetres without a scale.
            options.conventions.cutoff((reviewed or scale).pixel_size_mm)
            options.method.describe(scale.pixel_size_mm)
            sample = dataclasses.replace(sample, name=name, scale=scale, align=options.align)
        except EcpnError as error:
            sample = dataclasses.replace(sample, name=name, problem=str(error))
        given = sample.scale if options.pixel_size is not None else None
        return Job(out, sample, options.method, options.conventions, given_scale=given)

    places = places_in_output(samples, out)
    masked = with_masks(samples, [place.record for place in places], options.mask, masks)
    used = {sample.mask for sample in masked if isinstance(sample.mask, Path)}
    passed_over |= {path: "this mask fits no sample's name" for path in masks if path not in used}
    index, count = options.shard
    entries = zip(masked, places, strict=True)
    jobs = [job_of(*entry) for entry in itertools.islice(entries, index - 1, None, count)]
    return Plan(out, options, jobs, passed_over, samples)


def _scale_of(sample: Sample, sizes: PixelSizes, row_uses: dict[str | None, int]) -> Scale:
    if sample.problem:
        raise EcpnError(sample.problem)
    row = sizes.row_of(sample.name, sample.files) if row_uses else None
    if row is not None and row_uses[row] > 1:
        raise EcpnError(f"{sizes.table}: '{row}' fits {row_uses[row]} samples; give '{sample.name}' a row")
    return sizes.scale_of(sample.name, sample.files) or scale_in_metadata(sample)
