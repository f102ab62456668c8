"""What a batch will do with each sample. Planning writes nothing."""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ecpn_jax.batch.folders import named_for_output
from ecpn_jax.batch.series import refuse_unnamed_frames
from ecpn_jax.config import require
from ecpn_jax.errors import EcpnError
from ecpn_jax.grains import Conventions
from ecpn_jax.io.samples import Sample, find_samples
from ecpn_jax.io.scales import PixelSizes, Scale
from ecpn_jax.io.sheets import comparable
from ecpn_jax.io.walking import image_name, mask_files
from ecpn_jax.pipeline import Angles, Method
from ecpn_jax.reading import scale_in_metadata
from ecpn_jax.results import Job


@dataclass(frozen=True)
class Options:
    """The options of `ecpn segment`.

    Attributes:
      pixel_size: such as "0.39mm", or a table with a size for each sample.
      mask: one image for all samples, or a folder of images named after the samples that need one.
      angles, separate: settle what numbered files are; see `find_samples`.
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


class Task(NamedTuple):
    """One sample's part in a plan. `problem` says why it cannot be done, if that shows already."""

    job: Job
    scale: Scale = Scale()
    mask: Path | None = None
    problem: str | None = None


class Plan(NamedTuple):
    out: Path
    options: Options
    tasks: list[Task]


def plan_batch(paths: Iterable[Path | str], out: Path | str, options: Options | None = None) -> Plan:
    """Group the files into samples, and find each one's folder, scale and mask."""
    out, options = Path(out), options or Options()
    sizes = PixelSizes.parse(options.pixel_size)
    masks = mask_files(options.mask) if options.mask else []
    samples = find_samples(paths, angles_deg=options.angles, separate=options.separate, leave_out=masks)
    if not options.separate:
        refuse_unnamed_frames(samples)
    row_uses = Counter(sizes.row_of(sample.name, sample.files) for sample in samples if sizes.table)
    weights = options.method.weights_file()

    def task_of(sample: Sample, name: str, mask: Path | None) -> Task:
        inputs = tuple(path for path in (weights, mask) if path)
        job = Job(out, dataclasses.replace(sample, name=name), {}, options.conventions, inputs)
        try:
            scale = _scale_of(sample, sizes, row_uses)
            options.conventions.cutoff(scale.pixel_size_mm)  # refuses millimetres without a scale
            return Task(dataclasses.replace(job, settings=_settings(options, scale)), scale, mask)
        except EcpnError as error:
            return Task(job, problem=str(error))

    index, count = options.shard
    entries = zip(
        samples, named_for_output(samples, out), _masks_of(samples, options.mask, masks), strict=True
    )
    return Plan(
        out, options, [task_of(*entry) for entry in itertools.islice(entries, index - 1, None, count)]
    )


def _scale_of(sample: Sample, sizes: PixelSizes, row_uses: dict[str | None, int]) -> Scale:
    if sample.problem:
        raise EcpnError(sample.problem)
    row = sizes.row_of(sample.name, sample.files) if row_uses else None
    if row is not None and row_uses[row] > 1:
        raise EcpnError(f"{sizes.table}: '{row}' fits {row_uses[row]} samples; give '{sample.name}' a row")
    return sizes.scale_of(sample.name, sample.files) or scale_in_metadata(sample)


def _settings(options: Options, scale: Scale) -> dict[str, Any]:
    """What the results depend on, besides files. Weights count by content, not by folder."""
    settings = {"method": options.method.name, **options.method.options(scale.pixel_size_mm)}
    if "weights" in settings:
        settings["weights"] = Path(str(settings["weights"])).name
    if scale.pixel_size_mm:
        settings["pixel_size_mm"] = scale.pixel_size_mm
    return settings if options.align else settings | {"align": False}


def _masks_of(samples: Sequence[Sample], given: Path | None, files: Sequence[Path]) -> list[Path | None]:
    if given is None or not given.is_dir():
        return [given] * len(samples)
    by_name = {comparable(image_name(path.stem)): path for path in files}
    masks = [
        by_name.get(comparable(sample.name)) or by_name.get(comparable(sample.location.name))
        for sample in samples
    ]
    require(any(masks), f"{given}: no mask there is named after a sample, such as {samples[0].name}.png")
    return masks
