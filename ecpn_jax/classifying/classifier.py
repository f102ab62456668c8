"""A classifier is its examples. It is fitted anew for each kind of sample, on the features that both have."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from ecpn_jax.classes import spellings
from ecpn_jax.classifying.learning import Examples, Features, Model, cross_validate, fit
from ecpn_jax.errors import EcpnError
from ecpn_jax.grains.facts import Facts
from ecpn_jax.results.predictions import as_predictions

Blocks = frozenset[str]
"""The names of some blocks of features."""


class Lesson(NamedTuple):
    """The named grains of one sample. The arrays are (N,).

    Attributes:
      picture: what the sample is known by, in any output folder.
      is_borrowed: it came with a classifier from another folder.
    """

    picture: str
    ids: np.ndarray
    names: np.ndarray
    areas: np.ndarray
    features: Features
    is_borrowed: bool = False

    def without(self, ids: np.ndarray) -> "Lesson":
        kept = ~np.isin(self.ids, ids)
        features = {name: block[kept] for name, block in self.features.items()}
        return self._replace(
            ids=self.ids[kept], names=self.names[kept], areas=self.areas[kept], features=features
        )


class Trial(NamedTuple):
    """Examples, with what each was taken for when it was held out. That is "" if nothing could be learnt."""

    names: np.ndarray
    predicted: np.ndarray
    areas: np.ndarray
    is_by_sample: np.ndarray


class Classifier:
    """Where two lessons name one grain, the first counts. So does the first spelling of a class."""

    def __init__(self, lessons: Sequence[Lesson]) -> None:
        spelt = spellings(name for lesson in lessons for name in lesson.names.tolist())
        self.lessons: list[Lesson] = []
        taught: dict[str, np.ndarray] = {}
        for lesson in lessons:
            known = taught.get(lesson.picture, lesson.ids[:0])
            taught[lesson.picture] = np.concatenate([known, lesson.ids])
            if len((new := lesson.without(known)).ids):
                self.lessons.append(
                    new._replace(names=np.array([spelt[name] for name in new.names.tolist()]))
                )
        self.classes = _classes_in(self.lessons)
        self._models: dict[Blocks, Model] = {}

    def predict(self, ids: np.ndarray, features: Features) -> Facts:
        """The likeliest class of each of these grains, which are of one sample."""
        if not len(ids):
            return Facts()
        if (blocks := self.blocks_for(features)) not in self._models:
            self._models[blocks] = fit(self._examples(blocks))
        model = self._models[blocks]
        chances = model.probabilities({name: features[name] for name in sorted(blocks)})
        return as_predictions(
            ids, np.array(model.classes)[chances.argmax(axis=1)], chances.max(axis=1).astype(float)
        )

    def blocks_for(self, available: Collection[str]) -> Blocks:
        """Those with which most can be learnt: every class if that can be, and then most about each."""

        def worth(blocks: Blocks) -> tuple[int, int, list[str]]:
            lessons = self._lessons_with(blocks)
            return (
                len(_classes_in(lessons)),
                len(blocks) * sum(len(each.ids) for each in lessons),
                sorted(blocks),
            )

        shared = {frozenset(available).intersection(lesson.features) for lesson in self.lessons}
        shared |= {one & other for one in shared for other in shared}
        best = max(filter(_shows_looks, shared), key=worth, default=None)
        if best is None or worth(best)[0] < 2:
            raise EcpnError("The examples are not in the same light as this sample; name some of its grains.")
        return best

    def trial(self) -> Trial:
        """Of every example, with the features that its sample is classified by."""
        parts = []
        kinds = {frozenset(lesson.features) for lesson in self.lessons}
        for kind in sorted(kinds, key=sorted):
            try:
                parts.append(self.trial_with(self.blocks_for(kind), only=kind))
            except EcpnError:  # which shows when its sample's turn comes
                continue
        return Trial(*(np.concatenate(column) for column in zip(*parts, strict=True))) if parts else _NO_TRIAL

    def trial_with(self, blocks: Blocks, only: Blocks | None = None) -> Trial:
        """Of the examples that have these features. With `only`, of those whose features are just those."""
        examples, lessons = self._examples(blocks), self._lessons_with(blocks)
        chosen = np.concatenate(
            [np.full(len(each.ids), only in (None, set(each.features))) for each in lessons]
        )
        is_by_sample = np.full(len(chosen), len(set(examples.samples)) > 1)
        columns = (examples.names, cross_validate(examples), examples.areas, is_by_sample)
        return Trial(*(column[chosen] for column in columns))

    def _lessons_with(self, blocks: Blocks) -> list[Lesson]:
        return [lesson for lesson in self.lessons if blocks <= lesson.features.keys()]

    def _examples(self, blocks: Blocks) -> Examples:
        lessons = self._lessons_with(blocks)
        return Examples(
            {name: np.concatenate([each.features[name] for each in lessons]) for name in sorted(blocks)},
            np.concatenate([each.names for each in lessons]),
            np.concatenate([np.full(len(each.ids), each.picture) for each in lessons]),
            np.concatenate([each.areas for each in lessons]),
        )


_NO_TRIAL = Trial(np.zeros(0, str), np.zeros(0, str), np.zeros(0), np.zeros(0, bool))


def _classes_in(lessons: Sequence[Lesson]) -> list[str]:
    return sorted({name for lesson in lessons for name in lesson.names.tolist()})


def _shows_looks(blocks: Blocks) -> bool:
    return any(not name.startswith(("shape", "size")) for name in blocks)
