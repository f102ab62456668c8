"""How far a scripted user gets in `ecpn review`, by Next and in a random order. Prints Markdown tables.

usage: python -m scripts.score_review DATA [SET ...]
"""

import itertools
import shutil
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ecpn_jax.batch import segment_all
from ecpn_jax.io.masks import read_truth
from ecpn_jax.labelled import find_labelled
from ecpn_jax.metrics import score_instances
from ecpn_jax.metrics.overlaps import renumbered
from ecpn_jax.review.describing import stops_of
from ecpn_jax.review.editor import Editor
from ecpn_jax.review.refreshing import Refresher
from scripts.scoring.labelled import SETS
from scripts.scoring.reviewer import Reviewer

BUDGETS, RANDOM_RUNS = (0, 5, 10, 20), 5


class Moment(NamedTuple):
    """After a gesture: how often Next had been pressed, and the scores."""

    action: str
    looks: int
    f1: float
    d50_error: float


class _NoRefresher(Refresher):
    def request(self, *folders: Path) -> None:
        """Only the labels are scored."""


def review(folder: Path, truth: np.ndarray, seed: int, *, around: bool, partial: bool) -> list[Moment]:
    """On a copy, until the gestures are spent or all is seen. Seed 0 goes by Next, and others at random."""
    with tempfile.TemporaryDirectory() as scratch:
        editor = Editor(shutil.copytree(folder, Path(scratch, "sample")), _NoRefresher(Path(scratch)))
        editor.suggestions.wait_for_gaps(patience_s=600)
        rng = np.random.default_rng(seed)
        reviewer = Reviewer(editor, truth, rng, partial=partial)

        def moment(action: str, looks: int) -> Moment:
            scores = score_instances(truth, editor.draft.labels, partial=partial)
            return Moment(action, looks, scores["f1"], scores["d50_error"])

        moments, looks = [moment("", 0)], 0
        while len(moments) <= max(BUDGETS) and (stops := stops_of(editor)):
            stop = next(itertools.islice(stops, int(rng.integers(len(stops))) if seed else 0, None))
            looks += 1
            actions = reviewer.mend_around(stop) if around else reviewer.mend(stop)
            moments += [moment(action, looks) for action in itertools.islice(actions, max(BUDGETS))]
            editor.mark_seen([stop.key])
        return moments[: max(BUDGETS) + 1]


def table_line(title: str, runs: list[list[Moment]], *, is_next_a_gesture: bool) -> str:
    def spent(run: list[Moment], budget: int) -> Moment:
        return [each for edits, each in enumerate(run) if edits + is_next_a_gesture * each.looks <= budget][
            -1
        ]

    means = [np.mean([spent(run, budget)[1:] for run in runs], axis=0) for budget in BUDGETS]
    cells = [
        f"{f1:.3f}, {error:.1%}" + f" ({looks:.0f})" * bool(looks and not is_next_a_gesture)
        for looks, f1, error in means
    ]
    return f"| {title} | {' | '.join(cells)} |"


def main(data: str, *sets: str) -> None:
    runs = {around: defaultdict[str, list[list[Moment]]](list) for around in (False, True)}
    for name in sets or ("gravel/val", "sandstone/val"):
        with tempfile.TemporaryDirectory() as out:
            segment_all([Path(data, name, "images")], out)
            for pair in find_labelled(Path(data, name)):
                labels = read_truth(pair.labels.path).labels
                truth = np.where(labels < 0, labels, renumbered(labels.clip(0)))
                for around, seed in itertools.product(runs, range(1 + RANDOM_RUNS)):
                    run = review(
                        Path(out, pair.name), truth, seed, around=around, partial=SETS.get(name, False)
                    )
                    runs[around][f"{name}, {'random' if seed else 'Next'}"].append(run)
    for heading, around, is_next_a_gesture in (
        ("The grain shown; corrections count (places seen)", False, False),
        ("The grain shown; Next counts too", False, True),
        ("All round it; Next counts too", True, True),
    ):
        print(f"\n| {heading} | {' | '.join(map(str, BUDGETS))} |\n{'|---' * (1 + len(BUDGETS))}|")
        for title, of_set in runs[around].items():
            print(table_line(title, of_set, is_next_a_gesture=is_next_a_gesture))


if __name__ == "__main__":
    main(*sys.argv[1:])
