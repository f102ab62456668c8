import contextlib
import gc
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from ecpn_jax.cli.allocation import keep_small_freed_blocks
from ecpn_jax.cli.options import (
    AxisOption,
    CellOption,
    CompareOption,
    CutoffOption,
    EdgeRuleOption,
    GrainSizeOption,
    MethodOption,
    PixelSizeOption,
    SaltykovOption,
    SettingsOption,
    WeightingOption,
    WeightsOption,
    given_conventions,
)
from ecpn_jax.errors import EcpnError


def segment(
    paths: Annotated[list[Path], Argument(help="Images, and folders of images or of samples.")],
    out: Annotated[Path, Option("--out", "-o", help="The folder for the results.")] = Path("ecpn-out"),
    method: MethodOption = None,
    weights: WeightsOption = None,
    grain_size: GrainSizeOption = None,
    settings: SettingsOption = None,
    pixel_size: PixelSizeOption = None,
    mask: Annotated[
        Path | None, Option(help="An image that is black over what to leave out, or a folder of them.")
    ] = None,
    angles: Annotated[str | None, Option(help="What the frames are, in order, such as ppl,0,30,60.")] = None,
    separate: Annotated[bool, Option("--separate", help="Take every file as a sample of its own.")] = False,
    no_align: Annotated[bool, Option("--no-align", help="Take a sample's frames as they lie.")] = False,
    axis: AxisOption = None,
    cutoff: CutoffOption = None,
    edge_rule: EdgeRuleOption = None,
    weighting: WeightingOption = None,
    saltykov: SaltykovOption = None,
    cell: CellOption = None,
    compare: CompareOption = None,
    maps: Annotated[bool, Option("--maps", help="Also write the max image and extinction maps.")] = False,
    shard: Annotated[str, Option(metavar="I/N", help="Do the Ith of N shares of the samples.")] = "1/1",
    workers: Annotated[
        int | None, Option(help="How many samples to work on at once. By default, what suits the machine.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show how the files are grouped.")] = False,
) -> None:
    """Find and measure the grains in photos and thin sections.

    Run it again to finish an interrupted batch, or to redo what has changed.

    Example: ecpn segment photos -o out --pixel-size 0.39mm
    """
    with _starting_up():
        from ecpn_jax import batch
        from ecpn_jax.cli.showing import show_batch
        from ecpn_jax.config import parse_overrides
        from ecpn_jax.grains import Conventions

        keep_small_freed_blocks()
        conventions = given_conventions(
            cutoff, cell, axis=axis, edge_rule=edge_rule, weighting=weighting, saltykov=saltykov
        )
        options = batch.Options(
            method=batch.Method(method or "ecpn", weights, grain_size, parse_overrides(settings or [])),
            conventions=Conventions(**conventions),
            pixel_size=pixel_size,
            mask=mask,
            angles=angles,
            separate=separate,
            align=not no_align,
            maps=maps,
            compare=compare,
            shard=_parse_shard(shard),
            workers=workers,
        )
        plan = batch.plan_batch(paths, out, options)
    if not show_batch(plan, dry_run=dry_run):
        raise Exit(1)


@contextlib.contextmanager
def _starting_up() -> Iterator[None]:
    """Keep the garbage collector off the libraries being imported, which saves a tenth of a short run."""
    # NumPy's idle threads would spin, on the cores that the network needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _parse_shard(text: str) -> tuple[int, int]:
    if not (numbers := re.fullmatch(r"\s*(\d+)\s*/\s*(\d+)\s*", text)):
        raise EcpnError(f"--shard takes I/N, such as 3/8, not '{text}'")
    return int(numbers[1]), int(numbers[2])
