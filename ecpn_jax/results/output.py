"""The output folder as a whole: its marker, its failures, and the summary and report of all its samples."""

import dataclasses
import json
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.layout import CURVES, FAILURES, MARKER, RECORD, REPORT, SUMMARY
from ecpn_jax.io.records import FORMAT_VERSION, Record, read_record, read_versioned, result_folders
from ecpn_jax.report.page import write_page
from ecpn_jax.results.files import replacing, write_csv, write_whole


def open_output(out: Path) -> None:
    """Make the folder and mark it as ours, unless files that we would replace are someone else's."""
    present = [name for name in (SUMMARY, REPORT, CURVES) if (out / name).exists()]
    if (out / MARKER).exists():
        read_versioned(out / MARKER)
    elif present:
        raise EcpnError(f"{out / present[0]}: was not written by ecpn; choose another output folder")
    elif out.is_file() or read_record(out):
        raise EcpnError(f"{out}: is a file, or one sample's results; choose another output folder")
    else:
        out.mkdir(parents=True, exist_ok=True)
        write_whole(out / MARKER, json.dumps({"format": FORMAT_VERSION}))


def sample_folder(out: Path, name: str) -> Path:
    if name.lower() in (SUMMARY, REPORT, CURVES, MARKER, FAILURES, "", ".", "..") or Path(name).name != name:
        raise EcpnError(f"'{name}' cannot name a sample's folder; rename the sample")
    return out / name


def failure_note(out: Path, name: str) -> Path:
    return out / FAILURES / name


def note_failure(out: Path, name: str, message: str) -> None:
    """Have the report say why a sample failed, until it is written."""
    (out / FAILURES).mkdir(exist_ok=True)
    write_whole(failure_note(out, name), message)


def forget_failures(out: Path, *, keep: Collection[str]) -> None:
    """Drop those with no results and no part in this run: their files may be deleted or regrouped by now."""
    for note in (out / FAILURES).glob("[!.]*"):
        if note.name not in keep and not (out / note.name / RECORD).exists():
            note.unlink(missing_ok=True)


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
                columns |= dict.fromkeys(_summary_row(record))
                flags[folder] = _current_flags(record, failed=record.name in failures)
        except EcpnError as error:
            failures.setdefault(folder.name, str(error))

    def records() -> Iterator[Record]:
        for record, found in zip(map(read_record, flags), flags.values(), strict=True):
            if record:
                yield dataclasses.replace(record, summary=record.summary | {"flags": found})

    with replacing(out / SUMMARY) as partial:
        write_csv(partial, columns, (map(_summary_row(record).get, columns) for record in records()))
    with replacing(out / REPORT) as partial:
        curves = write_page(partial, records, failures, title=out.resolve().name)
    if curves:
        write_whole(out / CURVES, curves)
    else:
        (out / CURVES).unlink(missing_ok=True)
    return len(flags)


def where_to_look(out: Path) -> str:
    return f"See {out / REPORT} and {out / SUMMARY}"


def _current_flags(record: Record, *, failed: bool) -> list[str]:
    stale = {"last run failed": failed, "edits not measured": record.new_edits()}
    return record.summary["flags"] + [flag for flag, applies in stale.items() if applies]


def _summary_row(record: Record) -> dict[str, Any]:
    return {
        "sample": record.name,
        **record.summary,
        "flags": "; ".join(record.summary["flags"]),
        "pixel_size_mm": record.pixel_size_mm,
        "scale_source": record.scale_source,
        "alignment_residual_px": record.alignment_residual_px,
        "method": record.settings.get("method"),
        "corrected": record.corrected,
    }
