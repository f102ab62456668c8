"""Fit the coefficients of classical/coefficients.py, and print them.

usage: python -m scripts.fit_classical DATA

DATA holds gravel/train, powder/train and mineral_classes, for single images, and unlabelled/sandstone, which
joins simulated sections for stacks. Outlines are fitted first, since parts are drawn along them.
"""

import sys
from pathlib import Path

from classical.coefficients import GrainTerms, OutlineTerms
from classical.edges import OUTLINE_INTERCEPT
from scripts.fitting.examples import Example, model_labelled_sections, photos, scattered, simulated_sections
from scripts.fitting.regression import logistic_regression
from scripts.fitting.rows import cut_rows, merged_rows, outline_rows

OUTLINE_SHARES = {"PHOTO": 0.4, "STACK": 0.33}  # how much outlines count, beside the insides of grains
SCATTER_EVERY = 4


def fit_outline(examples: list[Example], outline_share: float) -> OutlineTerms:
    pixels = (outline_rows(example, outline_share) for example in examples)
    return OutlineTerms(*logistic_regression(pixels, intercept=OUTLINE_INTERCEPT))


def fit_grain(examples: list[Example], outline: OutlineTerms) -> GrainTerms:
    """Every example counts the same, and so do both methods."""
    examples = examples + [scattered(one, seed) for seed, one in enumerate(examples[::SCATTER_EVERY])]
    parts = (rows_of(example, outline) for example in examples for rows_of in (cut_rows, merged_rows))
    return GrainTerms(*logistic_regression(parts))


def as_source(name: str, coefficients: OutlineTerms | GrainTerms) -> str:
    lines = "".join(f"    {term}={value},\n" for term, value in coefficients._asdict().items())
    return f"{name} = {type(coefficients).__name__}(\n{lines})"


def main(data: Path) -> None:
    single, simulated = list(photos(data)), list(simulated_sections())
    # The model's labels say well enough which parts are grains, but simulated outlines are exact.
    sections = simulated + list(model_labelled_sections(data))
    for kind, for_outlines, for_grains in (("PHOTO", single, single), ("STACK", simulated, sections)):
        outline = fit_outline(for_outlines, OUTLINE_SHARES[kind])
        print(as_source(f"{kind}_OUTLINE", outline))
        print(as_source(f"{kind}_GRAIN", fit_grain(for_grains, outline)))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
