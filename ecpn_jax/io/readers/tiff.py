"""TIFF, and the formats of microscopes, slide scanners and maps that are built on it."""

import functools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tifffile import COMPRESSION, PHOTOMETRIC, TiffFile

from ecpn_jax.io.parts import Part
from ecpn_jax.io.pixels import ColourModel, Picture, to_picture, upright
from ecpn_jax.io.readers import tiff_copies, tiff_pages, tiff_scales, tiff_scenes
from ecpn_jax.io.readers.no_data import Coverage, has_sidecar, read_coverage
from ecpn_jax.io.readers.ome import Ome
from ecpn_jax.io.readers.photos import camera_tags_of
from ecpn_jax.io.readers.reader import PixelSize, Reader
from ecpn_jax.io.readers.tiff_frames import has_alpha
from ecpn_jax.io.readers.tiff_pages import frame_shape, orientation, read_page

_PREVIEW_OVERSAMPLING = 3


class TiffReader(Reader):
    def __init__(self, path: Path) -> None:
        self.path, self.file = path, TiffFile(path)
        self._ome = Ome(self.file)
        if name := self._ome.kept_in():
            self.file.close()
            self._open_with_metadata_from(path.parent / name)

    def parts(self, expected: int | None) -> list[Part]:
        self._require_whole()
        return tiff_scenes.list_parts(self.file, self._series, self._ome, expected)

    def pictures(self, parts: Sequence[Part]) -> Iterator[Picture]:
        @functools.lru_cache(maxsize=1)  # many frames may be channels of one page
        def read_checked(series: int, index: int) -> np.ndarray:
            values = read_page(self._series[series], index)
            tiff_pages.require_undamaged(self._series[series], index)
            return values

        self._require_whole()
        for part in parts:
            stored = _joined([read_checked(part.series, index) for index in part.pages], part)
            if part.channels is None:
                read_checked.cache_clear()
            picture = _interpret(stored, self._series[part.series].keyframe, self._on_sample(part))
            del stored
            yield picture

    def preview(self, part: Part, longest_px: int) -> np.ndarray:
        full = self._series[part.series]
        large_enough = [
            level for level in tiff_copies.sure_levels(full) if max(frame_shape(level)) >= longest_px
        ]
        level = min(large_enough, key=frame_shape, default=full)
        step = max(1, max(frame_shape(level)) // (_PREVIEW_OVERSAMPLING * longest_px))
        stored = _joined([read_page(level, index, step) for index in part.pages], part)
        return _interpret(stored, level.keyframe, None, orientation(full.keyframe)).rgb

    def stored(self) -> np.ndarray:
        series = self._series[self._largest]
        if (count := series.size // series.keyframe.size) > 1:
            raise ValueError(f"it holds {count} images where one is needed")
        values = upright(read_page(series, 0), self.orientation())
        return values[..., 0] if values.shape[2] == 1 else values

    def valid(self) -> np.ndarray | None:
        series = self._series[self._largest]
        coverage = self._coverage(Part(frame_shape(series), series=self._largest))
        return coverage.valid if coverage else None

    def orientation(self) -> int:
        return orientation(self._series[self._largest].keyframe)

    def pixel_size(self, part: Part | None) -> PixelSize | None:
        index = part.series if part else self._largest
        return tiff_scales.pixel_size(self.file, self._series[index].keyframe, self._ome, index)

    def camera_tags(self) -> dict[int, Any]:
        from PIL.TiffImagePlugin import TiffImageFile

        with TiffImageFile(self.path) as image:
            return camera_tags_of(image)

    def linked_files(self) -> tuple[Path, ...]:
        return self._ome.files(self.path)

    @functools.cached_property
    def _largest(self) -> int:
        """The first series may be a thumbnail or the slide's label."""
        return tiff_scenes.largest_of(self._series)

    @functools.cached_property
    def _series(self) -> list[Any]:
        return tiff_copies.every_series(self.file)

    def _open_with_metadata_from(self, source: Path) -> None:
        _require_present([source])
        if source.suffix.lower() in (".ome", ".xml"):
            self.file = TiffFile(self.path, omexml=source.read_text("utf-8"))
        else:
            self.path, self.file = source, TiffFile(source)
        self._ome = Ome(self.file)

    def _require_whole(self) -> None:
        _require_present(self.linked_files())
        tiff_pages.require_whole(self.file, self._series)

    def _coverage(self, part: Part) -> Coverage | None:
        series = self._series[part.series]
        layout = series.keyframe
        has_mask = any(other.keyframe.is_mask for other in self._series)
        if not ("GDAL_NODATA" in layout.tags or has_mask or has_sidecar(self.path)):
            return None
        first, last = part.channels or (0, 3)
        page = layout.index if series.is_truncated else series[part.pages[0]].index
        return read_coverage(self.path, orientation(layout), page=page, bands=range(first + 1, last + 1))

    def _on_sample(self, part: Part) -> np.ndarray | None:
        if rows := tiff_scales.rows_above_data_bar(self.file, self._series[part.series].keyframe):
            return np.arange(part.shape[0])[:, None] < np.full(part.shape[1], rows)
        return coverage.for_a_photo() if (coverage := self._coverage(part)) else None


def _require_present(files: Sequence[Path]) -> None:
    if missing := [file.name for file in files if not file.is_file()]:
        raise ValueError(f"it is linked to {', '.join(missing)}, which must lie beside it")


def _joined(pages: list[np.ndarray], part: Part) -> np.ndarray:
    stored = pages[0] if len(pages) == 1 else np.concatenate(pages, axis=2)
    return stored if part.channels is None else stored[..., slice(*part.channels)]


def _interpret(stored: np.ndarray, page: Any, valid: np.ndarray | None, turn: int | None = None) -> Picture:
    stored = upright(stored, turn or orientation(page))
    if page.photometric == PHOTOMETRIC.PALETTE:
        palette = to_picture(page.colormap.T[np.newaxis], bits=16 if page.colormap.max() > 255 else 8).rgb[0]
        return to_picture(palette[stored[..., 0].astype(np.uint16)], valid=valid)
    model = _colour_model(page)
    if stored.shape[2] > 3 and not (has_alpha(page) or _is_unmarked_alpha(stored[..., 3], page)):
        stored = stored[..., : 4 if model == "CMYK" else 3]
    is_packed = page.bitspersample not in (8, 16, 32, 64)
    return to_picture(stored, model=model, bits=page.bitspersample if is_packed else None, valid=valid)


def _colour_model(page: Any) -> ColourModel:
    models: dict[int, ColourModel] = {
        PHOTOMETRIC.MINISBLACK: "RGB",
        PHOTOMETRIC.RGB: "RGB",
        PHOTOMETRIC.MINISWHITE: "inverted",
        PHOTOMETRIC.SEPARATED: "CMYK",
        PHOTOMETRIC.YCBCR: "RGB" if page.compression in (COMPRESSION.JPEG, COMPRESSION.OJPEG) else "YCbCr",
    }
    if page.photometric not in models:
        raise ValueError(f"its colours are {PHOTOMETRIC(page.photometric).name}; save it as RGB")
    return models[page.photometric]


def _is_unmarked_alpha(band: np.ndarray, page: Any) -> bool:
    """A fourth grey band that is only on or off. Any other is near infrared, and is not used."""
    if page.photometric != PHOTOMETRIC.MINISBLACK:
        return False
    peak = band.max()
    return bool(peak > 0 and np.count_nonzero(band) == np.count_nonzero(band == peak))
