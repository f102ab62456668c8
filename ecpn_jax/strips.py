"""Images a few rows at a time, so that temporary arrays do not matter even for a whole slide."""

_STRIP_PIXELS = 1 << 21


def strips(shape: tuple[int, ...]) -> list[slice]:
    rows = max(1, _STRIP_PIXELS // shape[1])
    return [slice(top, min(top + rows, shape[0])) for top in range(0, shape[0], rows)]
