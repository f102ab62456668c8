from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

if TYPE_CHECKING:
    from ecpn_jax.results.scores import Evaluation

_HEADLINES = {
    "grain_f1": "grain F1",
    "grain_covering": "covering",
    "grain_d50_error": "D50 error",
    "matched_ods": "matched ODS",
    "pixelwise_ods": "pixelwise ODS",
}

Kind = Literal["auto", "grains", "edges"]


def evaluate(
    data: Annotated[Path, Argument(help="A folder with images/ and labels/.")],
    out: Annotated[Path | None, Option("--out", "-o", help="A folder for every score and the plot.")] = None,
    predictions: Annotated[
        Path | None, Option(help="Score these instead: results of `ecpn segment`, label images or edge maps.")
    ] = None,
    method: Annotated[
        Literal["ecpn", "gl-slic", "ncut"] | None,
        Option(help="How to find the grains.  [default: ecpn]", case_sensitive=False),
    ] = None,
    weights: Annotated[str | None, Option(help="A training run or a weights file.")] = None,
    grain_size: Annotated[float | None, Option(help="Typical grain diameter in pixels.")] = None,
    settings: Annotated[list[str] | None, Option("--set", help="A method's setting, as key=value.")] = None,
    tolerance: Annotated[float, Option(help="How many pixels apart two edge pixels may match.")] = 2.0,
    partial: Annotated[bool, Option("--partial", help="The truth leaves real grains unlabelled.")] = False,
    truth_kind: Annotated[Kind, Option(help="What the label files hold.")] = "auto",
    prediction_kind: Annotated[Kind, Option(help="What the saved predictions hold.")] = "auto",
) -> None:
    """Score a method, or saved predictions, against labelled images.

    Example: ecpn evaluate data --predictions out -o scores
    """
    from rich.console import Console
    from rich.progress import track

    from ecpn_jax import evaluation
    from ecpn_jax.config import parse_overrides, require
    from ecpn_jax.results.scores import check_score_folder, write_scores
    from ecpn_jax.segmenters import load_segmenter

    protocol = evaluation.Protocol(tolerance, partial, truth_kind, prediction_kind)
    flags = {"weights": weights, "grain_size_px": grain_size}
    options = parse_overrides(settings or []) | {key: v for key, v in flags.items() if v is not None}
    require(
        not (predictions and (method or options)), "give either --predictions or a method and its settings"
    )
    if out:
        check_score_folder(out)
    method, console = method or "ecpn", Console(stderr=True)
    result = evaluation.evaluate(
        data,
        predictions or load_segmenter(method, options),
        protocol,
        progress=lambda cases: track(cases, "Scoring", console=console, disable=not console.is_terminal),
    )
    _print_headlines(result)
    if out:
        about = {"predictions": predictions} if predictions else {"method": method, "settings": options}
        write_scores(out, result, {"data": data, **about})
        print(f"Wrote every score to {out}")


def _print_headlines(result: "Evaluation") -> None:
    shown = {name: title for name, title in _HEADLINES.items() if name in result.overall.scores}
    width = max(len(name) for name, _ in result.groups)
    print(" " * width, "images", *shown.values(), sep="  ")
    for name, group in result.groups:
        cells = (f"{group.scores[key]:{len(title)}.3f}" for key, title in shown.items())
        print(name.ljust(width), f"{group.images:6}", *cells, sep="  ")
    chance = result.overall.scores["matched_chance"]
    print(f"Edges match within {result.tolerance_px:g} px, where chance scores {chance:.3f}.")
