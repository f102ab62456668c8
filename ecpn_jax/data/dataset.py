"""From a config's sources to checked, split and cached data."""

import contextlib
import math
import statistics
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple, cast

from ecpn_jax.config import require
from ecpn_jax.data import sampling
from ecpn_jax.data.cache import CachedField
from ecpn_jax.data.fields import Field, split_fields
from ecpn_jax.data.filling import cache_all
from ecpn_jax.data.folders import folder_fields
from ecpn_jax.data.settings import DataConfig
from ecpn_jax.data.simulated import SIMULATED, simulated_field
from ecpn_jax.errors import refuse
from ecpn_jax.models import ModelConfig
from ecpn_jax.results.notes import note
from ecpn_jax.truth import LabelKind

_SIMULATED_VALIDATION_FIELDS = 12


class Split(NamedTuple):
    """One source's fields. An endless source has none for training."""

    source: str
    training: list[Field]
    validation: list[Field]
    problems: list[str]


class Dataset(NamedTuple):
    """Data that is ready to train on.

    Attributes:
      patches: how many make an epoch; None for endless data.
      zoom: the typical factor by which the model sees its fields scaled.
      label_kinds: for each source, what the label file of each of its fields was read as.
    """

    windows: sampling.Windows
    patches: int | None
    zoom: float
    label_kinds: list[dict[str, LabelKind]]


def split_sources(config: DataConfig) -> list[Split]:
    require(bool(config.sources), "there is nothing to train on; pass --data DIR or --data simulated")
    count = len(config.sources)
    require(
        len(config.shares or config.sources) == count, f"data.shares must have {count} values, one a source"
    )
    return [_split(source, config) for source in config.sources]


def prepare(
    splits: list[Split],
    cache: Path,
    config: DataConfig,
    model: ModelConfig,
    *,
    seed: int,
    progress: Callable[[Iterable, int], Iterable] = lambda items, _: items,
) -> Dataset:
    """Read every field, and name all that are bad before any is trained on."""
    fields = [field for split in splits for field in (*split.training, *split.validation)]
    with contextlib.closing(cache_all(fields, cache, config, model)) as coming:
        attempts = list(progress(coming, len(fields)))
    unreadable = [result for result in attempts if isinstance(result, str)]
    refuse([problem for split in splits for problem in split.problems] + unreadable)

    ready = dict(zip(fields, cast(list[CachedField], attempts), strict=True))
    _require_outlines(splits, ready)
    pools = [[ready[field] for field in split.training] for split in splits]
    kinds = [
        {field.name: kind for field in (*split.training, *split.validation) if (kind := ready[field].kind)}
        for split in splits
    ]
    everything = [field for pool in pools for field in pool]
    patches = sum(len(sampling.grid_corners(field.shape, config.patch_px)) for field in everything)
    if config.sampling == "grid":
        require(all(pools), "data.sampling = 'grid' needs data.simulated_fields with simulated data")
        zoom = statistics.median(field.zoom for field in everything)
        return Dataset(sampling.grid_sampler(everything, config, seed), patches, zoom, kinds)
    zooms = [field.zoom * min(config.grain_sizes_px[1] / field.grain_size_px, 1) for field in everything]
    windows = sampling.mixed_sampler(pools, config, model, seed)
    return Dataset(windows, None if windows.endless else patches, statistics.median(zooms or [1.0]), kinds)


def _require_outlines(splits: list[Split], ready: Mapping[Field, CachedField]) -> None:
    """A field without grains teaches what is none, but a source of nothing else is a mistake."""
    cause = "no grain outline: within the sample, every pixel is 0, or all have one value"
    for split in (split for split in splits if split.source != SIMULATED):
        require(
            any(ready[field].has_outlines for field in split.training),
            f"{split.source}: the labels to train on hold {cause}",
        )
        if bare := [f.name for f in (*split.training, *split.validation) if not ready[f].has_outlines]:
            note(Path(split.source), f"the labels of {', '.join(bare)} hold {cause}")


def _split(source: str, config: DataConfig) -> Split:
    if source == SIMULATED:
        counts = (
            config.simulated_fields or 0,
            math.ceil(config.validation_share) * _SIMULATED_VALIDATION_FIELDS,
        )
        training, validation = (
            [simulated_field((series, n), 2 * config.patch_px, config.rocks) for n in range(count)]
            for series, count in enumerate(counts, 1)
        )
        return Split(source, training, validation, [])
    folder = Path(source)
    require(folder.is_dir(), f"{source}: no such folder")
    if (folder / "dataset_info.json").exists():
        from ecpn_jax.data.tfds import tfds_fields

        return Split(source, *split_fields(tfds_fields(folder), config), [])
    fields, problems = folder_fields(folder, config.labels)
    require(bool(fields or problems), f"{source}: holds no labelled samples")
    return Split(source, *split_fields(fields, config), problems)
