"""What a batch will do with each sample. Planning writes nothing."""

import dataclasses
import itertools
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ecpn_jax.batch.folders import places_in_output
from ecpn_jax.batch.given_masks import with_masks
from ecpn_jax.batch.jobs import Job, planned_size_mm
from ecpn_jax.config import require
from ecpn_jax.errors import EcpnError
from ecpn_jax.grains import Conventions
from ecpn_jax.io.georeference import read_grid
from ecpn_jax.io.grids import Grid
from ecpn_jax.layout import GROUPINGS
from ecpn_jax.report.comparisons import Counts, read_counts
from ecpn_jax.report.joining import refuse_own_table
from ecpn_jax.results.analysing import require_fitting_cell
from ecpn_jax.results.decisions import read_decisions
from ecpn_jax.results.notes import note
from ecpn_jax.results.places import Place
from ecpn_jax.roles import Angles
from ecpn_jax.samples.finding import survey
from ecpn_jax.samples.groupings import Groupings
from ecpn_jax.samples.sample import Sample
from ecpn_jax.samples.scales import PixelSizes
from ecpn_jax.samples.sites import group_to_record
from ecpn_jax.samples.stated_scales import stated_scale
from ecpn_jax.samples.walking import mask_files
from ecpn_jax.scale import Clue, Scale
from ecpn_jax.segmenters.method import Method


@dataclass(frozen=True)
class Options:
    """The options of `ecpn segment`.

    Attributes:
      pixel_size: such as "0.39mm" or "ruler:1cm", or a table with one for each sample.
      mask: one image for all samples, or a folder of images named after the samples that need one.
      angles, separate: overrule how files are grouped; see `survey`.
      align: False takes frames as they lie.
      maps: also write the max image and the extinction maps.
      shard: (I, N) takes every Nth sample from the Ith, counted from 1.
      compare: a table of field counts or sieve results.
      workers: how many samples ECPN works on at once, each in a process. None suits the machine.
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
    compare: Path | str | None = None
    workers: int | None = None

    def __post_init__(self) -> None:
        index, count = self.shard
        require(1 <= index <= count, f"--shard {index}/{count}: shards count from 1/N to N/N")
        require(self.workers is None or self.workers >= 1, f"--workers must be 1 or more, not {self.workers}")


class Plan(NamedTuple):
    """The jobs of this shard.

    Attributes:
      passed_over: each file or folder that is in no sample, with the reason.
      samples: those of all shards, under their own names.
      groupings: how the files were grouped, to save for the next run.
    """

    out: Path
    options: Options
    jobs: list[Job]
    passed_over: dict[Path, str]
    samples: list[Sample]
    groupings: Groupings
    counts: Counts | None = None


def plan_batch(paths: Iterable[Path | str], out: Path | str, options: Options | None = None) -> Plan:
    """Group the files into samples, and find each one's folder, scale and mask."""
    out, options = Path(out), options or Options()
    sizes = PixelSizes.parse(options.pixel_size)
    compare = None if options.compare is None else Path(options.compare)
    refuse_own_table(out, sizes.table, compare)
    counts = read_counts(compare)
    masks = mask_files(options.mask) if options.mask else []
    groupings = Groupings(out / GROUPINGS)
    samples, passed_over = survey(
        paths,
        angles_deg=options.angles,
        separate=options.separate,
        align=options.align,
        leave_out=filter(None, [*masks, sizes.table, compare]),
        earlier=groupings,
    )
    sizes = sizes.among(samples)
    if sizes.table and (unused := sizes.unused_rows((each.name, each.files, ()) for each in samples)):
        note(sizes.table, unused)
    options.method.weights_file()  # refuses weights that are not there

    def job_of(sample: Sample, place: Place) -> Job:
        name, given = place.name, None
        try:
            require(not sample.problem, str(sample.problem))
            sample = dataclasses.replace(sample, scale=sizes.scale_of(sample.name, sample.files))
            scale, earlier_group = stated_scale(sample), place.record.group if place.record else None
            group = group_to_record(sample, sizes.group_of(sample.name, sample.files))
            given = sample.scale and scale
            reviewed = place.record and read_decisions(place.record.folder).scale
            # These refuse millimetres without a scale.
            options.conventions.cutoff(planned_size_mm(reviewed or scale))
            options.method.describe(planned_size_mm(scale))
            if options.conventions.cell_mm and isinstance(known := reviewed or scale, Scale):
                require_fitting_cell(_grid_of(sample), known.pixel_size_mm, options.conventions)
            sample = dataclasses.replace(
                sample,
                name=name,
                scale=scale,
                group=group if sizes.has_groups else earlier_group or group,
                notes=sample.notes + _notes_on(scale, sample),
                align=options.align,
            )
        except EcpnError as error:
            sample = dataclasses.replace(sample, name=name, problem=str(error))
        return Job(out, sample, options.method, options.conventions, given_scale=given)

    places = places_in_output(samples, out)
    masked = with_masks(samples, [place.record for place in places], options.mask, masks)
    used = {sample.mask for sample in masked if isinstance(sample.mask, Path)}
    passed_over |= {path: "this mask fits no sample's name" for path in masks if path not in used}
    index, count = options.shard
    entries = zip(masked, places, strict=True)
    jobs = [job_of(*entry) for entry in itertools.islice(entries, index - 1, None, count)]
    return Plan(out, options, jobs, passed_over, samples, groupings, counts)


def _grid_of(sample: Sample) -> Grid:
    return read_grid(sample.frames[0].path, sample.frames[0].part.shape)[0]


def _notes_on(scale: Scale | Clue, sample: Sample) -> tuple[str, ...]:
    """Where both readings of a quadrat's corners fit, only the user can tell."""
    is_doubtful = isinstance(scale, Scale) and scale.quadrat and scale == sample.scale
    if is_doubtful and _grid_of(sample).orientation != 1:
        return ("the corners are taken on the upright photo, which ImageJ does not show; check the overlay",)
    return ()
