"""Fit the coefficients of classical/coefficients.py, and print them.

usage: python -m scripts.fit_classical DATA

DATA holds gravel/train, powder/train and mineral_classes, for single images, and unlabelled/sandstone, which
joins simulated sections for stacks. Outlines are fitted first, since parts are drawn along them.
"""

import itertools
import sys
from pathlib import Path

from classical.coefficients import GrainTerms, OutlineTerms
from classical.edges import OUTLINE_INTERCEPT
from scripts.fitting.examples import Example, model_labelled_sections, photos, scattered, simulated_sections
from scripts.fitting.regression import logistic_regression
from scripts.fitting.rows import cut_rows, merged_rows, outline_rows

OUTLINE_SHARES = {"PHOTO": 0.4, "STACK": 0.33}  # how much outlines count, beside the insides of grains
SCATTER_EVERY = 4


def fit(examples: list[Example], outline_share: float) -> tuple[OutlineTerms, GrainTerms]:
    """Every example counts the same, and so do both methods."""
    pixels = (outline_rows(example, outline_share) for example in examples)
    outline = OutlineTerms(*logistic_regression(pixels, intercept=OUTLINE_INTERCEPT))
    examples = examples + [scattered(one, seed) for seed, one in enumerate(examples[::SCATTER_EVERY])]
    parts = (rows_of(example, outline) for example in examples for rows_of in (cut_rows, merged_rows))
    return outline, GrainTerms(*logistic_regression(parts))


def as_source(name: str, coefficients: OutlineTerms | GrainTerms) -> str:
    lines = "".join(f"    {term}={value},\n" for term, value in coefficients._asdict().items())
    return f"{name} = {type(coefficients).__name__}(\n{lines})"


def main(data: Path) -> None:
    sections = itertools.chain(simulated_sections(), model_labelled_sections(data))
    for kind, examples in (("PHOTO", photos(data)), ("STACK", sections)):
        outline, grain = fit(list(examples), OUTLINE_SHARES[kind])
        print(as_source(f"{kind}_OUTLINE", outline), as_source(f"{kind}_GRAIN", grain), sep="\n", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
