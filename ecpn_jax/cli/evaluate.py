from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ecpn_jax.cli.allocation import keep_small_freed_blocks
from ecpn_jax.cli.options import GrainSizeOption, MethodOption, PixelSizeOption, SettingsOption, WeightsOption
from ecpn_jax.truth import StatedKind

if TYPE_CHECKING:
    from ecpn_jax.evaluation.scores import Evaluation

_HEADLINES = {
    "grain_f1": "grain F1",
    "grain_covering": "covering",
    "grain_d50_error": "D50 error",
    "matched_ods": "matched ODS",
    "pixelwise_ods": "pixelwise ODS",
}


def evaluate(
    data: Annotated[Path, Argument(help="A folder with images/ and labels/, or of results.")],
    out: Annotated[Path | None, Option("--out", "-o", help="A folder for every score and the plot.")] = None,
    predictions: Annotated[
        Path | None, Option(help="Score these instead: results of `ecpn segment`, label images or edge maps.")
    ] = None,
    method: MethodOption = None,
    weights: WeightsOption = None,
    grain_size: GrainSizeOption = None,
    settings: SettingsOption = None,
    pixel_size: PixelSizeOption = None,
    tolerance: Annotated[float, Option(help="How many pixels apart two edge pixels may match.")] = 2.0,
    partial: Annotated[bool, Option("--partial", help="The truth leaves real grains unlabelled.")] = False,
    truth_kind: Annotated[StatedKind, Option(help="What the label files hold.")] = "auto",
    prediction_kind: Annotated[StatedKind, Option(help="What the saved predictions hold.")] = "auto",
) -> None:
    """Score a method, or saved predictions, against labelled images.

    Example: ecpn evaluate data --predictions out -o scores
    """
    from rich.console import Console
    from rich.progress import track

    from ecpn_jax import evaluation
    from ecpn_jax.config import parse_overrides, require
    from ecpn_jax.evaluation.scores import check_score_folder, write_scores
    from ecpn_jax.segmenters.method import Method

    keep_small_freed_blocks()
    protocol = evaluation.Protocol(tolerance, partial, truth_kind, prediction_kind)
    require(
        not (predictions and (method or weights or grain_size or settings)),
        "give either --predictions or a method and its settings",
    )
    chosen = Method(method or "ecpn", weights, grain_size, parse_overrides(settings or []))
    if out:
        check_score_folder(out)
    if not predictions:
        chosen.load()
    console = Console(stderr=True)
    result = evaluation.evaluate(
        data,
        predictions or chosen,
        protocol,
        pixel_size=pixel_size,
        progress=lambda cases: track(cases, "Scoring", console=console, disable=not console.is_terminal),
    )
    _print_kinds(result)
    _print_headlines(result)
    if out:
        given = {"weights": weights, "grain_size": grain_size, "pixel_size": pixel_size, **chosen.settings}
        about = {"method": chosen.name, "settings": {key: v for key, v in given.items() if v is not None}}
        write_scores(out, result, {"data": data, **({"predictions": predictions} if predictions else about)})
        print(f"Wrote every score to {out}")


def _print_kinds(result: "Evaluation") -> None:
    from ecpn_jax.io.labels.kinds import describe_kinds

    for title, kinds in zip(
        ("Label files", "Predictions"), zip(*result.read_as.values(), strict=True), strict=True
    ):
        if any(kinds):
            print(f"{title} were read: {describe_kinds(kinds)}.")


def _print_headlines(result: "Evaluation") -> None:
    shown = {name: title for name, title in _HEADLINES.items() if name in result.overall.scores}
    width = max(len(name) for name, _ in result.pools)
    print(" " * width, "images", *shown.values(), sep="  ")
    for name, pool in result.pools:
        cells = (f"{pool.scores[key]:{len(title)}.3f}" for key, title in shown.items())
        print(name.ljust(width), f"{pool.images:6}", *cells, sep="  ")
    chance = result.overall.scores["matched_chance"]
    print(f"Edges match within {result.tolerance_px:g} px, where chance scores {chance:.3f}.")
