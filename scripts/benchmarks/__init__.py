"""Benchmark cases, one module per area. Each has `run() -> Iterator[Row]`."""
