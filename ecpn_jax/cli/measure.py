import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from ecpn_jax.cli.conventions import Axis, Cutoff, EdgeRule, Saltykov, Weighting, given_conventions


def measure(
    labels: Annotated[
        list[Path],
        Argument(help="Label images, masks, GeoJSON, ImageJ ROI zips, or folders of them or of results."),
    ],
    out: Annotated[
        Path | None,
        Option("--out", "-o", help="The output folder. Without it, results are updated in place."),
    ] = None,
    pixel_size: Annotated[
        str | None, Option(help="Such as 0.39mm or 2.5um, or a CSV file with a size for each sample.")
    ] = None,
    image: Annotated[
        Path | None,
        Option(help="The image that was labelled, or a folder of images named as the labels are."),
    ] = None,
    kind: Annotated[
        Literal["auto", "instances", "classes", "outlined"],
        Option(help="A value for each grain; or for each class; or 0 background, 1 grain, 2 outline."),
    ] = "auto",
    axis: Axis = None,
    cutoff: Cutoff = None,
    edge_rule: EdgeRule = None,
    weighting: Weighting = None,
    saltykov: Saltykov = None,
) -> None:
    """Write the tables and the report for labels that you corrected, or that another tool made.

    Example: ecpn measure masks -o out --pixel-size 0.39mm
    """
    from ecpn_jax import measuring
    from ecpn_jax.io.label_files import find_label_files
    from ecpn_jax.io.scales import PixelSizes
    from ecpn_jax.results import where_to_look

    conventions = given_conventions(
        cutoff, axis=axis, edge_rule=edge_rule, weighting=weighting, saltykov=saltykov
    )
    options = measuring.Options(PixelSizes.parse(pixel_size), conventions, kind, image)
    files = find_label_files(labels)
    out = out or measuring.output_around(files)
    failed = False
    for number, outcome in enumerate(measuring.measure_files(files, out, options), start=1):
        if isinstance(outcome, Exception):
            failed = True
            print(f"error: {outcome}", file=sys.stderr)
        else:
            print(f"[{number}/{len(files)}] {outcome.describe()}")
    print(where_to_look(out))
    raise Exit(int(failed))
