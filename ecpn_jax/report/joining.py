"""summary.csv and report.html, from all the samples in an output folder."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.files import replacing, write_whole
from ecpn_jax.io.sheets import write_csv
from ecpn_jax.layout import CURVES, FAILURES, MARKER, REPORT, SUMMARY
from ecpn_jax.report.page import write_page
from ecpn_jax.results.corrections import state_of
from ecpn_jax.results.records import Record, read_record, result_folders
from ecpn_jax.results.summaries import summary_row


def join_results(out: Path) -> int:
    """Write summary.csv and then the report, holding one sample at a time. Returns the number of samples."""
    if not (out / MARKER).is_file():
        raise EcpnError(f"{out}: is not an output folder of `ecpn segment` or `ecpn measure`")
    notes = sorted((out / FAILURES).glob("[!.]*"))
    failures = {note.name: note.read_text(encoding="utf-8") for note in notes}
    columns = dict.fromkeys(("sample", "grains", "grains_counted", "flags"))
    flags: dict[Path, list[str]] = {}
    for folder in result_folders(out):
        try:
            if record := read_record(folder):
                columns |= dict.fromkeys(_row(record))
                flags[folder] = _current_flags(record, failed=record.name in failures)
        except EcpnError as error:
            failures.setdefault(folder.name, str(error))

    def records() -> Iterator[Record]:
        for record, found in zip(map(read_record, flags), flags.values(), strict=True):
            if record:
                yield dataclasses.replace(record, summary=record.summary | {"flags": found})

    with replacing(out / SUMMARY) as partial:
        write_csv(partial, columns, (map(_row(record).get, columns) for record in records()))
    with replacing(out / REPORT) as partial:
        curves = write_page(partial, records, failures, title=out.resolve().name)
    if curves:
        write_whole(out / CURVES, curves)
    else:
        (out / CURVES).unlink(missing_ok=True)
    return len(flags)


def _current_flags(record: Record, *, failed: bool) -> list[str]:
    stale = {"last run failed": failed, "edits not measured": state_of(record).awaits_measuring}
    return record.summary["flags"] + [flag for flag, applies in stale.items() if applies]


def _row(record: Record) -> dict[str, Any]:
    return summary_row(record, record.summary, record.summary["flags"])
