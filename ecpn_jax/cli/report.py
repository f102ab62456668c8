from pathlib import Path
from typing import Annotated

from typer import Argument


def report(out: Annotated[Path, Argument(help="An output folder of `segment` or `measure`.")]) -> None:
    """Join the samples in an output folder into summary.csv and report.html, as after a run in shards.

    Example: ecpn report out
    """
    from ecpn_jax.cli.outcomes import where_to_look
    from ecpn_jax.report.joining import join_results

    count = join_results(out)
    print(f"{count} sample{'s' * (count != 1)}. {where_to_look(out)}")
