"""A training run from start or checkpoint to its end."""

import contextlib
import dataclasses
import functools
import math
import shutil
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, TypeVar

import jax
import numpy as np
from jax.experimental import multihost_utils
from rich.console import Console
from rich.progress import track

from ecpn_jax.compilation import keep_compiled_programs
from ecpn_jax.config import require
from ecpn_jax.data.dataset import Dataset, Split, prepare, split_sources
from ecpn_jax.data.simulated import SIMULATED
from ecpn_jax.io.labels.kinds import describe_kinds
from ecpn_jax.io.paths import require_local
from ecpn_jax.training import run_folder
from ecpn_jax.training.checkpoints import Checkpoints
from ecpn_jax.training.comparison import Scores, StartingWeights, compare
from ecpn_jax.training.corrections import with_corrections
from ecpn_jax.training.feeding import batches, room_for_data
from ecpn_jax.training.keeping import as_weights, keep_if_best, kept_weights, lost_best_step
from ecpn_jax.training.logs import Log
from ecpn_jax.training.settings import TrainConfig, starts_from_weights
from ecpn_jax.training.step import Metrics
from ecpn_jax.training.stepper import Stepper
from ecpn_jax.training.stopping import stop_requests, take_back_sigterm
from ecpn_jax.weights import load_weights

_STEPS_BETWEEN_LOGS = 10

Item = TypeVar("Item")


class RunSummary(NamedTuple):
    """How far a run got. It was stopped by a signal if `step` is short of `steps`.

    Attributes:
      scores: of a finished fine-tuning, before and after, on the held-out fields or else on all.
      lost_best_step: the step that scored best, if its weights were deleted and the run's are a later one's.
    """

    step: int
    steps: int
    validation_fields: int
    scores: Scores | None = None
    lost_best_step: int | None = None


def train(config: TrainConfig, run: Path | str) -> RunSummary:
    """Train into the folder `run`, or go on from its latest checkpoint. Every process calls this."""
    require_local(run := Path(run))
    take_back_sigterm()
    keep_compiled_programs()
    config = _checked(config, run)
    splits = split_sources(config.data)
    run_folder.require_free_or_same(run, config, splits)
    cache = run / run_folder.CACHE
    uses_init = starts_from_weights(config.init) and (config.compare or config.loss.corrections != 1)
    before = StartingWeights(config.init, cache) if uses_init else None
    dataset = functools.cache(lambda: _prepared(splits, cache, config, before))
    steps = config.steps or _steps_of_epochs(config, dataset())
    with contextlib.closing(Stepper(config, steps)) as stepper:
        if not run_folder.has_reached(run, steps):
            stepper.compile()
        step = _take_steps(run, config, splits, dataset(), stepper)
    multihost_utils.sync_global_devices("trained")
    held_out = [field for split in splits for field in split.validation]
    summary = RunSummary(step, steps, len(held_out))
    if step < steps or jax.process_index() > 0:
        return summary
    fields = held_out or [field for split in splits if split.source != SIMULATED for field in split.training]
    scores = compare(before, run, fields) if before and config.compare and fields else None
    shutil.rmtree(cache, ignore_errors=True)
    return summary._replace(scores=scores, lost_best_step=lost_best_step(run))


def _checked(config: TrainConfig, run: Path) -> TrainConfig:
    """With the architecture of the weights that it starts from."""
    if starts_from_weights(config.init):
        # A run that has begun keeps its architecture, though "default" may since stand for another.
        begun = run_folder.saved_config(run)
        resumes = begun and begun.init == config.init and run_folder.has_checkpoints(run)
        config = dataclasses.replace(
            config, model=begun.model if begun and resumes else load_weights(config.init).config
        )
    fitting = {"efficientnet": "imagenet", "hiera": "sam"}[config.model.encoder]
    require(
        starts_from_weights(config.init) or config.init.partition(":")[0] in (fitting, "random"),
        f"the {config.model.encoder} encoder starts from --init {fitting}, not {config.init}",
    )
    parts = config.accumulate * jax.device_count()
    require(config.batch_size % parts == 0, f"batch_size must be a multiple of accumulate x devices, {parts}")
    return config


def _prepared(
    splits: list[Split], cache: Path, config: TrainConfig, before: StartingWeights | None
) -> Dataset:
    if before and config.loss.corrections != 1:
        splits = [
            s if s.source == SIMULATED else with_corrections(s, before.labels, before.digest) for s in splits
        ]
    bar = functools.partial(_with_bar, "Checking")
    dataset = prepare(splits, cache, config.data, config.model, seed=config.seed, progress=bar)
    if kinds := [kind for source in dataset.label_kinds for kind in source.values()]:
        _console().print(f"Label files were read: {describe_kinds(kinds)}.", highlight=False)
    if dataset.windows.endless and jax.default_backend() != "cpu":
        _console().print(
            "The device will wait for the simulator. A pool, data.simulated_fields, keeps it busy."
        )
    return dataset


def _steps_of_epochs(config: TrainConfig, dataset: Dataset) -> int:
    require(bool(dataset.patches), "endless simulated data has no epochs; set steps")
    return config.epochs * math.ceil((dataset.patches or 0) / config.batch_size)


def _take_steps(
    run: Path, config: TrainConfig, splits: list[Split], dataset: Dataset, stepper: Stepper
) -> int:
    checkpoints, steps = Checkpoints(run / run_folder.CHECKPOINTS), stepper.steps
    state, step = stepper.first_state(checkpoints), checkpoints.latest_step
    held_out = [field for split in splits for field in split.validation]
    with contextlib.ExitStack() as stack:
        log = None
        if jax.process_index() == 0:
            run_folder.claim(run, config, splits, dataset)
            log = stack.enter_context(contextlib.closing(Log(run, step)))
        if step == steps:
            if log and not kept_weights(run):
                keep_if_best(run, as_weights(state, config, dataset.zoom), held_out, config.dtype, log)
            return step
        train_step = stepper.compile().result()
        should_stop = stack.enter_context(stop_requests())  # until here, there was nothing to save
        coming = batches(
            dataset.windows, range(step, steps), config.batch_size, stepper.by_row, room_for_data(train_step)
        )
        unread, since = [], time.perf_counter()
        for batch in _with_bar("Training", stack.enter_context(contextlib.closing(coming)), steps, step):
            state, metrics = train_step(state, batch)
            unread.append(metrics)
            step += 1
            due, stop = step % config.checkpoint_every == 0 or step == steps, should_stop(step)
            if not (due or stop or step % _STEPS_BETWEEN_LOGS == 0):
                continue
            means = _finite_means(unread, step, checkpoints.latest_step)
            if log:
                speed = len(unread) * config.batch_size / (time.perf_counter() - since)
                log.numbers(
                    step, means | {"learning_rate": float(stepper.schedule(step - 1)), "patches_per_s": speed}
                )
            if log and due:
                keep_if_best(run, as_weights(state, config, dataset.zoom), held_out, config.dtype, log)
            if due or stop:
                checkpoints.save(step, state)
            if stop:
                break
            unread, since = [], time.perf_counter()
    return step


def _finite_means(metrics: list[Metrics], step: int, saved_step: int) -> dict[str, float]:
    """Waits for the steps. Reading them only now and then keeps an accelerator busy."""
    metrics = jax.device_get(metrics)
    means = {name: float(np.mean([each[name] for each in metrics])) for name in metrics[0]}
    kept = f"the checkpoint of step {saved_step} is kept" if saved_step else "there is no checkpoint yet"
    require(
        bool(np.isfinite(list(means.values())).all()),
        f"the loss is not finite by step {step}; {kept}. Try a lower optimizer.learning_rate in a new folder",
    )
    return means


def _with_bar(title: str, items: Iterable[Item], total: int, done: int = 0) -> Iterable[Item]:
    return track(items, title, total, completed=done, console=_console())


def _console() -> Console:
    return Console(stderr=True, quiet=jax.process_index() > 0)
