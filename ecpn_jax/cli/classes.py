"""Classifying on the terminal: each sample's classes, and how far to trust them."""

import sys
from collections.abc import Iterator
from pathlib import Path

from ecpn_jax.classifying.running import Progress, classify_folder
from ecpn_jax.layout import CLASSIFIER, COMPOSITION, REPORT
from ecpn_jax.results.classification import Classification


def show_classifying(out: Path, examples: Path | None = None, classifier: Path | None = None) -> bool:
    """Returns whether no sample failed."""
    classification, failures = classify_folder(
        out, examples=examples, classifier=classifier, tell=_print_sample
    )
    for failure in failures.values():
        print(f"error: {failure}", file=sys.stderr)
    for line in _accuracy_lines(classification):
        print(line)
    print(f"See {out / REPORT} and {out / COMPOSITION}. The classifier is {out / CLASSIFIER}")
    return not failures


def _print_sample(progress: Progress) -> None:
    name, tally, number, total = progress
    classes = ", ".join(f"{grains} {class_}" for class_, grains in tally.most_common())
    print(f"[{number}/{total}] {name}: {classes or 'no grain was classified'}")


def _accuracy_lines(found: Classification) -> Iterator[str]:
    borrowed = f", with those of {found.classifier}" * bool(found.classifier)
    samples = f"{found.samples} sample{'s' * (found.samples > 1)}"
    yield f"Learnt from {found.examples} grains in {samples}{borrowed}."
    if found.accuracy_by_area_percent is None:
        yield "The accuracy cannot be told; name grains of each class in two samples or more."
        return
    how = "each sample" if found.held_out == "samples" else "grains within a sample, which flatters it"
    yield (
        f"Holding out {how}, {found.accuracy_by_number_percent:.0f}% of {found.tried} examples "
        f"and {found.accuracy_by_area_percent:.0f}% of their area are named rightly:"
    )
    rows = [["yours \\ predicted", *found.classes]]
    rows += [[name, *map(str, counts)] for name, counts in zip(found.classes, found.confusion, strict=True)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *cells in rows:
        yield f"  {name.ljust(widths[0])}  " + "  ".join(map(str.rjust, cells, widths[1:]))
