"""Work through a plan: one thread reads ahead and one writes behind, while the caller's thread segments."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Literal, NamedTuple

from ecpn_jax.batch.planning import Options, Plan, Task, plan_batch
from ecpn_jax.errors import EcpnError
from ecpn_jax.io.layout import RECORD
from ecpn_jax.io.maps import MAP_NAMES, MAX_IMAGE, encode_maps
from ecpn_jax.io.records import Record
from ecpn_jax.reading import Reading, read_sample
from ecpn_jax.results import (
    forget_failures,
    is_up_to_date,
    join_results,
    note_failure,
    open_output,
    write_sample,
)
from ecpn_jax.results.files import write_whole
from ecpn_jax.stack import Segmentation

# Over all its frames. A larger sample has the memory to itself.
_MOST_OVERLAPPED_PIXELS = 150_000_000


class Outcome(NamedTuple):
    """What became of one sample: the record that was written, or why none was."""

    name: str
    status: Literal["written", "up to date", "failed"]
    record: Record | None = None
    error: str = ""


def segment_all(
    paths: Iterable[Path | str], out: Path | str, options: Options | None = None
) -> list[Outcome]:
    """What `ecpn segment` does, without printing. A sample that fails is an outcome, not an exception."""
    return list(run_batch(plan_batch(paths, out, options)))


def run_batch(plan: Plan) -> Iterator[Outcome]:
    """Each sample's outcome as it is known. The summary and the report follow the last, unless sharded."""
    open_output(plan.out)
    waiting = []
    for task in plan.tasks:
        try:
            if task.problem:
                raise EcpnError(task.problem)
            if _is_done(task, plan.options):
                yield Outcome(task.job.sample.name, "up to date")
            else:
                waiting.append(task)
        except (EcpnError, OSError) as error:
            yield _failure(task, error)
    for tasks in _runs_that_fit_together(waiting):
        yield from _overlapped(tasks, plan.options)
    if plan.options.shard[1] == 1:
        forget_failures(plan.out, keep={task.job.sample.name for task in plan.tasks})
        join_results(plan.out)


def _is_done(task: Task, options: Options) -> bool:
    folder = task.job.folder
    wants_maps = options.maps and task.job.sample.frames[-1].role.light == "crossed"
    if not (folder / RECORD).exists() or (wants_maps and not (folder / MAX_IMAGE).exists()):
        return False
    return is_up_to_date(task.job)


def _runs_that_fit_together(tasks: Sequence[Task]) -> list[list[Task]]:
    def is_large(task: Task) -> bool:
        return sum(math.prod(frame.part.shape) for frame in task.job.sample.frames) > _MOST_OVERLAPPED_PIXELS

    small = [task for task in tasks if not is_large(task)]
    return [small] * bool(small) + [[task] for task in tasks if is_large(task)]


def _overlapped(tasks: Sequence[Task], options: Options) -> Iterator[Outcome]:
    """Holds three samples at most: one being read, one being segmented and one being written."""
    with ThreadPoolExecutor(1) as reader, ThreadPoolExecutor(1) as writer:
        reads = deque([reader.submit(_read, tasks[0], options)])
        writes = deque[Future[Outcome]]()
        options.method.load()
        for index, task in enumerate(tasks):
            reads.extend(reader.submit(_read, ahead, options) for ahead in tasks[index + 1 : index + 2])
            try:
                reading = reads.popleft().result()
                writes.append(writer.submit(_write, task, reading, options.method(reading), options))
                del reading
            except Exception as error:  # whatever one sample does, the rest must finish
                writes.append(writer.submit(_failure, task, error))
            while len(writes) > 1:
                yield writes.popleft().result()
        yield writes.popleft().result()


def _read(task: Task, options: Options) -> Reading:
    _ = task.job.fingerprint  # before decoding, so that a file that changes meanwhile is redone next time
    return read_sample(task.job.sample, scale=task.scale, mask=task.mask, align=options.align)


def _write(task: Task, reading: Reading, segmentation: Segmentation, options: Options) -> Outcome:
    try:
        folder = task.job.folder
        for name in MAP_NAMES if (folder / RECORD).exists() else ():
            (folder / name).unlink(missing_ok=True)
        record = write_sample(task.job, segmentation, reading)
        for name, content in encode_maps(reading.stack) if options.maps else ():
            write_whole(folder / name, content)
    except Exception as error:
        return _failure(task, error)
    return Outcome(task.job.sample.name, "written", record)


def _failure(task: Task, error: Exception) -> Outcome:
    sample = task.job.sample
    message = str(error)
    if not isinstance(error, EcpnError):
        cause = "not enough memory" if isinstance(error, MemoryError) else type(error).__name__
        message = f"{sample.files[0]}: {cause}: {message}".splitlines()[0]
    note_failure(task.job.out, sample.name, message)
    return Outcome(sample.name, "failed", error=message)
