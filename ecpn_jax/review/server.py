"""Serves a session to this machine alone, and there only to whoever has its address."""

import logging
import secrets

import waitress.server
from flask import Flask, Response, abort, redirect, request
from werkzeug.wrappers import Response as BaseResponse

from ecpn_jax.review.routes import routes_for
from ecpn_jax.review.session import Session

_HOST, _THREADS, _LARGEST_REQUEST_BYTES = "127.0.0.1", 8, 4_000_000
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Server:
    """It listens from the start, and answers during `run`.

    Attributes:
      address: of the page. Its path is the token, which is not a cookie because other ports would get that.
      invitation: leads to the page once. A browser is started with it, as other users can list commands.
    """

    def __init__(self, session: Session, port: int = 0) -> None:
        self._token, self._ticket = secrets.token_urlsafe(24), secrets.token_urlsafe(24)
        self.app = Flask(__name__, static_folder=None)
        self.app.register_blueprint(routes_for(session), url_prefix=f"/{self._token}")
        self.app.before_request(self._admit)
        self.app.after_request(_with_headers)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # tiles often wait their turn
        self._server = waitress.server.TcpWSGIServer(
            self.app, host=_HOST, port=port, threads=_THREADS, max_request_body_size=_LARGEST_REQUEST_BYTES
        )
        self._host = f"{_HOST}:{self._server.effective_port}"
        self.address, self.invitation = (
            f"http://{self._host}/{self._token}/",
            f"http://{self._host}/{self._ticket}",
        )

    def run(self) -> None:
        """Until Ctrl-C."""
        self._server.run()

    def close(self) -> None:
        self._server.task_dispatcher.shutdown()
        self._server.close()

    def _admit(self) -> BaseResponse | None:
        own_origin = f"http://{self._host}"
        if (
            request.headers.get("Host") != self._host
            or request.headers.get("Origin", own_origin) != own_origin
        ):
            abort(403, "Open the very address that ecpn review printed.")
        first = request.path.removeprefix("/").partition("/")[0].encode(errors="replace")
        if secrets.compare_digest(first, self._ticket.encode()):
            self._ticket = secrets.token_urlsafe(24)
            return redirect(self.address)
        if not secrets.compare_digest(first, self._token.encode()):
            abort(403, "Open the whole address that ecpn review printed. It is new each time.")
        return None


def _with_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    if request.path.endswith(".js") and response.status_code == 200:
        response.mimetype = (
            "text/javascript"  # Windows' registry may say otherwise, and modules would not load
        )
    return response
