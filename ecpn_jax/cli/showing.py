"""A batch on the terminal: how files were grouped, a progress bar, and what became of each sample."""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from ecpn_jax.batch import Outcome, Plan, run_batch
from ecpn_jax.cli.outcomes import command_for, print_outcome, where_to_look
from ecpn_jax.io.paths import natural_order
from ecpn_jax.samples.sample import Sample
from ecpn_jax.scale import TYPED, Clue, Scale

_MOST_PHOTOS_LISTED = 20


def show_batch(plan: Plan, *, dry_run: bool = False) -> bool:
    """Print a plan and, unless this is a dry run, carry it out. Returns whether no sample failed."""
    for line in _plan_lines(plan, in_full=dry_run):
        print(line)
    if dry_run:
        problems = [job.sample.problem for job in plan.jobs if job.sample.problem]
        for problem in problems:
            print(f"error: {problem}", file=sys.stderr)
        return not problems
    counts = Counter(outcome.status for outcome in _with_progress(plan))
    tally = ", ".join(f"{count} {status}" for status, count in counts.items()) or "no samples in this shard"
    if plan.options.shard[1] > 1:
        print(f"{tally}. When all shards are done, run: {command_for('report', plan.out)}")
    else:
        print(f"{tally}. {where_to_look(plan.out)}")
        if counts["written"] or counts["up to date"]:
            print(f"To check and correct the grains, run: {command_for('review', plan.out)}")
    return not counts["failed"]


def _plan_lines(plan: Plan, *, in_full: bool) -> Iterator[str]:
    """Every sample, but for long runs of plain photos, which are counted."""
    samples = [job.sample for job in plan.jobs if not job.sample.problem]
    listed = in_full or sum(map(_is_plain_photo, samples)) <= _MOST_PHOTOS_LISTED
    unlisted = Counter[str]()
    for sample in samples:
        scale = sample.scale or Scale()
        if _is_plain_photo(sample) and not (listed or sample.notes):
            unlisted[_scale_of_many(scale)] += 1
            continue
        notes = _scale(scale) + (f"; mask {sample.mask.name}" if isinstance(sample.mask, Path) else "")
        if _is_plain_photo(sample):
            yield f"{sample.name}: {sample.files[0]}; {notes}"
        else:
            yield f"{sample.name}: {len(sample.frames)} frame{'s' * (len(sample.frames) > 1)}; {notes}"
            yield from (f"  {frame.role!s:<18}{frame.path}" for frame in sample.frames)
        yield from (f"  {note}" for note in sample.notes)
    yield from (f"{count} single images, each a sample; {scale}" for scale, count in unlisted.items())
    yield from _passed_over_lines(plan.passed_over, in_full=in_full)


def _passed_over_lines(passed_over: dict[Path, str], *, in_full: bool) -> Iterator[str]:
    for reason, count in Counter(passed_over.values()).items():
        paths = sorted((path for path, own in passed_over.items() if own == reason), key=natural_order)
        shown = paths if in_full else paths[:_MOST_PHOTOS_LISTED]
        yield from (f"skipped {path}: {reason}" for path in shown)
        if count > len(shown):
            yield f"skipped {count - len(shown)} more like these, which --dry-run lists"


def _is_plain_photo(sample: Sample) -> bool:
    return len(sample.files) == len(sample.frames) == 1 and sample.frames[0].role.light == "plane"


def _scale(scale: Scale | Clue) -> str:
    return f"scale to be found from its {scale.source}" if isinstance(scale, Clue) else scale.in_words()


def _scale_of_many(scale: Scale | Clue) -> str:
    """Their sizes may differ."""
    differs = isinstance(scale, Scale) and scale.pixel_size_mm and scale.source != TYPED
    return f"scale from {scale.source}" if differs else _scale(scale)


def _with_progress(plan: Plan) -> Iterator[Outcome]:
    console = Console(stderr=True)
    columns = (BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), "left")
    with Progress(
        *columns,
        console=console,
        transient=True,
        disable=not console.is_terminal,
        redirect_stdout=sys.stdout.isatty(),
        speed_estimate_period=3600,
    ) as progress:
        left = len(plan.jobs)
        bar = progress.add_task("", total=left)
        for number, outcome in enumerate(run_batch(plan), start=1):
            if outcome.status == "up to date":  # these take no time, and must not shorten the estimate
                left -= 1
                progress.update(bar, total=left)
            else:
                progress.advance(bar)
            print_outcome(outcome, number, len(plan.jobs))
            yield outcome
