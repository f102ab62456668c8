"""A sample's tables as files."""

from collections.abc import Callable, Iterator
from pathlib import Path

from ecpn_jax.grains.analysis import Analysis
from ecpn_jax.grains.table import Table
from ecpn_jax.io.sheets import write_csv
from ecpn_jax.layout import GRAINS, PERCENTILES, SAMPLE_COMPOSITION
from ecpn_jax.results.compositions import encode_composition

_ROWS_AT_ONCE = 4096


def write_tables(path_for: Callable[[str], Path], analysis: Analysis) -> None:
    write_csv(path_for(GRAINS), analysis.table, _rows(analysis.table))
    percentiles = analysis.percentiles
    write_csv(path_for(PERCENTILES), percentiles[0], (row.values() for row in percentiles))
    if analysis.composition:
        path_for(SAMPLE_COMPOSITION).write_text(encode_composition(analysis.composition), "utf-8")


def _rows(table: Table) -> Iterator[tuple[float, ...]]:
    for begin in range(0, len(table["label"]), _ROWS_AT_ONCE):
        yield from zip(
            *(column[begin : begin + _ROWS_AT_ONCE].tolist() for column in table.values()), strict=True
        )
