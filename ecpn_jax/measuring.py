"""Tables and a report from labels that exist already: corrections, and other tools' masks."""

import contextlib
import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from ecpn_jax.config import updated
from ecpn_jax.errors import EcpnError
from ecpn_jax.grains import Conventions
from ecpn_jax.io.calibration import read_epsg, read_scale, read_world_transform
from ecpn_jax.io.images import read_image
from ecpn_jax.io.label_files import LabelFile, image_beside
from ecpn_jax.io.masks import Kind, read_labels
from ecpn_jax.io.records import Record, checksum, read_record
from ecpn_jax.io.samples import Sample, find_samples
from ecpn_jax.io.scales import PixelSizes, Scale
from ecpn_jax.io.sheets import comparable
from ecpn_jax.io.walking import image_name
from ecpn_jax.report.pictures import find_previews
from ecpn_jax.results import forget_failures, join_results, note_failure, open_output
from ecpn_jax.results.folder import Layers, is_complete, pictured, read_confidence, read_mask, write_folder
from ecpn_jax.results.output import sample_folder

_NOT_FROM_A_RUN = "measured"


@dataclass(frozen=True)
class Options:
    """When results are corrected or measured again, what is not given here stays as it was.

    Attributes:
      conventions: fields of `Conventions`.
      image: the image that the labels were drawn on, or a folder of images named as the labels are.
    """

    pixel_sizes: PixelSizes = field(default_factory=PixelSizes)
    conventions: Mapping[str, Any] = field(default_factory=dict)
    kind: Kind = "auto"
    image: Path | None = None

    @functools.cached_property
    def images_by_name(self) -> dict[str, Sample]:
        return {
            comparable(sample.name): sample for sample in find_samples([self.image] if self.image else [])
        }


def measure_files(files: Sequence[LabelFile], out: Path, options: Options) -> Iterator[Record | EcpnError]:
    """Each file's results, or why it failed. The summary and report are written after the last."""
    updated(Conventions(), options.conventions)
    open_output(out)
    for file in files:
        try:
            yield _measure(file, sample_folder(out, file.name), options, alone=len(files) == 1)
        except (EcpnError, OSError, MemoryError) as error:
            message = str(error) if str(file.path) in str(error) else f"{file.path}: {error}"
            note_failure(out, file.name, message)
            yield EcpnError(message)
    forget_failures(out, keep={file.name for file in files})
    join_results(out)


def output_around(files: Sequence[LabelFile]) -> Path:
    """The output folder that holds all of these, to measure them in place."""
    folders = {(path if path.is_dir() else path.parent).resolve() for _, path in files}
    if len({folder.parent for folder in folders}) != 1 or not all(map(read_record, folders)):
        raise EcpnError("say where to write the results, as in -o out")
    out = folders.pop().parent
    return out.relative_to(Path.cwd()) if out.is_relative_to(Path.cwd()) else out


def _measure(file: LabelFile, folder: Path, options: Options, *, alone: bool) -> Record:
    earlier, path = _earlier_results(file, folder)
    sample = None if earlier and earlier.frames else _given_image(file, options, alone=alone)
    scale = _given_scale(
        file, options, [*(earlier.sources if earlier else ()), *(sample.files if sample else ())]
    )
    if earlier is None:
        draft, layers = _afresh(file, folder, sample, scale, options.kind)
        return write_folder(draft, layers, updated(Conventions(), options.conventions), drawn_in=path)

    conventions = updated(Conventions(**earlier.conventions), options.conventions)
    draft = replace(_rescaled(earlier, scale), corrected=earlier.corrected or not earlier.accounts_for(path))
    terms = (folder.resolve(), draft.pixel_size_mm, asdict(conventions))
    if (
        sample
        or not earlier.fingerprint
        or terms != (earlier.folder, earlier.pixel_size_mm, earlier.conventions)
    ):
        draft = replace(draft, folder=folder, fingerprint=_NOT_FROM_A_RUN)
    elif earlier.accounts_for(path) and is_complete(earlier):
        return earlier
    if sample:
        scale = Scale(draft.pixel_size_mm, draft.scale_source) if draft.pixel_size_mm else None
        draft, layers = _on_image(path, draft, sample, scale, options.kind)
    else:
        layers = _with_earlier_layers(path, earlier, options.kind)
    return write_folder(draft, layers, conventions, drawn_in=path)


def _earlier_results(file: LabelFile, folder: Path) -> tuple[Record | None, Path]:
    """The results that these labels correct or repeat, and the file that has the latest labels."""
    if around := read_record(file.path if file.path.is_dir() else file.path.parent):
        in_place = around.folder == folder.resolve()
        stands_for_sample = file.path.is_dir() or (in_place and around.accounts_for(file.path))
        return around, around.labels_path() if stands_for_sample else file.path
    earlier = read_record(folder)
    if earlier and earlier.sources.get(file.path.resolve()) == checksum(file.path):
        correction = earlier.correction()
        return (earlier, correction) if correction else (None, file.path)
    return earlier if earlier and "method" in earlier.settings else None, file.path


def _given_image(file: LabelFile, options: Options, *, alone: bool) -> Sample | None:
    if options.image is None:
        return None
    samples = options.images_by_name
    for name in map(comparable, (file.name, image_name(file.name))):
        if name in samples:
            return samples[name]
    if alone and len(samples) == 1:
        return next(iter(samples.values()))
    raise EcpnError(f"{file.path}: {options.image} has no image named '{image_name(file.name)}'")


def _given_scale(file: LabelFile, options: Options, images: Iterable[Path]) -> Scale | None:
    """A table of scales may name the labels or their image."""
    others = (image_beside(file), Path(image_name(file.name)), file.path, *images)
    return options.pixel_sizes.scale_of(file.name, list(filter(None, others)))


def _rescaled(record: Record, scale: Scale | None) -> Record:
    if scale is None:
        return record
    return replace(record, pixel_size_mm=scale.pixel_size_mm, scale_source=scale.source)


def _with_earlier_layers(path: Path, earlier: Record, kind: Kind) -> Layers:
    """The folder has all that is needed, so the images themselves may be long gone."""
    previews = find_previews(earlier.folder) if earlier.frames else []
    return Layers(
        read_labels(path, kind=kind, shape=earlier.shape, world_transform=earlier.world_transform),
        mask=read_mask(earlier.folder),
        confidence=read_confidence(earlier.folder),
        frames=[read_image(picture)[0] for picture, _ in previews[:1]],
    )


def _afresh(
    file: LabelFile, folder: Path, sample: Sample | None, scale: Scale | None, kind: Kind
) -> tuple[Record, Layers]:
    draft = Record(
        folder, (0, 0), sources={file.path.resolve(): checksum(file.path)}, fingerprint=_NOT_FROM_A_RUN
    )
    is_tiff = file.path.suffix.lower() in (".tif", ".tiff")
    if is_tiff and scale is None and (own := read_scale(file.path)).pixel_size_mm:
        scale = own
    if sample:
        return _on_image(file.path, draft, sample, scale, kind)
    if beside := image_beside(file):
        with contextlib.suppress(EcpnError):  # nobody asked for this image, so it need not fit
            return _on_image(file.path, draft, find_samples([beside])[0], scale, kind)
    labels = read_labels(file.path, kind=kind)
    if is_tiff:
        draft = replace(draft, world_transform=read_world_transform(file.path), epsg=read_epsg(file.path))
    return _rescaled(replace(draft, shape=labels.shape), scale), Layers(labels)


def _on_image(
    path: Path, draft: Record, sample: Sample, scale: Scale | None, kind: Kind
) -> tuple[Record, Layers]:
    from ecpn_jax.reading import read_sample

    reading = read_sample(sample, scale=scale)
    stack = reading.stack
    labels = read_labels(path, kind=kind, shape=stack.shape, world_transform=reading.world_transform)
    sources = draft.sources | {file.resolve(): checksum(file) for file in sample.files}
    draft = replace(draft, frames=sample.frames, sources=sources, **reading.geometry())
    return draft, Layers(labels, stack.mask, frames=pictured(stack))
