import dataclasses
import gc
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ecpn_jax.cli.allocation import keep_freed_memory
from ecpn_jax.errors import EcpnError

if TYPE_CHECKING:
    from ecpn_jax.training.loop import RunSummary


def train(
    out: Annotated[Path, typer.Option("--out", "-o", metavar="RUN", help="The run's folder.")],
    data: Annotated[
        list[str] | None,
        typer.Option(
            metavar="DIR",
            help="A folder of images/ and labels/, of corrected results or of TFDS data; or 'simulated'. "
            "Repeat it to mix sources.",
        ),
    ] = None,
    init: Annotated[
        str | None,
        typer.Option(
            help="'imagenet', 'sam', 'random', or weights to fine-tune: 'default', a file or a run."
        ),
    ] = None,
    config: Annotated[
        str | None,
        typer.Option(help="A preset or a TOML file. [default: the run's own, or the one that suits --init]"),
    ] = None,
    overrides: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change one setting.")
    ] = None,
    distributed: Annotated[
        bool, typer.Option("--distributed", help="Join the other hosts of a TPU pod or Slurm job.")
    ] = False,
) -> None:
    """Train or fine-tune a model. The same command again resumes.

    Example: ecpn train --data labelled --init default -o run --set steps=300
    """
    if distributed:
        _join_hosts()
    keep_freed_memory()
    from ecpn_jax.training import loop, run_folder
    from ecpn_jax.training.settings import load_config, preset_for
    from ecpn_jax.training.stopping import signals_handled_by

    gc.freeze()  # or each collection walks through the libraries
    begun = out / run_folder.CONFIG
    settings = load_config(config or (begun if begun.exists() else preset_for(init)), overrides or ())
    sources = tuple(data or settings.data.sources)
    settings = dataclasses.replace(
        settings, init=init or settings.init, data=dataclasses.replace(settings.data, sources=sources)
    )
    with signals_handled_by(_stop_at_once):  # the loop takes them over while it has steps to save
        summary = loop.train(settings, out)
    if summary.step < summary.steps:
        print(f"Saved at step {summary.step} of {summary.steps}. The same command resumes.")
        raise typer.Exit(130)
    _print_outcome(summary, out, settings.init)


def _join_hosts() -> None:
    import jax

    jax.config.update("jax_enable_preemption_service", False)  # which would swallow SIGTERM
    try:
        jax.distributed.initialize()
    except ValueError as error:
        raise EcpnError(f"--distributed: JAX finds no TPU pod or Slurm job to join ({error})") from None


def _stop_at_once(*_: object) -> None:
    """Python's own exit would wait for the threads that read and compile."""
    from rich.console import Console

    console = Console(file=sys.__stderr__)
    console.show_cursor()
    console.print("\nStopped. The same command resumes.")
    os._exit(130)


def _print_outcome(summary: "RunSummary", out: Path, init: str) -> None:
    from ecpn_jax.training.comparison import finds_little, got_worse

    if summary.lost_best_step:
        chosen = f"The best weights, of step {summary.lost_best_step}, were lost; these are from later on."
    elif summary.validation_fields:
        chosen = f"The weights are the best on {summary.validation_fields} held-out fields."
    else:
        chosen = "The weights are the last, as no field was held out."
    print(f"Trained for {summary.steps} steps. {chosen}")
    if summary.scores:
        fields = "held out" if summary.validation_fields else "trained on, which flatters the new weights"
        print(f"On the fields {fields}:\n{'':12}before   after")
        for name, (before, after) in summary.scores.items():
            print(f"  {name:10}{before:6.3f}{after:8.3f}")
    advice = "Check that the labels fit their images, or try a lower optimizer.learning_rate in a new folder."
    if summary.scores and got_worse(summary.scores):
        print(f"The new weights are worse than those that they started from. Keep to --weights {init}.")
        print(advice)
    elif summary.scores and finds_little(summary.scores):
        print(f"The new weights find few of the labelled grains, and may be worse than --weights {init}.")
        print(advice)
    else:
        print(f"Use them with: ecpn segment IMAGES -o OUT --weights {out}")
