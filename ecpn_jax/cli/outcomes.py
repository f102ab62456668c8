"""What became of each sample, on the terminal."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

from ecpn_jax.layout import REPORT, SUMMARY
from ecpn_jax.results.output import Outcome
from ecpn_jax.results.summaries import describe


def print_outcome(outcome: Outcome, number: int, count: int) -> None:
    if record := outcome.record:
        print(f"[{number}/{count}] {describe(record, record.summary, record.summary['flags'])}")
    elif outcome.error:
        print(f"error: {outcome.error}", file=sys.stderr)


def command_for(name: str, out: Path) -> str:
    """As it can be pasted into the user's shell."""
    return (subprocess.list2cmdline if os.name == "nt" else shlex.join)(["ecpn", name, str(out)])


def where_to_look(out: Path) -> str:
    return f"See {out / REPORT} and {out / SUMMARY}"
