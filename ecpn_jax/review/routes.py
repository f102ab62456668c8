"""What the page may ask for. No request names a file, except for the page's own."""

from typing import Any

import numpy as np
from flask import Blueprint, Response, render_template, request

from ecpn_jax.config import require
from ecpn_jax.errors import EcpnError
from ecpn_jax.review import describing, tiles
from ecpn_jax.review.actions import Order, perform
from ecpn_jax.review.editor import Editor
from ecpn_jax.review.predicting import Predictor
from ecpn_jax.review.session import Session
from ecpn_jax.review.tiles import Tile

Json = dict[str, Any]


def routes_for(session: Session) -> Blueprint:
    routes = Blueprint("review", __name__, static_folder="page", template_folder="page")

    def asked_editor() -> Editor:
        return session.editor(request.args["sample"])

    def state_of(editor: Editor) -> Json:
        with editor.lock:
            return describing.describe_sample(session, editor, request.args.get("revision", 0, int))

    @routes.get("/")
    def page() -> str:
        settings = {
            "first": session.first,
            "tilePx": tiles.TILE_PX,
            "finestLevel": tiles.FINEST_LEVEL,
            "kindColours": list(tiles.KIND_COLOURS.items()),
            "classColours": tiles.CLASS_COLOURS,
        }
        return render_template("page.html", title=session.out.name, settings=settings)

    @routes.get("/samples")
    def samples() -> Json:
        return {"samples": session.samples()}

    @routes.get("/state")
    def state() -> Json:
        (editor := asked_editor()).catch_up()
        return {"state": state_of(editor)}

    @routes.get("/beside")
    def beside() -> Json:
        folder, others = session.beside(request.args["sample"])
        sides = sorted(asked_editor().record.shape)
        unlike = sum(sorted(other.shape) != sides for other in others)
        return {"folder": folder and folder.name, "others": len(others), "unlike": unlike}

    @routes.get("/picture")
    def picture() -> Response:
        jpeg = asked_editor().backdrop.jpeg(request.args.get("view", 0, int), _asked_tile())
        return Response(jpeg, mimetype="image/jpeg")

    @routes.get("/outlines")
    def outlines() -> Response:
        with (editor := asked_editor()).lock:
            labels, statistics = tiles.sampled(editor.draft, _asked_tile()), editor.statistics
            label, kind = statistics.table["label"], statistics.kind
            named, predicted = editor.classes, session.predictor(editor).by_label
        names = {grain: each.name for grain, each in predicted.items()} | named
        numbers = session.classes.numbers(names.values())
        tints = {
            grain: tiles.tint_of(numbers[name], is_named=grain in named) for grain, name in names.items()
        }
        png = tiles.outlines_png(labels, label, kind, tints, request.args.get("line", 1, int))
        return Response(png, mimetype="image/png")

    @routes.get("/grain")
    def grain() -> Json:
        """That at a pixel or, on request, the one that a click there would add."""
        x, y = (request.args.get(name, -1, int) for name in "xy")
        with (editor := asked_editor()).lock:
            if not editor.draft.is_on_sample(x, y):
                return {"grain": None}
            if (label := int(editor.draft.labels[y, x])) > 0:
                return {"grain": describing.describe_grain(session, editor, label)}
            is_wanted = "propose" in request.args and editor.suggestions.are_instant
            proposal = editor.suggestions.proposal(x, y) if is_wanted else None
            return {"grain": proposal and describing.describe_proposal(proposal)}

    @routes.post("/next")
    def next_stop() -> Json:
        editor, order = asked_editor(), _asked_order()
        editor.suggestions.wait_for_gaps()
        with editor.lock:
            if order.get("afresh"):
                editor.forget_seen()
            editor.mark_seen(_passed(order))
            stop = describing.describe_first(session, editor, describing.stops_of(editor))
            return {"stop": stop, "state": state_of(editor)}

    @routes.post("/next-class")
    def next_uncertain_class() -> Json:
        editor, order = asked_editor(), _asked_order()
        with editor.lock:
            predictor = session.predictor(editor)
        predictor.wait()
        with editor.lock:
            require(bool(predictor.by_label), _why_none_is_predicted(predictor))
            if order.get("afresh"):
                predictor.passed.clear()
            predictor.passed.update(_passed(order))
            return {
                "stop": describing.describe_first(session, editor, predictor.stops()),
                "state": state_of(editor),
            }

    @routes.post("/class")
    def new_class() -> Json:
        name = session.classes.add(str(_asked_order().get("name", "")))
        return {"name": name, "state": state_of(asked_editor())}

    @routes.post("/do/<action>")
    def do(action: str) -> Json:
        editor, order = asked_editor(), _asked_order()
        others = session.beside(editor.folder.name)[1] if order.get("wholeFolder") else []
        points, texts = _points(order.get("points", []), editor), order.get("texts", [])
        require(
            isinstance(texts, list) and all(isinstance(text, str) for text in texts), "Texts must be texts."
        )
        revision = request.args.get("revision", 0, int)
        done = perform(editor, action, Order(revision, points, texts, [other.folder for other in others]))
        return {"done": done, "state": state_of(editor)}

    @routes.errorhandler(EcpnError)
    @routes.errorhandler(OSError)
    def refused(error: Exception) -> tuple[Json, int]:
        return {"error": f"Nothing was changed: {error}" if isinstance(error, OSError) else str(error)}, 422

    return routes


def _asked_tile() -> Tile:
    return Tile(*(request.args.get(name, 0, int) for name in Tile._fields))


def _asked_order() -> Json:
    require(isinstance(order := request.get_json(), dict), "The request must be a JSON object.")
    return dict(order)


def _passed(order: Json) -> list[int]:
    """The key of the stop that the user is leaving, if there is one."""
    return [int(key) % (1 << 64)] if (key := str(order.get("passed"))).isdecimal() else []


def _why_none_is_predicted(predictor: Predictor) -> str:
    if predictor.is_busy:
        return "The grains are still being looked at. Try again in a moment."
    return predictor.problem or "No grain has a predicted class. Name a few grains of two classes or more."


def _points(given: Any, editor: Editor) -> np.ndarray:
    """A gesture may run off the picture, but not without end."""
    try:
        points = np.array(given, float).reshape(-1, 2)
    except (TypeError, ValueError, OverflowError):
        raise EcpnError("Points must be pairs of numbers.") from None
    reach = 10 * max(editor.record.shape) + 10_000
    is_within = (np.abs(points) < reach).all() and np.abs(np.diff(points, axis=0)).sum() < 20 * reach
    require(bool(is_within), "That gesture is too long, or too far from the picture.")
    return points
