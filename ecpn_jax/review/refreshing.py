"""Brings the tables, exports and report up to date while the user pauses.

It does so in another process, which gives way at once to an edit: a killed run leaves a folder sound.
"""

import contextlib
import json
import logging
import os
import subprocess
import sys
import threading
from pathlib import Path

from ecpn_jax.errors import EcpnError
from ecpn_jax.measuring.running import measure_in_place
from ecpn_jax.report.joining import join_results
from ecpn_jax.results.notes import NOTES
from ecpn_jax.results.records import read_record

_PAUSE_S = 2.0
_MARKER = ".unmeasured"


class Refresher:
    """`problem` is what went wrong in the last run, if anything did. `has_changes` once any was requested."""

    def __init__(self, out: Path) -> None:
        self._out, self.problem, self.has_changes = out, "", False
        self._lock, self._one_run_at_a_time = threading.Lock(), threading.Lock()
        self._requests: dict[Path, object] = {}
        self._failed: set[Path] = set()
        self._timer: threading.Timer | None = None
        self._process: subprocess.Popen[str] | None = None
        self._gave_way: subprocess.Popen[str] | None = None
        self._notes: set[str] = set()

    @property
    def is_behind(self) -> bool:
        return bool(self._requests)

    def resume(self) -> None:
        """With what a killed server has left undone."""
        self.request(*(marker.parent for marker in self._out.glob(f"*/{_MARKER}")))

    def request(self, *folders: Path) -> None:
        """Measure these too, once there is a pause."""
        with self._lock:
            for folder in set(folders).difference(self._requests):
                with contextlib.suppress(FileNotFoundError):
                    (folder / _MARKER).touch()
            self.has_changes |= bool(folders)
            self._requests |= dict.fromkeys(folders, object())
            if self._timer:
                self._timer.cancel()
            self._timer = threading.Timer(_PAUSE_S, self.run)
            self._timer.daemon = True
            self._timer.start()

    def make_way(self) -> None:
        """Stop the run under way, and begin again later."""
        if process := self._process:
            self._gave_way = process
            process.kill()
            self.request()

    def run(self) -> None:
        """Measure all that was requested, and all that failed before, now."""
        with self._one_run_at_a_time:
            with self._lock:
                if not (taken := dict.fromkeys(self._failed) | self._requests):
                    return
                self._process = process = subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    errors="replace",
                    start_new_session=True,  # out of reach of Ctrl-C
                )
            printed, crash = process.communicate(json.dumps(list(map(str, [self._out, *taken]))))
            self._process, lines = None, [json.loads(line) for line in printed.split("\n")[:-1]]
            self._pass_on([text for kind, text in lines if kind == "note"])
            if process.returncode and self._gave_way is process:
                return
            errors = [text for kind, text in lines if kind == "error"]
            if process.returncode:
                errors.append(f"Measuring stopped: {(crash.splitlines() or ['it may lack memory'])[-1]}")
            self.problem = "; ".join(errors)
            with self._lock:
                self._requests = dict(self._requests.items() - taken.items())
                self._failed = set(taken) if errors else set()
                for folder in taken.keys() - self._requests.keys() - self._failed:
                    (folder / _MARKER).unlink(missing_ok=True)

    def _pass_on(self, notes: list[str]) -> None:
        for text in notes:
            if text not in self._notes:
                self._notes.add(text)
                NOTES.warning("%s", text)


class _NotesToParent(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _tell_parent("note", record.getMessage())


def _tell_parent(kind: str, text: str) -> None:
    with contextlib.suppress(OSError):  # the server may have been killed, and the work is still worth doing
        print(json.dumps([kind, text]), flush=True)


def _refresh(out: Path, *folders: Path) -> None:
    for folder in folders:
        try:
            if read_record(folder):
                measure_in_place(folder)
        except (EcpnError, OSError) as error:
            _tell_parent("error", str(error))
    try:
        join_results(out)
    except (EcpnError, OSError) as error:
        _tell_parent("error", str(error))


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(10)
    NOTES.addHandler(_NotesToParent())
    _refresh(*map(Path, json.load(sys.stdin)))
