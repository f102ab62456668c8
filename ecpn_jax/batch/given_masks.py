"""Which sample each of the masks given with `--mask` is for."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ecpn_jax.config import require
from ecpn_jax.io.paths import comparable
from ecpn_jax.results.records import Record
from ecpn_jax.samples.sample import Sample
from ecpn_jax.samples.walking import image_name


def with_masks(
    samples: Sequence[Sample], records: Sequence[Record | None], given: Path | None, files: Sequence[Path]
) -> list[Sample]:
    """In a folder of `files`, a mask has its sample's name, or else one that the sample's results had."""
    if given is None or not given.is_dir():
        return [replace(sample, mask=given) for sample in samples]
    by_name = {comparable(image_name(path.stem)): path for path in files}

    def named(*names: str) -> Path | None:
        return next(filter(None, (by_name.get(comparable(name)) for name in names)), None)

    masks = [named(sample.name, sample.location.name) for sample in samples]
    taken, masked = set(masks), []
    for sample, own, record in zip(samples, masks, records, strict=True):
        former = named(record.own_name, *record.former_names) if record else None
        mask, notes = own or (None if former in taken else former), sample.notes
        if record and former and former != mask and record.own_name != sample.name:
            notes += (f"{former.name} has this sample's earlier name, but is no longer its mask",)
        masked.append(replace(sample, mask=mask, notes=notes))
    require(
        any(sample.mask for sample in masked),
        f"{given}: no mask there is named after a sample, such as {samples[0].name}.png",
    )
    return masked
