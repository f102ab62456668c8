"""What the page can ask to have done to a sample. Each action gives a line that says what it did."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ecpn_jax.boxes import box_round_points
from ecpn_jax.classes import class_name
from ecpn_jax.config import require
from ecpn_jax.errors import EcpnError
from ecpn_jax.io.lengths import parse_length_mm, without_thousands
from ecpn_jax.quadrats import Quadrat
from ecpn_jax.results.decisions import Decisions, NamedPoint, read_decisions
from ecpn_jax.review import edits, inheriting
from ecpn_jax.review.draft import Draft, Patch
from ecpn_jax.review.editor import Editor
from ecpn_jax.review.history import Choices

Gesture = Callable[[Draft, np.ndarray], Patch]

_SHORTEST_RULER_PX = 5
_INHERITING: dict[Gesture, Callable[[Draft, Patch, inheriting.Names], list[NamedPoint]]] = {
    edits.split: inheriting.after_splitting,
    edits.merge: inheriting.after_merging,
    edits.leave_out: inheriting.after_leaving_out,
}


@dataclass(frozen=True)
class Order:
    """One request from the page.

    Attributes:
      revision: the one that the page showed.
      points: (N, 2) x and y of the gesture.
      texts: what the user typed: a class, a length, or a quadrat's sides.
      others: the folders of further samples that a scale is for.
    """

    revision: int
    points: np.ndarray
    texts: Sequence[str] = ()
    others: Sequence[Path] = ()


class _Action(NamedTuple):
    """With how many points and texts it takes. A stroke has any number, and bears only on its own place."""

    act: Callable[[Editor, Order], str]
    points: int | None = None
    texts: int = 0


def perform(editor: Editor, action: str, order: Order) -> str:
    require(action in _ACTIONS, f"There is no action '{action}'.")
    act, points, texts = _ACTIONS[action]
    has_points = len(order.points) > 0 if points is None else len(order.points) == points
    require(has_points and len(order.texts) == texts, f"That is not what '{action}' takes.")
    with editor.changing():
        box = box_round_points(order.points, editor.record.shape) if points is None else None
        editor.require_shown(order.revision, box)
        return act(editor, order)


def _edit(title: str, gesture: Gesture, editor: Editor, order: Order) -> str:
    patch = gesture(editor.draft, order.points)
    return _commit_patch(editor, order, title, patch, _inherited(editor, gesture, patch))


def _edit_grains(verb: str, gesture: Gesture, editor: Editor, order: Order) -> str:
    """The title counts them, so that the user sees if the gesture took in more than was meant."""
    patch = gesture(editor.draft, order.points)
    title = f"{verb} a grain" if (count := len(patch.losers)) == 1 else f"{verb} {count} grains"
    return _commit_patch(editor, order, title, patch, _inherited(editor, gesture, patch))


def _inherited(editor: Editor, gesture: Gesture, patch: Patch) -> Choices:
    inherit, names = _INHERITING.get(gesture), editor.classes
    added = inherit(editor.draft, patch, names) if inherit and names else []
    return {"": _differences(editor.decisions, classes=(*editor.decisions.classes, *added))} if added else {}


def _add(editor: Editor, order: Order) -> str:
    x, y = np.floor(order.points[0]).astype(int).tolist()
    require(editor.draft.is_on_sample(x, y), "Click on the part of the picture that is measured.")
    if (proposal := editor.suggestions.proposal(x, y)) is None:
        raise EcpnError("The model sees no other grain there. Drag round it to draw it.")
    return _commit_patch(editor, order, "Add a grain", edits.add(editor.draft, *proposal))


def _commit_patch(
    editor: Editor, order: Order, title: str, patch: Patch, choices: Choices | None = None
) -> str:
    editor.require_shown(order.revision, patch.box)
    editor.commit(title, patch, choices)
    return title


def _name(editor: Editor, order: Order) -> str:
    draft, name, earlier = editor.draft, class_name(order.texts[0]), editor.decisions.classes
    require(bool(chosen := edits.grains_along(draft, order.points)), "There is no grain there to name.")
    labels = draft.labels_at(np.array([point[:2] for point in earlier], int).reshape(-1, 2))
    kept = [point for point, label in zip(earlier, labels, strict=True) if label not in chosen]
    added = [NamedPoint(*edits.heart_of(draft, label), name) for label in chosen if name]
    return _choose(editor, f"Name as {name}" if name else "Take the name off", classes=(*kept, *added))


def _set_scale(editor: Editor, order: Order) -> str:
    length_px = math.dist(*order.points)
    require(length_px >= _SHORTEST_RULER_PX, "Those points are too close together to give a scale.")
    pixel_size_mm = float(f"{_length_mm(order.texts[0]) / length_px:.7g}")
    others = {
        folder.name: _differences(read_decisions(folder), pixel_size_mm=pixel_size_mm)
        for folder in order.others
    }
    title = f"Set the scale of {len(others) + 1} samples" if others else "Set the scale"
    own = _differences(editor.decisions, pixel_size_mm=pixel_size_mm, quadrat=None)
    require(bool(own) or any(others.values()), "That changes nothing.")
    editor.commit(title, choices={"": own, **others})
    return title


def _set_quadrat(editor: Editor, order: Order) -> str:
    corners = tuple(map(tuple, order.points.round(2).tolist()))
    return _choose(editor, "Set the quadrat", quadrat=Quadrat(corners, *map(_length_mm, order.texts)))


def _travel(editor: Editor, _: Order, *, back: bool) -> str:
    return f"{'Undone' if back else 'Redone'}: {editor.travel(back=back)}"


def _choose(editor: Editor, title: str, **fields: Any) -> str:
    require(bool(differences := _differences(editor.decisions, **fields)), "That changes nothing.")
    editor.commit(title, choices={"": differences})
    return title


def _differences(decisions: Decisions, **fields: Any) -> dict[str, list[Any]]:
    before, after = decisions.as_json(), replace(decisions, **fields).as_json()
    return {name: [before[name], after[name]] for name in fields if before[name] != after[name]}


def _length_mm(text: str) -> float:
    """A ruler may well be 1,000 mm long, so that is not taken for one millimetre."""
    return parse_length_mm(without_thousands(text.strip(), {"."}), what="The length")


def _simply(title: str, **fields: Any) -> _Action:
    return _Action(lambda editor, _: _choose(editor, title, **fields), points=0)


_ACTIONS = {
    "delete": _Action(partial(_edit_grains, "Delete", edits.delete)),
    "merge": _Action(partial(_edit_grains, "Merge", edits.merge)),
    "split": _Action(partial(_edit_grains, "Split", edits.split)),
    "draw": _Action(partial(_edit, "Draw a grain", edits.draw)),
    "leave-out": _Action(partial(_edit, "Leave out an area", edits.leave_out)),
    "take-in": _Action(partial(_edit, "Take an area back in", edits.take_in)),
    "add": _Action(_add),
    "name": _Action(_name, texts=1),
    "scale": _Action(_set_scale, points=2, texts=1),
    "quadrat": _Action(_set_quadrat, points=4, texts=2),
    "unscale": _simply("Remove your scale", pixel_size_mm=None, quadrat=None),
    "check": _simply("Mark as checked", checked=True),
    "uncheck": _simply("Mark as not checked", checked=False),
    "undo": _Action(partial(_travel, back=True), points=0),
    "redo": _Action(partial(_travel, back=False), points=0),
}
