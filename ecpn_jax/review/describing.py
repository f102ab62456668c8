"""A sample, a grain and a stop as the plain values that the page shows."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from ecpn_jax.boxes import Box, limits_of
from ecpn_jax.classes import NOT_A_GRAIN
from ecpn_jax.drawing.size_axes import AXIS_NAMES
from ecpn_jax.grains.outlines import trace_outlines
from ecpn_jax.review import edits
from ecpn_jax.review.editor import Editor
from ecpn_jax.review.proposals import Proposal
from ecpn_jax.review.session import Session
from ecpn_jax.review.stops import Stop, Stops, confidence_of
from ecpn_jax.review.suggestions import typical_diameter_px
from ecpn_jax.review.tiles import KIND_COLOURS


def describe_sample(session: Session, editor: Editor, since: int) -> dict[str, Any]:
    """`changed` has the boxes in which a page that shows revision `since` is out of date."""
    record, draft, statistics, stops = editor.record, editor.draft, editor.statistics, stops_of(editor)
    predictor = session.predictor(editor)
    predicted = predictor.by_label
    steps = (editor.history.upcoming(draft.digest, back=back, with_patch=False) for back in (True, False))
    return {
        "name": editor.folder.name,
        "revision": editor.revision,
        "changed": list(map(limits_of, editor.changes_since(since))),
        "shape": record.shape,
        "views": editor.backdrop.view_names,
        "picture_version": editor.backdrop.version,
        "is_loading": editor.backdrop.is_loading,
        "problems": list(filter(None, [editor.backdrop.problem, session.refresher.problem])),
        "is_behind": session.refresher.is_behind,
        "typical_px": typical_diameter_px(draft),
        **statistics.summary(),
        "first_curve": editor.first_curve,
        "axis": AXIS_NAMES[statistics.conventions.axis],
        "pixel_size_mm": record.pixel_size_mm,
        "scale_source": record.scale_source,
        "has_own_scale": editor.decisions.scale is not None,
        "quadrat": record.quadrat and record.quadrat.corners,
        "checked": editor.decisions.checked,
        "classes": session.classes.counted(editor.classes.values()),
        "predictions_version": predictor.version,
        "is_predicting": predictor.is_busy,
        "predicted": len(predicted),
        "mean_probability": float(np.mean([each.probability for each in predicted.values()] or 0)),
        "prediction_problem": predictor.problem,
        "stops": len(stops),
        "stake": stops.total_stake,
        **dict(zip(("undo", "redo"), (step and step.title for step in steps), strict=True)),
    }


def stops_of(editor: Editor) -> Stops:
    return Stops(editor.draft, editor.statistics, editor.facts, editor.suggestions.gaps, editor.seen)


def describe_grain(session: Session, editor: Editor, label: int) -> dict[str, Any]:
    """A grain outside the quadrat has no sizes."""
    draft, statistics = editor.draft, editor.statistics
    box, ids = draft.grains.box_of(label), draft.grains.columns["id"][[draft.grains.row_of(label)]]
    confidence = float(confidence_of(ids, editor.facts)[0])
    described = {
        "label": label,
        **_outline(box, (draft.labels[box] == label) & draft.mask_in(box)),
        "confidence": None if math.isnan(confidence) else confidence,
        "class": editor.classes.get(label),
        "predicted": session.predictor(editor).by_label.get(label),
    }
    if (row := statistics.row_of(label)) is None:
        return described
    unit, axis = statistics.unit, statistics.conventions.axis
    return described | {
        "lengths": [
            [AXIS_NAMES[name], statistics.table[f"{name}_{unit}"][row]]
            for name in dict.fromkeys((axis, "b_axis", "a_axis"))
        ],
        "area": float(statistics.table[f"area_{unit}2"][row]),
        "kind": NOT_A_GRAIN if statistics.is_no_grain[row] else list(KIND_COLOURS)[statistics.kind[row]],
        "share": float(statistics.weight[row] / (statistics.weight.sum() or 1)),
    }


def describe_proposal(proposal: Proposal) -> dict[str, Any]:
    return {"label": 0, **_outline(*proposal)}


def describe_first(session: Session, editor: Editor, stops: Iterable[Stop]) -> dict[str, Any] | None:
    """A gap for which the model has no outline any more is passed over."""
    for stop in stops:
        shared = {"key": str(stop.key), "doubt": stop.doubt}
        if stop.point is None:
            return (
                describe_grain(session, editor, stop.label)
                | shared
                | {"point": edits.heart_of(editor.draft, stop.label)}
            )
        if proposal := editor.suggestions.proposal(*stop.point):
            return describe_proposal(proposal) | shared | {"point": stop.point}
        editor.mark_seen([stop.key])
    return None


def _outline(box: Box, pixels: np.ndarray) -> dict[str, Any]:
    top, left, _, _ = limits = limits_of(box)
    traced = trace_outlines(pixels.astype(np.uint8))
    return {
        "box": limits,
        "rings": [
            (ring + np.array([left, top])).tolist()
            for _, pieces in traced
            for piece in pieces
            for ring in piece
        ],
    }
