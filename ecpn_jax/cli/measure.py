from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from ecpn_jax.cli.options import (
    AxisOption,
    CellOption,
    CompareOption,
    CutoffOption,
    EdgeRuleOption,
    PixelSizeOption,
    SaltykovOption,
    WeightingOption,
    given_conventions,
)
from ecpn_jax.truth import StatedKind


def measure(
    labels: Annotated[
        list[Path],
        Argument(help="Label images, GeoJSON, ImageJ ROI zips, or folders of them or of results."),
    ],
    out: Annotated[
        Path | None,
        Option("--out", "-o", help="The output folder. Without it, results are updated in place."),
    ] = None,
    pixel_size: PixelSizeOption = None,
    image: Annotated[
        Path | None,
        Option(help="The image that was labelled, or a folder of images named as the labels are."),
    ] = None,
    kind: Annotated[
        StatedKind,
        Option(help="What the values of a label image are. It is found if not given."),
    ] = "auto",
    axis: AxisOption = None,
    cutoff: CutoffOption = None,
    edge_rule: EdgeRuleOption = None,
    weighting: WeightingOption = None,
    saltykov: SaltykovOption = None,
    cell: CellOption = None,
    compare: CompareOption = None,
) -> None:
    """Write the tables and the report for labels that you corrected, or that another tool made.

    Example: ecpn measure labels -o out --pixel-size 0.39mm
    """
    from ecpn_jax.cli.outcomes import print_outcome, where_to_look
    from ecpn_jax.measuring.files import find_label_files, output_around
    from ecpn_jax.measuring.request import Request
    from ecpn_jax.measuring.running import measure_files
    from ecpn_jax.samples.scales import PixelSizes

    conventions = given_conventions(
        cutoff, cell, axis=axis, edge_rule=edge_rule, weighting=weighting, saltykov=saltykov
    )
    request = Request(PixelSizes.parse(pixel_size), conventions, kind, image, compare)
    files = find_label_files(labels)
    out = out or output_around(files)
    failed = False
    for number, outcome in enumerate(measure_files(files, out, request), start=1):
        print_outcome(outcome, number, len(files))
        failed |= outcome.status == "failed"
    print(where_to_look(out))
    raise Exit(int(failed))
