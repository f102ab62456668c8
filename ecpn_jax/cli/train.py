import dataclasses
from pathlib import Path
from typing import Annotated

import typer

from ecpn_jax.cli.allocation import keep_freed_memory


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
    import jax

    if distributed:
        jax.distributed.initialize()
    keep_freed_memory()
    from ecpn_jax.training import loop, run_folder
    from ecpn_jax.training.settings import load_config, preset_for

    begun = out / run_folder.CONFIG
    settings = load_config(config or (begun if begun.exists() else preset_for(init)), overrides or ())
    sources = tuple(data or settings.data.sources)
    settings = dataclasses.replace(
        settings, init=init or settings.init, data=dataclasses.replace(settings.data, sources=sources)
    )
    summary = loop.train(settings, out)
    if summary.step < summary.steps:
        print(f"Saved at step {summary.step} of {summary.steps}. The same command resumes.")
        raise typer.Exit(130)
    chosen = (
        f"best on {summary.validation_fields} held-out fields"
        if summary.validation_fields
        else "last, as no field was held out"
    )
    print(f"Trained for {summary.steps} steps. The weights are the {chosen}.")
    if summary.scores:
        fields = "held out" if summary.validation_fields else "trained on, which flatters the new weights"
        print(f"On the fields {fields}:\n{'':12}before   after")
        for name, (before, after) in summary.scores.items():
            print(f"  {name:10}{before:6.3f}{after:8.3f}")
    print(f"Use them with: ecpn segment IMAGES -o OUT --weights {out}")
