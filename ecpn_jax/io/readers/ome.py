"""What an OME-TIFF's XML says: its images, their channels and scales, and the files that hold them."""

from pathlib import Path
from xml.etree import ElementTree

from tifffile import TiffFile

from ecpn_jax.io.lengths import unit_mm
from ecpn_jax.io.readers.reader import PixelSize


class Ome:
    """The metadata of a TIFF, which is empty unless that is an OME-TIFF."""

    def __init__(self, tiff: TiffFile) -> None:
        self._root = ElementTree.fromstring(tiff.ome_metadata or "<OME/>")
        # As tifffile numbers its series.
        self._pixels = self._root.findall("{*}Image/{*}Pixels/{*}TiffData/..")

    def kept_in(self) -> str | None:
        """The file that holds the metadata, if this one holds only pixels."""
        link = self._root.find("{*}BinaryOnly")
        return None if link is None else link.get("MetadataFile")

    def files(self, path: Path) -> tuple[Path, ...]:
        """Those that hold the pixels, in order. The file at `path` may have been renamed."""
        links = self._root.findall(".//{*}TiffData/{*}UUID")
        files = dict.fromkeys(
            path if link.text == self._root.get("UUID") else path.parent / link.get("FileName", path.name)
            for link in links
        )
        return tuple(files) if len(files) > 1 else (path,)

    def channel_names(self, series: int) -> list[str]:
        channels = self._pixels[series].findall("{*}Channel") if series < len(self._pixels) else []
        return [channel.get("Name", "") for channel in channels]

    def pixel_size(self, series: int) -> PixelSize | None:
        stated = self._pixels[series].attrib if series < len(self._pixels) else {}
        sizes_mm = [
            float(stated[key]) * (unit_mm(stated.get(f"{key}Unit", "um")) or 0)
            for key in ("PhysicalSizeX", "PhysicalSizeY")
            if key in stated
        ]
        return PixelSize(sizes_mm[0], sizes_mm[-1], "OME") if sizes_mm else None
