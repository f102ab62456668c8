"""An output folder under review: its samples in the order in which to check them, and those that are open."""

import contextlib
import math
import threading
from collections import Counter
from pathlib import Path
from typing import Any

from ecpn_jax.config import require
from ecpn_jax.errors import EcpnError
from ecpn_jax.layout import MARKER
from ecpn_jax.report.ledger import open_results
from ecpn_jax.results.decisions import Decisions, read_decisions
from ecpn_jax.results.places import records_in
from ecpn_jax.results.records import Record, read_record
from ecpn_jax.review.editor import Editor
from ecpn_jax.review.refreshing import Refresher
from ecpn_jax.review.stops import UNKNOWN_DOUBT

# Beyond the two that were opened last.
_MOST_OPEN_PIXELS = 50_000_000


class Session:
    """`first` is the sample to begin with, if the path was one sample's folder."""

    def __init__(self, path: Path) -> None:
        require(path.exists(), f"{path}: no such folder")
        self.first = path.resolve().name if read_record(path) else None
        self.out = path.resolve().parent if self.first else path.resolve()
        require(
            (self.out / MARKER).is_file(),
            f"{path}: holds no results; run `ecpn segment` first, and review the folder that it writes",
        )
        open_results(self.out)
        self.refresher = Refresher(self.out)
        self._editors: dict[str, Editor] = {}
        self._class_numbers: dict[str, int] = {}
        self._opening, self._numbering = threading.Lock(), threading.Lock()
        require(bool(self.samples()), f"{path}: holds no results to review")

    def samples(self) -> list[dict[str, Any]]:
        """Those not yet checked come first, each lot with the most doubtful first."""
        rows = []
        for record in records_in(self.out):
            decisions = Decisions()
            with contextlib.suppress(EcpnError):  # which shows when the sample is opened
                decisions = read_decisions(record.folder)
            self.class_numbers(sorted({point.name for point in decisions.classes}))
            rows.append({"name": record.name, "checked": decisions.checked, "doubt": _doubt_of(record)})
        return sorted(rows, key=lambda row: (row["checked"], -row["doubt"]))

    def class_numbers(self, names: list[str]) -> dict[str, int]:
        """Of all classes so far, these included. A class has one number, and so one colour, throughout."""
        with self._numbering:
            for name in names:
                self._class_numbers.setdefault(name, len(self._class_numbers))
            return dict(self._class_numbers)

    def editor(self, name: str) -> Editor:
        if editor := self._editors.get(name):
            return editor
        with self._opening:
            if name not in self._editors:
                folder = next((path for path in self.out.iterdir() if path.name == name), None)
                if folder is None or folder.is_symlink() or not read_record(folder):
                    raise EcpnError(f"There is no sample '{name}'; it may have a new name.")
                self._close_the_oldest()
                self._editors[name] = Editor(folder, self.refresher)
            return self._editors[name]

    def beside(self, name: str) -> tuple[Path | None, list[Record]]:
        """The folder that a sample's images came from, and the other samples from there."""
        records = {record.name: record for record in records_in(self.out) if record.sources}
        own_folders = {name: next(iter(record.sources)).parent for name, record in records.items()}
        sharers = Counter(own_folders.values())
        folders = {  # a stack may have a folder to itself
            name: folder.parent
            if len({frame.path for frame in records[name].frames}) > 1 == sharers[folder]
            else folder
            for name, folder in own_folders.items()
        }
        folder = folders.pop(name, None)
        return folder, [records[other] for other in folders if folders[other] == folder]

    def _close_the_oldest(self) -> None:
        def open_px() -> int:
            records = (editor.record for editor in self._editors.values())
            return sum(math.prod(record.shape) * max(len(record.frames), 1) for record in records)

        while len(self._editors) > 1 and open_px() > _MOST_OPEN_PIXELS:
            del self._editors[next(iter(self._editors))]


def _doubt_of(record: Record) -> float:
    """The share of its grain area that is expected to be wrong."""
    if not record.summary["grains"]:
        return 1.0
    confidence = record.summary.get("mean_confidence")
    return UNKNOWN_DOUBT if confidence is None else 1 - confidence
