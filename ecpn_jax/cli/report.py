from pathlib import Path
from typing import Annotated

from typer import Argument

from ecpn_jax.cli.options import CompareOption


def report(
    out: Annotated[Path, Argument(help="An output folder of `segment` or `measure`.")],
    compare: CompareOption = None,
) -> None:
    """Write the tables and the report of an output folder again, as after a run in shards.

    Example: ecpn report out --compare counts.csv
    """
    from ecpn_jax.cli.outcomes import where_to_look
    from ecpn_jax.report.comparisons import read_counts
    from ecpn_jax.report.joining import join_results, refuse_own_table

    refuse_own_table(out, compare)
    count = join_results(out, read_counts(compare))
    print(f"{count} sample{'s' * (count != 1)}. {where_to_look(out)}")
