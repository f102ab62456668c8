"""What we last wrote at the top of an output folder, so that a person's changes show. The marker holds it."""

import csv
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.files import checksum, write_whole
from ecpn_jax.io.sheets import write_csv
from ecpn_jax.io.versioned import encode_versioned, read_versioned
from ecpn_jax.layout import CURVES, FORMAT_VERSION, MARKER, REPORT, SUMMARY
from ecpn_jax.report.overview import first_release_figure
from ecpn_jax.report.summary_table import NEW_COLUMNS, Listing, cells_digest, marks_of, read_headings
from ecpn_jax.results.locking import output_lock
from ecpn_jax.results.output import open_output
from ecpn_jax.results.places import records_in
from ecpn_jax.results.records import Checksums
from ecpn_jax.results.summaries import record_row


@dataclass
class Ledger:
    """A file has two versions here while it is being replaced, the older first."""

    out: Path
    written: Checksums = field(default_factory=dict)
    listings: list[Listing] = field(default_factory=list)

    def save(self) -> None:
        version, _ = read_versioned(self.out / MARKER, FORMAT_VERSION)
        entries = {"written": self.written, "listings": [listing._asdict() for listing in self.listings]}
        write_whole(self.out / MARKER, encode_versioned(version, entries))


def open_results(out: Path) -> Ledger:
    """Make or check an output folder. Call this before any of its samples is written."""
    open_output(out)
    with output_lock(out):
        return _read_ledger(out)


def _read_ledger(out: Path) -> Ledger:
    _, entries = read_versioned(out / MARKER, FORMAT_VERSION)
    if "written" in entries:
        try:
            return Ledger(out, entries["written"], [Listing(**listing) for listing in entries["listings"]])
        except (LookupError, TypeError):
            raise EcpnError(f"{out / MARKER}: is damaged") from None
    ledger = Ledger(out, _recognised_pages(out), [_expected_listing(out)] if (out / SUMMARY).exists() else [])
    if ledger.written or ledger.listings:
        ledger.save()
    return ledger


def digest_of_table(path: Path, columns: list[str]) -> str:
    """Of a table that we have just written."""
    with path.open(encoding="utf-8", newline="") as file:
        return cells_digest(csv.DictReader(file), columns)


def _expected_listing(out: Path) -> Listing:
    """Formats 1 and 2 have no ledger, but their records say what the table held."""
    marks, known = {}, {"sample", "grains", "grains_counted", "flags"}
    for record in records_in(out):
        marks[record.name] = marks_of(record)
        known |= record_row(record).keys() - (set(NEW_COLUMNS) if record.start is None else set())
    columns = list(dict.fromkeys(heading for heading in read_headings(out / SUMMARY) if heading in known))
    with tempfile.TemporaryDirectory() as scratch:
        table = Path(scratch, SUMMARY)
        rows = (record_row(record) | {"scale_source": record.scale_source} for record in records_in(out))
        write_csv(table, columns, (map(row.get, columns) for row in rows))
        return Listing("", columns, [], digest_of_table(table, columns), marks)


def _recognised_pages(out: Path) -> Checksums:
    """The figure can be drawn again. The page was written after the marker, and before the figure."""
    marker, report, curves = (out / name for name in (MARKER, REPORT, CURVES))
    if not curves.exists():
        return {}
    is_ours = {
        curves: curves.read_bytes() == first_release_figure(records_in(out)).encode(errors="replace"),
        report: report.exists() and marker.stat().st_mtime < report.stat().st_mtime <= curves.stat().st_mtime,
    }
    return {path.name: [checksum(path)] for path in is_ours if is_ours[path]}
