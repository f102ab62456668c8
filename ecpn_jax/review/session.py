"""An output folder under review: its samples in the order in which to check them, and those that are open."""

import math
import threading
from pathlib import Path
from typing import Any

from ecpn_jax.config import require
from ecpn_jax.errors import EcpnError
from ecpn_jax.layout import MARKER
from ecpn_jax.report.ledger import open_results
from ecpn_jax.results.decisions import Decisions, decided, read_decisions
from ecpn_jax.results.places import records_in
from ecpn_jax.results.records import Record, read_record
from ecpn_jax.review.class_list import ClassList
from ecpn_jax.review.editor import Editor
from ecpn_jax.review.predicting import Predictor
from ecpn_jax.review.refreshing import Refresher
from ecpn_jax.review.stops import UNKNOWN_DOUBT
from ecpn_jax.review.teaching import Teacher
from ecpn_jax.samples.sites import site_of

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
        self._predictors: dict[Editor, Predictor] = {}
        self._opening, self._teacher = threading.Lock(), Teacher(self.out)
        require(any(records_in(self.out)), f"{path}: holds no results to review")
        self.classes = ClassList(self.out, self.class_names())
        self.refresher.resume()

    def class_names(self) -> set[str]:
        """Those of all the examples."""
        return self._teacher.classes(self._teacher.versions_beside(self.out))

    def samples(self) -> list[dict[str, Any]]:
        """Those not yet checked come first, each lot with the most doubtful first."""
        rows: list[dict[str, Any]] = [
            {"name": record.name, "checked": _decisions_of(record).checked, "doubt": _doubt_of(record)}
            for record in records_in(self.out)
        ]
        return sorted(rows, key=lambda row: (row["checked"], -row["doubt"]))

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

    def predictor(self, editor: Editor) -> Predictor:
        """It has begun to catch up with the examples. The caller holds the editor's lock."""
        if (predictor := self._predictors.get(editor)) is None:
            predictor = self._predictors[editor] = Predictor(editor, self._teacher)
        predictor.keep_up()
        return predictor

    def stop_predicting(self) -> None:
        """Once the sample that is being looked at is done."""
        self._teacher.is_dismissed = True
        for predictor in list(self._predictors.values()):
            predictor.wait(None)

    def beside(self, name: str) -> tuple[Path | None, list[Record]]:
        """The folder that a sample's images came from, and the others from there that have no quadrat."""
        records = {record.name: record for record in records_in(self.out) if record.sources}
        folders = {name: site_of(record, record.own_name) for name, record in records.items()}
        folder = folders.pop(name, None)
        others = (records[other] for other in folders if folders[other] == folder)
        return folder, [other for other in others if not decided(other, _decisions_of(other)).quadrat]

    def _close_the_oldest(self) -> None:
        def open_px() -> int:
            records = (editor.record for editor in self._editors.values())
            return sum(math.prod(record.shape) * max(len(record.frames), 1) for record in records)

        while len(self._editors) > 1 and open_px() > _MOST_OPEN_PIXELS:
            self._predictors.pop(self._editors.pop(next(iter(self._editors))), None)


def _decisions_of(record: Record) -> Decisions:
    try:
        return read_decisions(record.folder)
    except EcpnError:  # which shows when the sample is opened
        return Decisions()


def _doubt_of(record: Record) -> float:
    """The share of its grain area that is expected to be wrong."""
    if not record.summary["grains"]:
        return 1.0
    confidence = record.summary.get("mean_confidence")
    return UNKNOWN_DOUBT if confidence is None else 1 - confidence
